//! How many blocks a multiprocessor holds, and how it splits its storage for them.

use softwarp_ir::WARP_SIZE;
use softwarp_protocol::profile::{Figures, Occupancy, OccupancyLimit};

use crate::measure::Run;

const SHARED_UNIT: u32 = 128;
const REGISTER_UNIT: u32 = 8;

/// Also says why the device would refuse the launch.
pub fn of(run: &Run, figures: &Figures, carveouts_kib: &[u32]) -> (Occupancy, Option<String>) {
    let (lanes, schedulers) = ((figures.warp_lanes as u32).max(WARP_SIZE as u32), figures.schedulers as u32);
    let (warps, warp_slots) = (run.threads.div_ceil(lanes), figures.max_threads as u32 / lanes);
    let warp_registers = run.registers.max(1).next_multiple_of(REGISTER_UNIT) * lanes;
    // A warp takes all its registers from one scheduler's file.
    let by_registers = figures.registers as u32 / schedulers / warp_registers * schedulers / warps;
    let (by_blocks, by_warps) = (figures.max_blocks as u32, warp_slots / warps);
    let otherwise = by_blocks.min(by_warps).min(by_registers);

    let need = (run.shared_bytes + figures.reserved_shared_bytes as u32).next_multiple_of(SHARED_UNIT);
    let largest = carveouts_kib.last().map_or(0, |kib| kib << 10);
    let wanted = match run.carveout {
        Some(percent) => (largest / 100 * percent).max(need),
        None if figures.picks_carveout != 0.0 => need.saturating_mul(otherwise),
        None => largest,
    };
    let carveout = carveouts_kib.iter().map(|kib| kib << 10).find(|&bytes| bytes >= wanted).unwrap_or(largest);
    let by_shared = carveout.checked_div(need).unwrap_or(by_blocks);

    let limits = [
        (by_warps, OccupancyLimit::Warps, "threads"),
        (by_blocks, OccupancyLimit::Blocks, "room"),
        (by_registers, OccupancyLimit::Registers, "registers"),
        (by_shared, OccupancyLimit::SharedMemory, "shared memory"),
    ];
    let (fitting, limit, what) = limits.into_iter().min_by_key(|limit| limit.0).unwrap_or(limits[0]);
    let blocks = fitting.max(1);
    let occupancy = Occupancy {
        blocks,
        by_blocks,
        by_warps,
        by_registers,
        by_shared,
        limit,
        theoretical: (f64::from(blocks * warps) / f64::from(warp_slots.max(1))).min(1.0),
        achieved: 0.0,
        waves: run.blocks as f64 / (f64::from(blocks) * figures.multiprocessors),
        shared_carveout_bytes: carveout,
        l1_bytes: (figures.storage_kib as u32 * 1024).saturating_sub(carveout),
    };
    (occupancy, (fitting == 0).then(|| format!("a block needs more {what} than a multiprocessor has")))
}
