//! All the sentences of a report.

use std::collections::BTreeSet;

use softwarp_protocol::finding::{
    Access, AccessKind, Between, Cause, Kind, LAUNCH_SYNTAX, MaskFault, Memory, Problem, Space, Use,
};

use crate::entry::{Entry, Place};
use crate::{Gap, Report};

pub fn title(entry: &Entry) -> String {
    let first = entry.places.first();
    let access = first.and_then(|place| place.access).map_or("access".to_owned(), access);
    let call = first.and_then(|place| place.call.as_deref()).unwrap_or("a call");
    let by = if first.is_some_and(|place| place.device.is_none() && place.call.is_some()) {
        format!(" by {call}")
    } else {
        String::new()
    };
    let memory = entry.memory.as_ref().map_or("memory".to_owned(), |memory| format!("{} memory", space(memory.space)));
    match &entry.problem {
        Problem::OutOfBounds => format!("{access}{by} is out of bounds in {memory}"),
        Problem::WrongDevice { user, owner } => {
            format!("{access} on device {user} uses memory of device {owner}, without access to it")
        }
        Problem::UseAfterFree => format!("{access}{by} uses {memory} that was freed"),
        Problem::OutsideStreamOrder => format!("{access}{by} is not ordered within the life of its allocation"),
        Problem::Misaligned { alignment } => format!("{access} is not aligned to {alignment} bytes"),
        Problem::Uninitialized(Use::Branch) => "a branch depends on an uninitialised value".to_owned(),
        Problem::Uninitialized(Use::Address) => "an address depends on an uninitialised value".to_owned(),
        Problem::Uninitialized(Use::ReachesHost) => "a result of uninitialised values reaches the host".to_owned(),
        Problem::ExitedBlock => format!("{access}{by} uses the shared memory of a block that may have exited"),
        Problem::Race { cause: Cause::InFlight, .. } => format!("race in {memory} with an asynchronous operation"),
        Problem::Race { between, .. } => {
            let parties = match between {
                Between::Lanes => "threads of one warp",
                Between::Warps => "warps of one block",
                Between::Blocks => "blocks",
                Between::Streams => "streams",
                Between::Devices => "devices",
            };
            format!("race in {memory} between {parties}")
        }
        Problem::DivergentBarrier => "only some threads of the block reach this barrier".to_owned(),
        Problem::WrongMask { mask, lanes, fault } => match fault {
            MaskFault::CallerNotNamed => format!("lanes {lanes:#010x} take part, but the mask {mask:#010x} omits them"),
            MaskFault::NamedLaneAbsent => {
                format!("the mask {mask:#010x} names lanes {lanes:#010x}, which take no part")
            }
            MaskFault::SourceAbsent => {
                format!("a shuffle with the mask {mask:#010x} reads from lanes that take no part ({lanes:#010x})")
            }
        },
        Problem::Deadlock => "deadlock: every thread waits for another".to_owned(),
        Problem::KernelFault { reason } => format!("the kernel stopped: {reason}"),
        Problem::DevicePointerOnHost => "the host dereferences a device pointer".to_owned(),
        Problem::HostRace => format!("the host touches {memory} that queued work still uses"),
        Problem::DoubleFree => format!("{call} frees memory that was freed already"),
        Problem::BadFree => format!("{call} cannot free this pointer"),
        Problem::OverlappingCopy => format!("the source and the destination of {call} overlap"),
        Problem::IgnoredError { error, .. } => {
            let subject = if is_launch(entry) { "a launch" } else { call };
            format!("{subject} failed with {error}, and the program never looked")
        }
        Problem::Leak { bytes } => leak(*bytes, entry.count),
    }
}

pub fn leak(bytes: u64, allocations: u64) -> String {
    match allocations {
        ..=1 => format!("an allocation of {} was never freed", counted(bytes, "byte")),
        _ => format!("{} in {} allocations were never freed", counted(bytes, "byte"), grouped(allocations)),
    }
}

/// What starts the closing lines of one rank's report.
pub fn whose(ranks: &BTreeSet<u32>) -> String {
    ranks.first().filter(|_| ranks.len() == 1).map(|rank| format!("rank {rank}: ")).unwrap_or_default()
}

pub fn on_ranks(ranks: &BTreeSet<u32>) -> Option<String> {
    let numbers: Vec<_> = ranks.iter().map(u32::to_string).collect();
    (!ranks.is_empty()).then(|| format!("on rank{} {}", if ranks.len() == 1 { "" } else { "s" }, numbers.join(", ")))
}

/// What stands under the line of the place with this index.
pub fn label(entry: &Entry, index: usize) -> String {
    let place = &entry.places[index];
    let is_last = index + 1 == entry.places.len();
    let role = match (&entry.problem, index) {
        (Problem::Leak { .. }, _) => return "allocated here".to_owned(),
        (Problem::IgnoredError { reason, .. }, _) => return reason.clone().unwrap_or("this fails".to_owned()),
        (Problem::Uninitialized(Use::ReachesHost), 1..) if is_last => "handed to the host".to_owned(),
        (Problem::Uninitialized(Use::Branch | Use::Address), 0) => "used".to_owned(),
        (Problem::Uninitialized(_), _) => match place.access {
            Some(found) => format!("{} of unwritten memory", access(found)),
            None => "used in arithmetic".to_owned(),
        },
        (Problem::DivergentBarrier, 0) => "reached".to_owned(),
        (Problem::DivergentBarrier, _) => "reached instead".to_owned(),
        (Problem::Deadlock, _) => "reached and never passed".to_owned(),
        (Problem::DoubleFree, _) => return "freed again here".to_owned(),
        (Problem::BadFree, _) => return "this free fails".to_owned(),
        (Problem::OverlappingCopy, _) => return "copied here".to_owned(),
        _ => place.access.map_or("executed".to_owned(), access),
    };
    format!("{role} by {}", actor(place))
}

/// Where the access went.
pub fn whereabouts(entry: &Entry) -> Option<String> {
    let Memory { address, object, .. } = entry.memory.as_ref().filter(|_| entry.problem.kind() != Kind::Leak)?;
    let Some(object) = object else { return Some(format!("the address {address:#x} is in no allocation")) };
    let size = counted(object.bytes, "byte");
    let name = match &object.name {
        Some(name) => format!("`{}` ({size})", variable(name)),
        None => format!("an allocation of {size}"),
    };
    let (offset, bytes) = (object.offset.unsigned_abs(), entry.places.first()?.access.map_or(0, |found| found.bytes));
    Some(if object.offset < 0 {
        format!("the address is {} before the start of {name}", counted(offset, "byte"))
    } else if offset == object.bytes {
        format!("the address is just past the end of {name}")
    } else if offset > object.bytes {
        format!("the address is {} past the end of {name}", counted(offset - object.bytes, "byte"))
    } else if bytes > object.bytes - offset {
        format!("the access runs {} past the end of {name}", counted(bytes - (object.bytes - offset), "byte"))
    } else {
        format!("the address is at offset {} of {name}", grouped(offset))
    })
}

pub fn repetition(entry: &Entry) -> Option<String> {
    let lead = match entry.problem {
        Problem::Leak { .. } => return None,
        // The watch on the host's accesses ends after a few of them.
        Problem::HostRace => "at least ",
        _ => "",
    };
    (entry.count > 1).then(|| format!("seen {lead}{} times; one is shown", grouped(entry.count)))
}

pub fn cure(entry: &Entry) -> &'static str {
    let in_kernel = entry.places.first().is_some_and(|place| place.device.is_some());
    let space = entry.memory.as_ref().map(|memory| memory.space);
    match &entry.problem {
        Problem::OutOfBounds if in_kernel => {
            "compare the index with the array's length first: a grid is often larger than its data"
        }
        Problem::OutOfBounds => "check the size and the offset against the allocation: both count bytes",
        Problem::WrongDevice { .. } => {
            "call cudaSetDevice before the allocation and the launch, copy the data, or grant access: with \
             cudaDeviceEnablePeerAccess, or for a pool with cudaMemPoolSetAccess"
        }
        Problem::UseAfterFree => "free the memory after its last use, and update every copy of the pointer",
        Problem::OutsideStreamOrder => {
            "order this use after cudaMallocAsync and before cudaFreeAsync, with one stream or with events"
        }
        Problem::Misaligned { .. } => {
            "a type must lie at a multiple of its alignment: pad the rows, or use a narrower type"
        }
        Problem::Uninitialized(_) => match space {
            Some(Space::Shared) => "write every element that is read later, also in threads past the end of the data",
            Some(Space::Local) => "give the variable a value on every path",
            _ => "write the memory before it is read: cudaMalloc does not clear it, cudaMemset does",
        },
        Problem::Race { between: Between::Devices, cause: Cause::NarrowScope } => {
            "only system scope holds two devices: use atomicAdd_system and its like, and __threadfence_system()"
        }
        Problem::Race { between: Between::Devices, .. } => {
            "order the work with cudaEventRecord and cudaStreamWaitEvent: each device has its own default stream"
        }
        Problem::Race { between: Between::Streams, .. } => {
            "order the streams with cudaEventRecord and cudaStreamWaitEvent, or use one stream"
        }
        Problem::ExitedBlock => "end the kernel with cluster.sync(): a block's shared memory goes when the block does",
        Problem::Race { cause: Cause::InFlight, .. } => {
            "start it once all have done with its memory, and wait for its group or mbarrier before the next use; a \
             thread waits only for its own groups, so other threads need a barrier after that"
        }
        Problem::Race { cause: Cause::NarrowScope, .. } => {
            "widen the scope of the atomic or the fence until it holds both threads"
        }
        Problem::Race { cause: Cause::MissingFence, .. } => {
            "put __threadfence() between the data and the flag on both sides, or use release and acquire"
        }
        Problem::Race { cause: Cause::MixedAtomic, .. } => "make both accesses atomic, or put a barrier between them",
        Problem::Race { between: Between::Lanes, .. } => {
            "put __syncwarp() between the accesses, or use an atomic: a warp does not run in lockstep"
        }
        Problem::Race { between: Between::Warps, .. } => "put __syncthreads() between the accesses, or use an atomic",
        Problem::Race { between: Between::Blocks, .. } => {
            "use an atomic, or split the kernel in two: blocks run in any order"
        }
        Problem::DivergentBarrier => {
            "move the barrier out of the condition, so that every thread of the block reaches it"
        }
        Problem::WrongMask { .. } => {
            "name exactly the lanes that take part: take the mask from __ballot_sync before the branch"
        }
        Problem::Deadlock => "make sure that what each thread waits for is done by a thread that can still run",
        Problem::KernelFault { .. } => "fix this first: after it, every call fails until the process ends",
        Problem::DevicePointerOnHost => "copy the data with cudaMemcpy, or allocate it with cudaMallocManaged",
        Problem::HostRace => {
            "wait for the work first, with cudaStreamSynchronize, cudaEventSynchronize or cudaDeviceSynchronize"
        }
        Problem::DoubleFree => "give the memory one owner, or set the pointer to null when it is freed",
        Problem::BadFree => {
            "pass the pointer that the allocation gave: to cudaFreeHost if it is pinned, and else to cudaFree"
        }
        Problem::OverlappingCopy => "copy through a second buffer: the result of an overlapping copy is undefined",
        Problem::IgnoredError { .. } if is_launch(entry) => {
            "call cudaGetLastError after each launch: this kernel never ran"
        }
        Problem::IgnoredError { .. } => "compare the result of each call with cudaSuccess",
        Problem::Leak { .. } => "free each allocation before its pointer is lost; --leak-check no leaves leaks out",
    }
}

/// The last line, which says "no findings" without reserve only if there is no gap.
pub fn summary(report: &Report) -> String {
    let mut text = if report.gaps.contains(&Gap::NothingRan) {
        "nothing was checked".to_owned()
    } else if report.has_findings() {
        let of_kind = |kind| report.entries.iter().filter(|entry| entry.problem.kind() == kind).count();
        let kinds = Kind::ALL.into_iter().filter(|&kind| of_kind(kind) > 0);
        let kinds: Vec<_> = kinds.map(|kind| format!("{} {kind}", of_kind(kind))).collect();
        format!("{} ({})", counted(report.entries.len() as u64, "finding"), kinds.join(", "))
    } else if !report.gaps.is_empty() {
        "the check is incomplete, and found nothing".to_owned()
    } else if report.launches == 0 {
        "no kernel ran, and the host's calls gave no findings".to_owned()
    } else {
        "no findings".to_owned()
    };
    // A process that is killed has not written its last count.
    if report.launches > 0 && !report.gaps.contains(&Gap::CutShort) {
        text += &format!(" in {}", counted(report.launches, "launch"));
    }
    if report.processes > 1 {
        text += &format!(", over {} processes", report.processes);
    }
    for (count, fate) in [(report.suppressed, "suppressed"), (report.filtered, "left out by filters")] {
        if count > 0 {
            text += &format!("; {count} {fate}");
        }
    }
    text
}

pub fn gap(gap: &Gap) -> String {
    match gap {
        Gap::NothingRan => "no process used softwarp's runtime; `softwarp doctor PROGRAM` may say why".to_owned(),
        Gap::UncheckedProcesses(count) => format!("{} ran without the checker", counted(*count as u64, "process")),
        Gap::UnfinishedLaunches(count) => format!("{} did not run to the end", counted(*count, "launch")),
        Gap::Unsupported => "softwarp could not do all that the program asked, so some work was not seen".to_owned(),
        Gap::CutShort => "the program did not reach its end, so later work and leaks were not seen".to_owned(),
    }
}

fn is_launch(entry: &Entry) -> bool {
    entry
        .places
        .first()
        .and_then(|place| place.call.as_ref())
        .is_some_and(|call| call == LAUNCH_SYNTAX || call.contains("LaunchKernel"))
}

fn actor(place: &Place) -> String {
    let triple = |[x, y, z]: [u32; 3]| if (y, z) == (0, 0) { x.to_string() } else { format!("({x}, {y}, {z})") };
    match place.device.as_ref().map(|device| (device.thread, device.block)) {
        Some((Some(thread), Some(block))) => format!("thread {} of block {}", triple(thread), triple(block)),
        Some((Some(thread), None)) => format!("thread {}", triple(thread)),
        Some((None, Some(block))) => format!("block {}", triple(block)),
        Some((None, None)) => "the kernel".to_owned(),
        None => place.call.clone().unwrap_or("the host".to_owned()),
    }
}

fn access(Access { kind, bytes }: Access) -> String {
    let noun = match kind {
        AccessKind::Read => "read",
        AccessKind::Write => "write",
        AccessKind::Atomic => "atomic update",
    };
    if bytes == 0 { noun.to_owned() } else { format!("{noun} of {}", counted(bytes, "byte")) }
}

/// A kernel's static variable carries the kernel's whole name.
fn variable(mangled: &str) -> String {
    let name = crate::names::demangle(mangled);
    name.rsplit_once(")::").map_or(name.as_str(), |(_, own)| own).to_owned()
}

fn space(space: Space) -> &'static str {
    match space {
        Space::Global => "global",
        Space::Managed => "managed",
        Space::Pinned => "pinned",
        Space::Shared => "shared",
        Space::Local => "local",
        Space::Constant => "constant",
        Space::Parameter => "parameter",
    }
}

pub fn counted(count: u64, noun: &str) -> String {
    let plural = if noun.ends_with(['h', 's']) { "es" } else { "s" };
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { plural })
}

fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}
