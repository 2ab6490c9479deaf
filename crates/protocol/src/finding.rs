//! What `softwarp check` found: data, which the command puts into words.
//!
//! The library writes a [`Finding`] as soon as it knows one, and may write the same one again with a further count.
//! The command adds up those with the same problem at the same source lines.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Changes whenever an older command would misread a finding.
pub const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub problem: Problem,
    /// The guilty place first, then the other side of a race, or the other places where threads wait.
    pub sites: Vec<Site>,
    pub memory: Option<Memory>,
    /// How many accesses, calls or allocations this record stands for.
    pub count: u64,
}

/// The [`HostSite::call`] of a launch that is written so. Its result never reaches the program.
pub const LAUNCH_SYNTAX: &str = "<<<>>>";

/// The groups that users filter by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    OutOfBounds,
    UseAfterFree,
    Misaligned,
    Uninitialized,
    Race,
    Barrier,
    HostAccess,
    Api,
    Leak,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Problem {
    /// [`Memory::object`] is what the address was derived from or is nearest to, if anything.
    OutOfBounds,
    /// A kernel on one device uses memory of another, to which it has no access. The numbers are the program's.
    WrongDevice {
        user: u32,
        owner: u32,
    },
    /// [`Object::freed`] has the place of the free.
    UseAfterFree,
    /// An access to the shared memory of another block of the cluster is not ordered before that block's exit.
    ExitedBlock,
    /// The access is not ordered before a stream-ordered free, or after the stream-ordered allocation.
    OutsideStreamOrder,
    Misaligned {
        alignment: u32,
    },
    /// The first site uses the value. A second one, if known, is the read that fetched it.
    Uninitialized(Use),
    /// Two sites, unordered.
    Race {
        between: Between,
        cause: Cause,
    },
    /// Some threads of the block reach the first site; the others exit or wait at the other sites.
    DivergentBarrier,
    /// `mask` is the instruction's operand, and `lanes` are the lanes that it is wrong about.
    WrongMask {
        mask: u32,
        lanes: u32,
        fault: MaskFault,
    },
    /// A site for each place where threads wait.
    Deadlock,
    /// A kernel stopped for a reason that has no problem of its own: a trap, a failed assertion, a full stack.
    KernelFault {
        reason: String,
    },
    /// The host dereferenced a pointer to device memory.
    DevicePointerOnHost,
    /// The host (first site) touched memory that queued work (second site) uses, without waiting for that work.
    HostRace,
    /// A free of what is already freed.
    DoubleFree,
    /// A free of what is not the start of an allocation, or by the wrong function.
    BadFree,
    /// The source and the destination of a copy overlap.
    OverlappingCopy,
    /// A call failed, and the program did not read the error. `error` is CUDA's name for it.
    IgnoredError {
        error: String,
        reason: Option<String>,
    },
    /// `bytes` add up when findings merge.
    Leak {
        bytes: u64,
    },
}

/// Why an uninitialised value matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Use {
    Branch,
    Address,
    /// The result of arithmetic on it was copied to the host or printed.
    ReachesHost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Between {
    Lanes,
    Warps,
    Blocks,
    /// Kernels or copies in different streams.
    Streams,
    /// The same, on different devices.
    Devices,
}

/// What is missing, as far as the detector can tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Unordered,
    /// An atomic or a fence has a scope that does not hold both threads.
    NarrowScope,
    /// A flag or a lock passes between the threads, but without a fence, a release or an acquire.
    MissingFence,
    /// One side is atomic and the other is not.
    MixedAtomic,
    /// One side is an asynchronous copy, or a product that reads its tiles asynchronously.
    InFlight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MaskFault {
    /// Lanes execute the instruction although the mask leaves them out.
    CallerNotNamed,
    /// The mask names lanes that do not execute the instruction, or do so with another mask.
    NamedLaneAbsent,
    /// A shuffle reads from lanes that take no part.
    SourceAbsent,
}

/// A place in the program, and what it did there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    pub access: Option<Access>,
    pub device: Option<DeviceSite>,
    /// For a site in a kernel, the call that launched it.
    pub host: Option<HostSite>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Access {
    pub kind: AccessKind,
    /// Zero if unknown.
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AccessKind {
    Read,
    Write,
    Atomic,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceSite {
    /// Mangled, as are all names in a finding.
    pub kernel: String,
    /// Innermost first, through inlined and real calls. Empty without line information.
    pub frames: Vec<DeviceFrame>,
    pub ptx_line: u32,
    /// The text of the PTX instruction.
    pub instruction: String,
    pub block: Option<[u32; 3]>,
    pub thread: Option<[u32; 3]>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceFrame {
    pub function: Option<String>,
    pub file: String,
    pub line: u32,
    /// From 1, or 0 if unknown.
    pub column: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct HostSite {
    /// The CUDA function that was called, unless the program's own code made the access.
    pub call: Option<String>,
    /// Innermost first. The command looks up their source lines, so the library needs no reader of debug information.
    pub frames: Vec<HostFrame>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct HostFrame {
    /// The path of the executable or shared library.
    pub module: String,
    /// An address inside the instruction, as the module's own tables count.
    pub address: u64,
}

/// Where an access went.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Memory {
    pub space: Space,
    pub address: u64,
    pub object: Option<Object>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Space {
    Global,
    Managed,
    Pinned,
    Shared,
    Local,
    Constant,
    Parameter,
}

/// An allocation or a variable.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Object {
    /// Of a variable.
    pub name: Option<String>,
    pub bytes: u64,
    /// Of the access from the object's start: negative before it.
    pub offset: i64,
    pub allocated: Option<Site>,
    pub freed: Option<Site>,
}

impl Problem {
    pub fn kind(&self) -> Kind {
        match self {
            Problem::OutOfBounds | Problem::WrongDevice { .. } => Kind::OutOfBounds,
            Problem::UseAfterFree | Problem::ExitedBlock | Problem::OutsideStreamOrder | Problem::DoubleFree => {
                Kind::UseAfterFree
            }
            Problem::Misaligned { .. } => Kind::Misaligned,
            Problem::Uninitialized(_) => Kind::Uninitialized,
            Problem::Race { .. } => Kind::Race,
            Problem::DivergentBarrier | Problem::WrongMask { .. } | Problem::Deadlock => Kind::Barrier,
            Problem::DevicePointerOnHost | Problem::HostRace => Kind::HostAccess,
            Problem::KernelFault { .. }
            | Problem::BadFree
            | Problem::OverlappingCopy
            | Problem::IgnoredError { .. } => Kind::Api,
            Problem::Leak { .. } => Kind::Leak,
        }
    }
}

impl Kind {
    pub const ALL: [Kind; 9] = [
        Kind::OutOfBounds,
        Kind::UseAfterFree,
        Kind::Misaligned,
        Kind::Uninitialized,
        Kind::Race,
        Kind::Barrier,
        Kind::HostAccess,
        Kind::Api,
        Kind::Leak,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Kind::OutOfBounds => "out-of-bounds",
            Kind::UseAfterFree => "use-after-free",
            Kind::Misaligned => "misaligned",
            Kind::Uninitialized => "uninitialized",
            Kind::Race => "race",
            Kind::Barrier => "barrier",
            Kind::HostAccess => "host-access",
            Kind::Api => "api",
            Kind::Leak => "leak",
        }
    }
}

impl FromStr for Kind {
    type Err = String;

    fn from_str(name: &str) -> Result<Kind, String> {
        let kind = Kind::ALL.into_iter().find(|kind| kind.name() == name);
        kind.ok_or_else(|| {
            format!("`{name}` is no kind of finding; the kinds are {}", Kind::ALL.map(Kind::name).join(", "))
        })
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// What the library looks for. Kinds that are not wanted need not be paid for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checks {
    pub kinds: Vec<Kind>,
    /// Whether unordered writes of one same value are a race.
    pub same_value_races: bool,
    /// Whether `volatile` counts as plain in global memory too, unless the read polls.
    pub volatile_races: bool,
}

impl Checks {
    const SAME_VALUE: &str = "same-value";
    const VOLATILE: &str = "volatile";

    pub fn wants(&self, kind: Kind) -> bool {
        self.kinds.contains(&kind)
    }
}

impl Default for Checks {
    fn default() -> Checks {
        Checks { kinds: Kind::ALL.to_vec(), same_value_races: false, volatile_races: false }
    }
}

impl FromStr for Checks {
    type Err = String;

    fn from_str(list: &str) -> Result<Checks, String> {
        let switches = [Checks::SAME_VALUE, Checks::VOLATILE];
        let (set, kinds): (Vec<_>, Vec<_>) = list.split(',').partition(|word| switches.contains(word));
        let [same_value_races, volatile_races] = switches.map(|switch| set.contains(&switch));
        let kinds = kinds.into_iter().map(str::parse).collect::<Result<_, _>>()?;
        Ok(Checks { kinds, same_value_races, volatile_races })
    }
}

impl fmt::Display for Checks {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let same_value = self.same_value_races.then_some(Checks::SAME_VALUE);
        let volatile = self.volatile_races.then_some(Checks::VOLATILE);
        let words: Vec<_> = self.kinds.iter().map(|kind| kind.name()).chain(same_value).chain(volatile).collect();
        formatter.write_str(&words.join(","))
    }
}
