//! From the times of `cards/micro.cu` to the figures of a device file.

use std::collections::BTreeMap;

type Result<T> = std::result::Result<T, String>;
/// By their keys in the file.
pub type Figures = Vec<(&'static str, f64)>;

const LANES: f64 = 32.0;
const MIB: f64 = 1_048_576.0;
/// What a warp moves with 16 bytes for each lane.
const WIDE_REQUEST_BYTES: f64 = 16.0 * LANES;
const SECTOR_BYTES: f64 = 32.0;
const DRAM_FETCH_BYTES: f64 = 64.0;

pub struct Measurements {
    pub card: String,
    pub capability: u32,
    rows: BTreeMap<String, Row>,
}

/// The medians of a benchmark's passes.
#[derive(Clone, Copy)]
struct Row {
    units: f64,
    nanoseconds: f64,
}

impl Measurements {
    pub fn parse(text: &str) -> Result<Measurements> {
        let mut passes: BTreeMap<&str, [Vec<f64>; 2]> = BTreeMap::new();
        for (index, line) in text.lines().map(str::trim).enumerate().filter(|(_, line)| !line.is_empty()) {
            let number = |text: &str| text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
            let row = match line.rsplitn(3, ',').collect::<Vec<_>>()[..] {
                [time, units, name] => number(units).zip(number(time)).map(|numbers| (name.trim_end(), numbers)),
                _ => None,
            };
            let (name, (units, time)) = row.ok_or(format!("line {} is not a name and two numbers", index + 1))?;
            let [all_units, times] = passes.entry(name).or_default();
            all_units.push(units);
            times.push(time);
        }
        let medians = passes.into_iter().map(|(name, columns)| {
            let [units, nanoseconds] = columns.map(|mut column| {
                column.sort_by(f64::total_cmp);
                column[column.len() / 2]
            });
            (name.to_owned(), Row { units, nanoseconds })
        });
        let rows: BTreeMap<String, Row> = medians.collect();
        let card = rows.iter().find_map(|(name, row)| Some((name.strip_prefix("card ")?.to_owned(), row.units as u32)));
        let (card, capability) = card.ok_or("no line names the card")?;
        Ok(Measurements { card, capability, rows })
    }

    pub fn reported(&self) -> Result<Figures> {
        Ok(vec![
            ("chip.multiprocessors", self.units("multiprocessors")?),
            ("multiprocessor.threads", self.units("threads")?),
            ("multiprocessor.blocks", self.units("blocks")?),
            ("multiprocessor.registers", self.units("registers")?),
            ("multiprocessor.reserved_shared_bytes", self.units("reserved shared bytes")?),
            ("l2.kib", self.units("l2 bytes")? / 1024.0),
            // The driver keeps some for itself.
            ("dram.gib", (self.units("memory bytes")? / MIB / 1024.0).ceil()),
            ("dram.gb_per_s", self.dram_peak()?.round()),
        ])
    }

    /// `kernel_ns` is the duration that a profiler gives an empty kernel, which events cannot tell from their own.
    pub fn measured(&self, kernel_ns: f64) -> Result<Figures> {
        let mut figures = vec![("chip.clock_mhz", (self.gigahertz()? * 1e3).round())];
        figures.extend(self.lanes()?);
        figures.extend(self.latencies()?.into_iter().map(|(key, cycles)| (key, cycles.round())));
        let rates = [self.multiprocessor()?, self.l2()?, self.dram()?, self.host(kernel_ns)?].concat();
        figures.extend(rates.into_iter().map(|(key, value)| (key, three_digits(value))));
        Ok(figures)
    }

    /// The highest rates that the benchmarks reached, beside the peaks.
    pub fn summary(&self) -> Result<String> {
        let (multiprocessors, peak) = (self.units("multiprocessors")?, self.dram_peak()?);
        let mut text = format!("{} at {:.0} MHz", self.card, self.gigahertz()? * 1e3);
        for (label, name, ways) in
            [("read", "stream read", 1.0), ("write", "stream write", 1.0), ("copy", "stream copy", 2.0)]
        {
            let rate = ways / self.nanoseconds(name)?;
            text += &format!("\n  DRAM {label:<8}{rate:>8.0} GB/s    {:>3.0}% of the peak", 100.0 * rate / peak);
        }
        for (label, name) in [("FP32", "peak ffma"), ("FP64", "peak dfma")] {
            let (rate, lanes) = (2e-3 * LANES * multiprocessors / self.nanoseconds(name)?, LANES / self.cycles(name)?);
            text +=
                &format!("\n  {label:<13}{rate:>8.1} TFLOP/s {:>3.0}% of the peak", 100.0 * lanes / whole_lanes(lanes));
        }
        for name in ["mma", "wgmma"].into_iter().filter(|&name| self.rows.contains_key(name)) {
            text += &format!("\n  f16 {name:<9}{:>8.1} TFLOP/s", 2e-3 * multiprocessors / self.nanoseconds(name)?);
        }
        Ok(text)
    }

    fn lanes(&self) -> Result<Figures> {
        let lanes = |name| self.cycles(name).map(|cycles| whole_lanes(LANES / cycles));
        let products = |name| Ok::<_, String>(self.units(name)? / self.units(&format!("cycles of {name}"))?);
        // Before Ampere, the benchmarks reach the tensor cores only through wmma, whose product is 16 by 16 by 16.
        let tensor = products("mma").or_else(|_| self.cycles("throughput wmma").map(|cycles| 4096.0 / cycles))?;
        let mut figures = vec![
            ("lanes.fp32", lanes("peak ffma")?),
            ("lanes.fp64", lanes("peak dfma")?),
            ("lanes.integer", lanes("peak shift")?),
            ("lanes.integer_multiply", lanes("peak imad")?),
            ("lanes.special", lanes("peak sine")?),
            ("lanes.shuffle", lanes("peak shuffle")?),
            ("lanes.tensor", whole_lanes(tensor)),
        ];
        figures.extend(products("wgmma").map(|lanes| ("lanes.tensor_group", whole_lanes(lanes))));
        Ok(figures)
    }

    fn latencies(&self) -> Result<Figures> {
        let arithmetic = self.cycles("latency ffma")?;
        // The longer chase takes twice the hops, and the first half warms the cache for the second.
        let chase = |lines: u32| {
            let [short, long] = [8192, 16384].map(|hops| self.cycles(&format!("chase lines {lines} hops {hops}")));
            Ok::<_, String>(2.0 * long? - short?)
        };
        // A card lowers its clock for kernels that use the tensor cores.
        let lowered =
            self.units("cycles of mma").and_then(|cycles| Ok(cycles / self.units("mma")? / self.nanoseconds("mma")?));
        let tensor_gigahertz = lowered.or_else(|_| self.gigahertz())?;
        // Its 32 products and its count are issued one after another, and hide the comparison's latency.
        let branch = self.cycles("loop of 32")? - 33.0;
        let each_warp = (self.cycles("barrier 1024")? - self.cycles("barrier 32")?) / 31.0;
        Ok(vec![
            ("latency.arithmetic", arithmetic),
            ("latency.fp16", self.cycles("latency hfma")?),
            ("latency.fp64", self.cycles("latency dfma")?),
            // A sine comes with a product that scales its argument.
            ("latency.special", (self.cycles("latency f2i")? + self.cycles("latency sine")? - arithmetic) / 2.0),
            ("latency.tensor", self.nanoseconds("latency wmma")? * tensor_gigahertz),
            ("latency.shuffle", self.cycles("latency shuffle")?),
            ("latency.predicate", self.cycles("loop on data")? - arithmetic - branch),
            ("latency.branch", branch),
            ("latency.barrier", self.cycles("barrier 32")? - each_warp),
            ("latency.barrier_per_warp", each_warp),
            ("latency.fence", self.cycles("fence")?),
            ("shared.latency", self.cycles("latency shared")?),
            ("constant.latency", self.cycles("latency constant")?),
            ("l1.latency", chase(32)?),
            ("l2.latency", chase(4096)?),
            ("dram.latency", chase(1 << 20)?),
        ])
    }

    fn multiprocessor(&self) -> Result<Figures> {
        let tenths = |cycles: f64| (cycles * 10.0).round() / 10.0;
        Ok(vec![
            ("shared.wavefront_cycles", tenths(self.cycles("shared 16 bytes in groups of 1")? / 4.0)),
            ("shared.atomic_cycles", tenths(self.cycles("shared add bins 1")? / LANES)),
            ("shared.atomic_loop_cycles", tenths(self.cycles("shared float add bins 1024")?)),
            ("constant.address_cycles", tenths(self.cycles("constant addresses 32")? / LANES)),
            ("l1.request_cycles", self.cycles("l1 wide stride 1")? / 4.0),
            ("l1.line_cycles", self.cycles("l1 stride 33")? / LANES),
            // Eight multiprocessors are too few to crowd the L2, so their own ports are the limit.
            ("l1.read_bytes_per_cycle", WIDE_REQUEST_BYTES / self.cycles("on 8 l2 read 16 bytes")?),
            ("l1.write_bytes_per_cycle", WIDE_REQUEST_BYTES / self.cycles("on 8 l2 write 16 bytes")?),
            ("l1.miss_cycles", tenths(self.cycles("on 8 l2 read stride 32")? / LANES)),
        ])
    }

    fn l2(&self) -> Result<Figures> {
        let all = self.units("multiprocessors")?;
        let requests = |name: &str| self.nanoseconds(&format!("on {all} l2 {name}")).map(|each| all / each);
        let write = WIDE_REQUEST_BYTES * requests("write 16 bytes")?;
        let partial_nanoseconds = 1.0 / (LANES * requests("write stride 32")?) - SECTOR_BYTES / write;
        let turn = |name| self.cycles(name).map(|cycles| cycles / LANES / all);
        Ok(vec![
            ("l2.read_gb_per_s", WIDE_REQUEST_BYTES * requests("read 16 bytes")?),
            ("l2.write_gb_per_s", write),
            ("l2.reads_per_ns", LANES * requests("read stride 32")?),
            ("l2.writes_per_ns", 4.0 * requests("write single sectors")?),
            // On some cards they cost nothing more.
            ("l2.partial_writes_per_ns", 1.0 / partial_nanoseconds.max(1e-4)),
            ("l2.atomic_sectors_per_ns", LANES * all / self.nanoseconds("random atomics bins 262144 int")?),
            ("l2.atomic_turn_cycles", turn("ordered atomics bins 1 int")?),
            ("l2.float_atomic_turn_cycles", turn("ordered atomics bins 1 float")?),
        ])
    }

    fn dram(&self) -> Result<Figures> {
        let (all, peak) = (self.units("multiprocessors")?, self.dram_peak()?);
        let efficiency = |nanoseconds: f64| (1.0 / nanoseconds / peak).min(1.0);
        let read = self.nanoseconds("stream read")?;
        // About half an L2 of what a benchmark touches never goes to DRAM.
        let kept = self.units("l2 bytes")? / 2.0;
        // Writes among reads, as kernels make them, cost more than writes alone.
        let write = (self.nanoseconds("stream copy")? - read) / (1.0 - kept / self.units("stream copy")?);
        let missed = 1.0 - kept / (512.0 * MIB);
        let scattered = self.nanoseconds("dram random reads")? / (all * LANES * DRAM_FETCH_BYTES * missed);
        // A round trip with so many bytes in flight from each multiprocessor, and 1 over the idle part of the bandwidth.
        let trip = |bytes: u32, suffix: &str, each: f64| {
            let name = format!("dram bytes in flight {bytes}{suffix}");
            let load = f64::from(bytes) * all / self.nanoseconds(&name)? * each;
            Ok::<_, String>((self.cycles(&name)?, 1.0 / (1.0 - load.min(0.8))))
        };
        let (idle, busy) = (trip(256, "", read)?, trip(4096, "", read)?);
        let loaded = ((busy.0 - idle.0) / (busy.1 - idle.1)).max(0.0);
        let mut figures = vec![
            ("dram.read_efficiency", efficiency(read)),
            ("dram.write_efficiency", efficiency(write)),
            ("dram.scattered_efficiency", efficiency(scattered)),
            ("dram.loaded_latency", loaded),
        ];
        // Measurements that older versions saved lack these two. In the first, half of the traffic is writes.
        figures.extend(trip(4096, " among writes", read + write).map(|mixed| {
            let surplus = mixed.0 - idle.0 - loaded * (mixed.1 - idle.1);
            ("dram.turning_latency", (surplus / (0.5 * (mixed.1 - 1.0))).max(0.0))
        }));
        // The slowest of eight that are exponentially distributed is late by 1/2 + ... + 1/8 standard deviations.
        let (alone, deviations) = (self.cycles("chase lines 1048576 hops 8192")?, (2..=8).map(|n| 1.0 / f64::from(n)));
        let spread = |slowest: f64| ((slowest - alone) / deviations.sum::<f64>()).max(0.0);
        figures.extend(self.cycles("chase by 8 lanes").map(|slowest| ("dram.latency_spread", spread(slowest))));
        Ok(figures)
    }

    fn host(&self, kernel_ns: f64) -> Result<Figures> {
        let time = |name: &str| self.row(name).map(|row| row.nanoseconds);
        let both_ways = |prefix: &str, bytes: u32| {
            Ok::<_, String>((time(&format!("{prefix} up {bytes}"))? + time(&format!("{prefix} down {bytes}"))?) / 2.0)
        };
        let rate = |prefix, bytes: u32| both_ways(prefix, bytes).map(|time| f64::from(bytes) / time);
        let call = time("calls of one launch")?;
        Ok(vec![
            ("launch.call_ns", call),
            ("launch.queue_ns", both_ways("calls of pinned", 4)?),
            ("launch.synchronize_ns", (time("launch and wait")? - call - kernel_ns).max(0.0)),
            ("launch.block_ns", self.nanoseconds("dispatch 32")? / self.units("multiprocessors")?),
            ("link.copy_ns", both_ways("pinned", 4)?),
            ("link.pinned_gb_per_s", rate("pinned", 64 << 20)?),
            ("link.pageable_gb_per_s", (rate("pageable", 1 << 20)? + rate("pageable", 64 << 20)?) / 2.0),
        ])
    }

    /// The clock that the card reports, unless it runs at another.
    fn gigahertz(&self) -> Result<f64> {
        let (reported, measured) = (self.units("clock kHz")? / 1e6, 1.0 / self.nanoseconds("clock")?);
        Ok(if (measured / reported - 1.0).abs() < 0.005 { reported } else { measured })
    }

    /// In GB/s. The bus moves data on both edges of its clock.
    fn dram_peak(&self) -> Result<f64> {
        Ok(2.0 * self.units("memory kHz")? * self.units("memory bus bits")? / 8e6)
    }

    fn cycles(&self, name: &str) -> Result<f64> {
        Ok(self.nanoseconds(name)? * self.gigahertz()?)
    }

    /// For each unit of a kernel's work, without what an empty kernel takes.
    fn nanoseconds(&self, name: &str) -> Result<f64> {
        let row = self.row(name)?;
        Ok((row.nanoseconds - self.row("empty")?.nanoseconds) / row.units)
    }

    fn units(&self, name: &str) -> Result<f64> {
        Ok(self.row(name)?.units)
    }

    fn row(&self, name: &str) -> Result<Row> {
        self.rows.get(name).copied().ok_or_else(|| format!("`{name}` is missing"))
    }
}

/// Pipes come in powers of two, and a benchmark falls a little short of them.
fn whole_lanes(lanes: f64) -> f64 {
    let power = lanes.log2().round().exp2();
    if (lanes / power - 1.0).abs() < 0.1 { power } else { three_digits(lanes) }
}

fn three_digits(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}
