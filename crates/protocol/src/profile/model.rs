//! How fast a device is: a versioned TOML file in which each figure names its source.

use std::collections::BTreeMap;
use std::path::Path;

use toml::{Table, Value};

use super::DeviceSummary;

const FORMAT_VERSION: i64 = 1;
const MAX_FILE_BYTES: u64 = 1 << 20;

macro_rules! built_in {
    ($($id:literal),*) => { &[$(($id, include_str!(concat!("../../devices/models/", $id, ".toml")))),*] };
}

const BUILT_IN: &[(&str, &str)] =
    built_in!("h100", "a100", "rtx4090", "t4", "v100", "k40m", "m2090", "mi100", "phi7120p", "cpu");

#[derive(Clone, Debug, PartialEq)]
pub struct DeviceModel {
    /// A built-in name, or the stem of the file.
    pub id: String,
    pub name: String,
    pub validated: bool,
    /// The amounts of a multiprocessor's storage that can be shared memory, rising. The rest is L1.
    pub shared_carveouts_kib: Vec<u32>,
    pub figures: Figures,
    /// For each figure that names one, such as `dram.gb_per_s`, its source.
    pub sources: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModelError {
    #[error("there is no device named `{0}`; give a .toml file or one of: {known}", known = known_names())]
    Unknown(String),
    #[error("cannot read the device file {file}: {reason}")]
    Unreadable { file: String, reason: String },
    #[error("in the device file {file}, `{field}` {problem}")]
    Field { file: String, field: String, problem: String },
}

/// Declares each figure once: its field, its place in the file, and its range.
macro_rules! figures {
    ($($(#[$doc:meta])* $field:ident = $key:literal, $low:literal..=$high:literal;)*) => {
        /// Cycles are those of the multiprocessors' clock. Lanes are results in each cycle of one multiprocessor.
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct Figures {
            $($(#[$doc])* pub $field: f64,)*
        }

        const FIGURES: &[(&str, f64, f64, fn(&mut Figures) -> &mut f64)] =
            &[$(($key, $low as f64, $high as f64, |figures| &mut figures.$field)),*];
    };
}

figures! {
    multiprocessors = "chip.multiprocessors", 1..=4096;
    clock_mhz = "chip.clock_mhz", 1..=100_000;
    watts = "chip.watts", 0..=100_000;
    warp_lanes = "chip.warp_lanes", 1..=64;

    schedulers = "multiprocessor.schedulers", 1..=16;
    /// Of all schedulers together.
    issue_lanes = "multiprocessor.issue_lanes", 1..=4096;
    max_threads = "multiprocessor.threads", 32..=8192;
    max_blocks = "multiprocessor.blocks", 1..=256;
    registers = "multiprocessor.registers", 1024..=16_777_216;
    /// L1 and shared memory together.
    storage_kib = "multiprocessor.storage_kib", 1..=65_536;
    reserved_shared_bytes = "multiprocessor.reserved_shared_bytes", 0..=65_536;
    /// 1 if the driver picks the smallest carveout that costs no occupancy, 0 if the largest.
    picks_carveout = "multiprocessor.picks_carveout", 0..=1;

    fp16_lanes = "lanes.fp16", 0.01..=65_536;
    fp32_lanes = "lanes.fp32", 0.01..=65_536;
    fp64_lanes = "lanes.fp64", 0.01..=65_536;
    integer_lanes = "lanes.integer", 0.01..=65_536;
    multiply_lanes = "lanes.integer_multiply", 0.01..=65_536;
    special_lanes = "lanes.special", 0.01..=65_536;
    shuffle_lanes = "lanes.shuffle", 0.01..=65_536;
    /// Multiply-adds of f16. Without tensor cores it is 0, and the FP32 units do the work.
    tensor_lanes = "lanes.tensor", 0..=1_000_000;
    /// Likewise with `wgmma`, where that is faster. Optional.
    tensor_group_lanes = "lanes.tensor_group", 0..=1_000_000;

    arithmetic_latency = "latency.arithmetic", 1..=10_000;
    fp16_latency = "latency.fp16", 1..=10_000;
    fp64_latency = "latency.fp64", 1..=10_000;
    special_latency = "latency.special", 1..=10_000;
    tensor_latency = "latency.tensor", 1..=10_000;
    shuffle_latency = "latency.shuffle", 1..=10_000;
    /// From a comparison to the branch that uses it.
    predicate_latency = "latency.predicate", 1..=10_000;
    branch_latency = "latency.branch", 1..=10_000;
    barrier_latency = "latency.barrier", 1..=10_000;
    /// What each further warp at a barrier adds.
    barrier_warp_cycles = "latency.barrier_per_warp", 0..=10_000;
    fence_latency = "latency.fence", 0..=100_000;
    /// For each instruction, the first time that a multiprocessor runs it.
    fetch_cycles = "latency.first_fetch", 0..=10_000;

    shared_latency = "shared.latency", 1..=10_000;
    wavefront_cycles = "shared.wavefront_cycles", 0.01..=10_000;
    shared_atomic_cycles = "shared.atomic_cycles", 0.01..=10_000;
    /// For each round of an atomic that is a loop of compare-and-swap.
    shared_loop_cycles = "shared.atomic_loop_cycles", 0.01..=10_000;

    constant_latency = "constant.latency", 1..=10_000;
    /// For each distinct address of a request.
    constant_cycles = "constant.address_cycles", 0.01..=10_000;

    l1_latency = "l1.latency", 1..=10_000;
    /// 0 if global loads pass the L1 by.
    l1_caches_global = "l1.caches_global", 0..=1;
    /// What a miss fetches: a sector, or more.
    l1_fetch_bytes = "l1.fetch_bytes", 32..=128;
    l1_request_cycles = "l1.request_cycles", 0.01..=10_000;
    l1_line_cycles = "l1.line_cycles", 0.01..=10_000;
    /// Between one multiprocessor and the L2.
    port_read_bytes = "l1.read_bytes_per_cycle", 0.1..=10_000;
    port_write_bytes = "l1.write_bytes_per_cycle", 0.1..=10_000;
    port_line_cycles = "l1.miss_cycles", 0..=10_000;

    l2_kib = "l2.kib", 1..=16_777_216;
    /// What a kernel can count on finding again.
    l2_effective_kib = "l2.effective_kib", 1..=16_777_216;
    /// How much written data stays before some goes to DRAM.
    l2_dirty_kib = "l2.dirty_kib", 0..=16_777_216;
    /// How much of what is written only in part stays before it is completed from DRAM.
    l2_partial_kib = "l2.partial_write_kib", 0..=16_777_216;
    l2_latency = "l2.latency", 1..=100_000;
    l2_read_gb_per_s = "l2.read_gb_per_s", 0.1..=1_000_000;
    l2_write_gb_per_s = "l2.write_gb_per_s", 0.1..=1_000_000;
    /// Taking in written data that stays holds up the traffic from DRAM, as if it moved at this rate.
    l2_absorb_gb_per_s = "l2.absorb_gb_per_s", 0.1..=1_000_000;
    /// Requests, each for some part of one line.
    l2_reads_per_ns = "l2.reads_per_ns", 0.001..=1_000_000;
    l2_writes_per_ns = "l2.writes_per_ns", 0.001..=1_000_000;
    /// Sets what a write takes in addition if it does not fill its sectors.
    l2_partial_writes_per_ns = "l2.partial_writes_per_ns", 0.001..=1_000_000;
    l2_atomic_sectors_per_ns = "l2.atomic_sectors_per_ns", 0.001..=1_000_000;
    /// From one update of a sector to the next within the same 512 bytes.
    atomic_turn_cycles = "l2.atomic_turn_cycles", 0.01..=100_000;
    /// From one update of a floating-point number to the next.
    float_atomic_turn_cycles = "l2.float_atomic_turn_cycles", 0.01..=100_000;

    dram_gib = "dram.gib", 0.001..=1_000_000;
    dram_gb_per_s = "dram.gb_per_s", 0.1..=1_000_000;
    /// The part of that which long runs of addresses reach.
    dram_read_efficiency = "dram.read_efficiency", 0.01..=1;
    dram_write_efficiency = "dram.write_efficiency", 0.01..=1;
    /// Likewise for pieces of lines at random.
    dram_scattered_efficiency = "dram.scattered_efficiency", 0.01..=1;
    dram_fetch_bytes = "dram.fetch_bytes", 32..=128;
    dram_latency = "dram.latency", 1..=100_000;
    /// What other traffic adds to the latency: this divided by the part of the bandwidth that is idle.
    dram_loaded_latency = "dram.loaded_latency", 0..=100_000;
    /// What turning the bus adds: this times the part of the traffic that is writes, and busy over idle time. Optional.
    dram_turning_latency = "dram.turning_latency", 0..=100_000;
    /// The standard deviation of the latency, from one address to another. Optional.
    dram_latency_spread = "dram.latency_spread", 0..=100_000;

    /// The duration of an empty kernel.
    kernel_ns = "launch.kernel_ns", 0..=10_000_000;
    /// What the call that launches costs the host.
    call_ns = "launch.call_ns", 0..=10_000_000;
    /// Likewise for a call that queues a copy or records an event.
    queue_ns = "launch.queue_ns", 0..=10_000_000;
    /// From the end of work until a waiting host goes on.
    synchronize_ns = "launch.synchronize_ns", 0..=10_000_000;
    /// Between the starts of two blocks anywhere on the device.
    block_ns = "launch.block_ns", 0..=100_000;
    /// What each warp of a block takes to start on its multiprocessor.
    warp_start_cycles = "launch.warp_cycles", 0..=100_000;
    /// From the end of a block to the start of the next in its place.
    turnaround_cycles = "launch.turnaround_cycles", 0..=100_000;

    copy_engines = "link.copy_engines", 1..=16;
    copy_ns = "link.copy_ns", 0..=10_000_000;
    pinned_gb_per_s = "link.pinned_gb_per_s", 0.01..=1_000_000;
    pageable_gb_per_s = "link.pageable_gb_per_s", 0.01..=1_000_000;
}

/// Figures that older files lack. They are 0 then.
const OPTIONAL: &[&str] = &["lanes.tensor_group", "dram.turning_latency", "dram.latency_spread"];

/// A field, and what is wrong with it.
type Mistake = (String, String);

impl DeviceModel {
    pub fn names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|&(id, _)| id)
    }

    /// Whether [`DeviceModel::load`] takes this for a file.
    pub fn is_path(name: &str) -> bool {
        name.contains('/') || name.ends_with(".toml")
    }

    /// The file of a built-in device.
    pub fn text(name: &str) -> Option<&'static str> {
        BUILT_IN.iter().find(|(id, _)| id.eq_ignore_ascii_case(name)).map(|&(_, text)| text)
    }

    /// A built-in device, in any case of letters, or a file.
    pub fn load(name: &str) -> Result<DeviceModel, ModelError> {
        if !DeviceModel::is_path(name) {
            let text = DeviceModel::text(name).ok_or_else(|| ModelError::Unknown(name.to_owned()))?;
            return DeviceModel::parse(&name.to_ascii_lowercase(), text);
        }
        let text = crate::text::read_at_most(Path::new(name), MAX_FILE_BYTES)
            .map_err(|error| ModelError::Unreadable { file: name.to_owned(), reason: error.to_string() })?;
        DeviceModel::parse(name, &text)
    }

    /// `file` gives the id, and is named in errors.
    pub fn parse(file: &str, text: &str) -> Result<DeviceModel, ModelError> {
        let table = text
            .parse::<Table>()
            .map_err(|error| ModelError::Unreadable { file: file.to_owned(), reason: error.to_string() })?;
        let id = Path::new(file).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        read(id, table).map_err(|(field, problem)| ModelError::Field { file: file.to_owned(), field, problem })
    }

    pub fn summary(&self) -> DeviceSummary {
        let figures = &self.figures;
        let gigacycles = figures.multiprocessors * figures.clock_mhz / 1e3;
        DeviceSummary {
            id: self.id.clone(),
            name: self.name.clone(),
            validated: self.validated,
            multiprocessors: figures.multiprocessors as u32,
            warp_lanes: figures.warp_lanes as u32,
            clock_mhz: figures.clock_mhz,
            rated_watts: figures.watts,
            memory_bytes: (figures.dram_gib * f64::from(1 << 30)) as u64,
            l2_bytes: (figures.l2_kib * 1024.0) as u64,
            fp16_gflops: (2.0 * figures.fp16_lanes * gigacycles).round(),
            fp32_gflops: (2.0 * figures.fp32_lanes * gigacycles).round(),
            fp64_gflops: (2.0 * figures.fp64_lanes * gigacycles).round(),
            tensor_gflops: (2.0 * figures.tensor_lanes.max(figures.tensor_group_lanes) * gigacycles).round(),
            l1_gb_per_s: (128.0 / figures.wavefront_cycles * gigacycles).round(),
            l2_gb_per_s: figures.l2_read_gb_per_s,
            dram_gb_per_s: figures.dram_gb_per_s,
            pinned_gb_per_s: figures.pinned_gb_per_s,
            pageable_gb_per_s: figures.pageable_gb_per_s,
        }
    }
}

fn read(id: String, mut table: Table) -> Result<DeviceModel, Mistake> {
    if table.remove("version").and_then(|version| version.as_integer()) != Some(FORMAT_VERSION) {
        return Err(mistake("version", format!("must be {FORMAT_VERSION}")));
    }
    let base = table.remove("based_on").map(|base| {
        let known = base.as_str().filter(|name| DeviceModel::text(name).is_some());
        let base = known.and_then(|name| DeviceModel::load(name).ok());
        base.ok_or_else(|| mistake("based_on", format!("must be one of: {}", known_names())))
    });
    let base = base.transpose()?;
    let Some(Value::String(name)) = table.remove("name") else { return Err(mistake("name", "must be a text")) };
    let validated = table.remove("validated").map_or(Some(false), |value| value.as_bool());
    let validated = validated.ok_or_else(|| mistake("validated", "must be true or false"))?;
    let Value::Table(texts) = table.remove("sources").unwrap_or(Value::Table(Table::new())) else {
        return Err(mistake("sources", "must be a table"));
    };

    let mut sources = base.as_ref().map(|base| base.sources.clone()).unwrap_or_default();
    // A figure is a value alone, or a value and the name of its source.
    let mut take = |key: &str| -> Result<Option<Value>, Mistake> {
        let (section, field) = key.split_once('.').unwrap_or_default();
        let Some(value) = table.get_mut(section).and_then(Value::as_table_mut).and_then(|table| table.remove(field))
        else {
            return if base.is_some() || OPTIONAL.contains(&key) { Ok(None) } else { Err(mistake(key, "is missing")) };
        };
        sources.remove(key);
        let Some([figure, Value::String(source)]) = value.as_array().map(Vec::as_slice) else { return Ok(Some(value)) };
        let text = texts.get(source).and_then(Value::as_str);
        let text = text.ok_or_else(|| mistake(key, format!("names the source `{source}`, which [sources] lacks")))?;
        sources.insert(key.to_owned(), text.to_owned());
        Ok(Some(figure.clone()))
    };
    let mut figures = base.as_ref().map(|base| base.figures).unwrap_or_default();
    for &(key, low, high, field) in FIGURES {
        let Some(value) = take(key)? else { continue };
        let number = value.as_float().or(value.as_integer().map(|number| number as f64));
        let number = number.filter(|number| (low..=high).contains(number));
        *field(&mut figures) = number.ok_or_else(|| mistake(key, format!("must be a number from {low} to {high}")))?;
    }
    const CARVEOUTS: &str = "shared.carveouts_kib";
    let size = |size: &Value| size.as_integer()?.try_into().ok();
    let sizes: Option<Vec<u32>> = match take(CARVEOUTS)? {
        Some(value) => value.as_array().and_then(|sizes| sizes.iter().map(size).collect()),
        None => base.map(|base| base.shared_carveouts_kib),
    };
    let fits = |sizes: &Vec<u32>| sizes.last().is_some_and(|&last| f64::from(last) <= figures.storage_kib);
    let shared_carveouts_kib = sizes
        .filter(|sizes| sizes.is_sorted() && fits(sizes))
        .ok_or_else(|| mistake(CARVEOUTS, "must list rising whole numbers, none above multiprocessor.storage_kib"))?;

    for (section, value) in &table {
        match value.as_table().map(|fields| fields.keys().next()) {
            Some(Some(field)) => return Err(mistake(&format!("{section}.{field}"), "is not a known field")),
            Some(None) => {}
            None => return Err(mistake(section, "is not a known field")),
        }
    }
    Ok(DeviceModel { id, name, validated, shared_carveouts_kib, figures, sources })
}

fn mistake(field: &str, problem: impl Into<String>) -> Mistake {
    (field.to_owned(), problem.into())
}

fn known_names() -> String {
    DeviceModel::names().collect::<Vec<_>>().join(", ")
}
