//! Where values live. A slot is a plane: one value for each lane, side by side.
//!
//! A register that carries a value from one block to another keeps its slot while lanes wait, so diverged lanes write
//! it under their mask. The others borrow a slot for a few steps, and idle lanes may be overwritten there.

use rustc_hash::FxHashMap;
use softwarp_ir::analysis::Liveness;
use softwarp_ir::{BlockId, Class, Code, Operand, Operation, Reg, WARP_SIZE};

/// A byte offset into a warp's register file or, if negative, from the end of the launch's constant planes.
pub(crate) type Slot = i32;

/// At the start of every register file, for a step's own use.
pub(crate) const SCRATCH: Slot = 0;

/// A predicate lane is all ones or all zeros, in 32 bits.
pub(crate) const fn plane_bytes(class: Class) -> usize {
    match class {
        Class::Pred | Class::B32 => 4 * WARP_SIZE,
        Class::B64 => 8 * WARP_SIZE,
    }
}

pub(crate) struct Slots {
    /// By register; none for one that never leaves a block.
    pub lasting: Vec<Option<Slot>>,
    pub file_bytes: usize,
    pub constants: Vec<(Operand, Class, Slot)>,
    pub constant_bytes: usize,
    constant_slots: FxHashMap<(Operand, Class), Slot>,
    /// Narrow and wide slots that are free to borrow.
    spare: [Vec<Slot>; 2],
}

impl Slots {
    /// Registers whose ranges of blocks do not overlap share a slot.
    pub fn new(code: &Code) -> Self {
        let liveness = Liveness::new(code);
        let mut spans: Vec<Option<(BlockId, BlockId)>> = vec![None; code.registers.len()];
        let cover = |span: &mut Option<(BlockId, BlockId)>, id: BlockId| {
            *span = Some(span.map_or((id, id), |(first, last)| (first.min(id), last.max(id))));
        };
        for (id, block) in code.block_ids().zip(&code.blocks) {
            // Lanes also wait just after a collective.
            let collective =
                block.instructions.first().filter(|first| matches!(first.operation, Operation::Collective(_)));
            let results = collective.map_or(&[][..], |collective| &collective.results);
            liveness.live_in(id).iter().chain(results).for_each(|register| cover(&mut spans[register.index()], id));
        }
        for (id, block) in code.block_ids().zip(&code.blocks) {
            for register in block.writes() {
                if spans[register.index()].is_some() {
                    cover(&mut spans[register.index()], id);
                }
            }
        }

        let mut slots = Slots {
            lasting: vec![None; spans.len()],
            file_bytes: plane_bytes(Class::B64),
            constants: Vec::new(),
            constant_bytes: 0,
            constant_slots: FxHashMap::default(),
            spare: Default::default(),
        };
        // A slot is free again from the block after its last.
        let events = (0..).map(Reg).zip(spans).filter_map(|(register, span)| {
            span.map(|(first, last)| [(first.0, true, register), (last.0 + 1, false, register)])
        });
        let mut events: Vec<_> = events.flatten().collect();
        events.sort_unstable();
        for (_, starts, register) in events {
            let class = code.class(register);
            match slots.lasting[register.index()] {
                Some(slot) if !starts => slots.give_back(slot, class),
                _ => slots.lasting[register.index()] = Some(slots.borrow(class)),
            }
        }
        slots.spare = Default::default();
        slots
    }

    pub fn borrow(&mut self, class: Class) -> Slot {
        self.spare[usize::from(class == Class::B64)].pop().unwrap_or_else(|| {
            self.file_bytes += plane_bytes(class);
            (self.file_bytes - plane_bytes(class)) as Slot
        })
    }

    pub fn give_back(&mut self, slot: Slot, class: Class) {
        self.spare[usize::from(class == Class::B64)].push(slot);
    }

    /// The plane that holds an immediate or a bank value in every lane.
    pub fn constant(&mut self, operand: Operand, class: Class) -> Slot {
        *self.constant_slots.entry((operand, class)).or_insert_with(|| {
            self.constant_bytes += plane_bytes(class);
            let slot = -(self.constant_bytes as Slot);
            self.constants.push((operand, class, slot));
            slot
        })
    }
}
