//! A kernel that is ready to run.

use crate::source::SourceMap;
use crate::{BlockId, Code, Origin, Place, SourceFrame, Terminator, Trap, VariableId, bank, window};

#[derive(Debug)]
pub struct Kernel {
    pub name: String,
    pub code: Code,
    pub entry: BlockId,
    pub parameters: Vec<Parameter>,
    pub parameter_bytes: u32,
    pub static_shared_bytes: u32,
    /// The static ones, by rising address.
    pub shared_variables: Vec<SharedVariable>,
    /// The shared address of dynamic shared memory.
    pub dynamic_shared_start: u32,
    /// Local memory for one thread, if no function is entered twice.
    pub local_bytes: u32,
    /// Recursion or `alloca` makes the need for local memory unknown.
    pub grows_stack: bool,
    /// From `__launch_bounds__`.
    pub max_threads: Option<u32>,
    pub required_block: Option<Dim3>,
    /// About how many 32-bit registers a thread would take on the card.
    pub register_estimate: u32,
    /// Some loop may wait for another thread or for the host.
    pub polls: bool,
    /// It has a [`Collective::Wavefront`](crate::Collective::Wavefront).
    pub has_wavefronts: bool,
    /// It calls the device runtime, and so may launch kernels.
    pub calls_runtime: bool,
    /// The `.target` of the kernel's module as a number: 90 for `sm_90a`.
    pub target: u32,
    pub cluster: crate::ClusterNeeds,
    /// Only in [`Layout::Debug`].
    pub symbols: Option<crate::Symbols>,
    pub(crate) variables: Vec<VariableId>,
    pub(crate) sources: SourceMap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub offset: u32,
    pub bytes: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SharedVariable {
    /// Mangled.
    pub name: String,
    pub address: u32,
    pub bytes: u32,
}

/// How shared and local variables are placed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// Side by side, as on a card.
    #[default]
    Tight,
    /// With gaps between them, of which [`Service::MarkLocal`](crate::Service) tells for local memory.
    Guarded,
    /// Guarded, and with [`Note`](crate::Note)s.
    Debug,
}

/// Something that a kernel contains and softwarp cannot run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Missing {
    pub what: String,
    pub origin: Origin,
    /// It is the architecture of the build that lacks it, and not softwarp.
    pub is_beyond_target: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dim3 {
    pub x: u32,
    pub y: u32,
    pub z: u32,
}

impl Kernel {
    /// The constant bank of a launch. `addresses` has the address of each of the program's variables.
    pub fn bank(&self, parameters: &[u8], grid: Dim3, block: Dim3, dynamic_shared: u32, addresses: &[u64]) -> Vec<u8> {
        let mut bytes = vec![0; bank::variable(self.parameter_bytes, self.variables.len() + 1) as usize];
        let mut put = |offset: u32, value: &[u8]| bytes[offset as usize..][..value.len()].copy_from_slice(value);
        for axis in 0..3 {
            put(bank::BLOCK_DIM + 4 * u32::from(axis), &block.along(axis).to_le_bytes());
            put(bank::CLUSTER_DIM + 4 * u32::from(axis), &1u32.to_le_bytes());
            put(bank::GRID_DIM + 4 * u32::from(axis), &grid.along(axis).to_le_bytes());
        }
        put(bank::DYNAMIC_SHARED_BYTES, &dynamic_shared.to_le_bytes());
        put(bank::PARAMETERS, &parameters[..parameters.len().min(self.parameter_bytes as usize)]);
        for (index, variable) in self.variables.iter().enumerate() {
            put(bank::variable(self.parameter_bytes, index), &addresses[variable.0 as usize].to_le_bytes());
        }
        bytes
    }

    /// The end of the shared addresses that a block may touch. The card hands shared memory out in 128-byte units.
    pub fn shared_limit(&self, dynamic_shared: u32) -> u32 {
        let start = self.dynamic_shared_start.max(window::RESERVED_SHARED_BYTES);
        (start + dynamic_shared).next_multiple_of(128)
    }

    /// The end of the local addresses that a thread may touch, under the program's stack size limit.
    ///
    /// Our frames hold every live virtual register, and are larger than the card's: a recursion that fits there must
    /// fit here.
    pub fn local_limit(&self, stack_limit: u32) -> u32 {
        let growth = if self.grows_stack { stack_limit.min(512 << 10) * 8 + (16 << 10) } else { 0 };
        (self.local_bytes + growth).next_multiple_of(16)
    }

    pub fn missing(&self) -> Vec<Missing> {
        let missing = self.code.blocks.iter().filter_map(|block| match &block.terminator {
            Terminator::Trap(trap @ (Trap::Unsupported(what) | Trap::BeyondTarget(what))) => {
                let is_beyond_target = matches!(trap, Trap::BeyondTarget(_));
                Some(Missing { what: what.clone(), origin: block.origin, is_beyond_target })
            }
            _ => None,
        });
        missing.collect()
    }

    pub fn place(&self, origin: Origin) -> Place {
        self.sources.place(origin)
    }

    /// Whether two origins are one PTX instruction, of which inlining has made copies.
    pub fn is_same_instruction(&self, a: Origin, b: Origin) -> bool {
        self.sources.instruction(a) == self.sources.instruction(b)
    }

    /// The text of an instruction's module, and its line there. Like [`Kernel::source`], quicker than a whole [`Place`].
    pub fn ptx(&self, origin: Origin) -> (&str, u32) {
        self.sources.ptx(origin)
    }

    /// [`Place::source`].
    pub fn source(&self, origin: Origin) -> Option<(&str, u32)> {
        self.sources.source(origin)
    }

    /// The source positions of an instruction and of the inlined calls that lead to it, innermost first.
    pub fn frames(&self, origin: Origin) -> Vec<SourceFrame> {
        self.sources.frames(origin)
    }
}

impl Dim3 {
    pub const fn new(x: u32, y: u32, z: u32) -> Self {
        Dim3 { x, y, z }
    }

    pub fn count(self) -> u64 {
        (u64::from(self.x) * u64::from(self.y)).saturating_mul(u64::from(self.z))
    }

    /// The extent along the axis 0, 1 or 2.
    pub fn along(self, axis: u8) -> u32 {
        [self.x, self.y, self.z][usize::from(axis)]
    }

    /// The position of the `index`th member, x fastest.
    #[inline]
    pub fn position(self, index: u64) -> Dim3 {
        if index < u64::from(self.x) {
            return Dim3::new(index as u32, 0, 0);
        }
        let row = index / u64::from(self.x);
        let y = u64::from(self.y);
        Dim3::new((index % u64::from(self.x)) as u32, (row % y) as u32, (row / y) as u32)
    }
}

impl std::fmt::Display for Dim3 {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "({},{},{})", self.x, self.y, self.z)
    }
}
