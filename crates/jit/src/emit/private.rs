//! Accesses to shared and local memory, which only this host thread can see.

use softwarp_interp::SHARED_GUARD_BYTES;
use softwarp_ir::{Access, AtomicOp, Class, FloatMode, FloatOp, FloatType, Instruction, IntOp, IntType, Op, WARP_SIZE};

use super::global::aligned_offsets;
use super::reach::Reach;
use super::text::{I32, I64, Label, Value};
use super::transfer::{Spread, Transfer};
use super::values::Held;
use super::{Emitter, SHARED, scalar_type};
use crate::plan::shape::Affine;
use crate::plan::suspension::value_bytes;

const ROW_BYTES: usize = 4 * WARP_SIZE;

impl Emitter<'_> {
    pub(super) fn shared_access(
        &mut self,
        instruction: &Instruction,
        access: Access,
        arguments: &[Held],
        rest: &[Instruction],
    ) -> Option<Vec<Held>> {
        let t = self.t;
        let transfer = self.begin(instruction, access, arguments, true);
        if let Some(affine) = arguments[0].shape.affine()
            && let Some((lowest, offsets)) = aligned_offsets(affine, &transfer, self.width(), SHARED_GUARD_BYTES.into())
        {
            let pointer = self.verified_pointer(&transfer, affine, rest);
            if let Some(row) = self.row(instruction, &arguments[0], rest) {
                // The test has covered the later loads too.
                let (whole, start) = (self.begin_row(&row, arguments, true), row.access.offset - access.offset);
                self.fixed_offsets(&whole, t.offset(pointer, lowest + i64::from(start)), &offsets);
                return self.share_out(&row, self.finish(whole, None), rest);
            }
            self.fixed_offsets(&transfer, t.offset(pointer, lowest), &offsets);
            return Some(self.finish(transfer, None));
        }
        let (irregular, slow) = (t.label(), t.label());
        let (are_neighbours, first) = self.has_step(self.vector(&arguments[0], Class::B32), transfer.total());
        let first = t.with("add", first, access.offset as u64);
        t.proceed_if(are_neighbours, irregular);
        t.require(self.fits(first, self.width() as i64 * transfer.total(), access, self.fixed.shared_limit), irregular);
        self.fixed_offsets(&transfer, t.index(SHARED, first, 1), &self.neighbours(&transfer));
        t.place(irregular);
        self.spread(&transfer, &self.checked_shared(self.addresses(&arguments[0], access), access, slow));
        Some(self.finish(transfer, Some(slow)))
    }

    /// One lane after another, with no lock.
    pub(super) fn shared_atomic(
        &self,
        instruction: &Instruction,
        access: Access,
        op: AtomicOp,
        arguments: &[Held],
    ) -> Option<Vec<Held>> {
        let t = self.t;
        let class = access.value_class();
        let int = |op, signed| {
            let types = if class == Class::B64 { [IntType::U64, IntType::S64] } else { [IntType::U32, IntType::S32] };
            vec![Op::Int(op, types[usize::from(signed)])]
        };
        let steps = match op {
            _ if access.elements != 1 || access.bytes < 4 => return None,
            AtomicOp::Add => int(IntOp::Add, false),
            AtomicOp::Min { signed } => int(IntOp::Min, signed),
            AtomicOp::Max { signed } => int(IntOp::Max, signed),
            AtomicOp::And => int(IntOp::And, false),
            AtomicOp::Or => int(IntOp::Or, false),
            AtomicOp::Xor => int(IntOp::Xor, false),
            AtomicOp::FloatAdd(FloatType::F32) => {
                vec![Op::Float(FloatOp::Add, FloatType::F32, FloatMode::PLAIN), Op::CanonicalNan]
            }
            _ => return None,
        };
        let transfer = self.begin(instruction, access, arguments, true);
        let slow = t.label();
        let spread = self.checked_shared(self.addresses(&arguments[0], access), access, slow);
        let olds = self.plane(2, Class::B64);
        self.each_active_lane(&spread, &[self.vector(&arguments[1], class)], |pointer, values, lane| {
            let old = t.load(values[0].ty, pointer);
            let step = |value, &op: &Op| {
                self.operate(op, &[value, values[0]][..op.signature().arguments.len()]).expect("a common operation")
            };
            t.store(steps.iter().fold(old, step), pointer);
            if !instruction.results.is_empty() {
                t.store(old, t.index(olds, lane, value_bytes(class)));
            }
        });
        self.end_path(&transfer, &[t.load(scalar_type(class).times(self.width()), olds)]);
        Some(self.finish(transfer, Some(slow)))
    }

    /// Lanes at one address move whole rows. Otherwise, words are gathered and scattered.
    pub(super) fn local_access(
        &self,
        instruction: &Instruction,
        access: Access,
        arguments: &[Held],
    ) -> Option<Vec<Held>> {
        let t = self.t;
        let is_uniform = arguments[0].shape.is_uniform();
        if !is_uniform && (access.bytes, access.elements) != (4, 1) {
            return None;
        }
        let transfer = self.begin(instruction, access, arguments, true);
        let slow = t.label();
        if !is_uniform {
            let addresses = self.addresses(&arguments[0], access);
            t.require(self.all_active(self.fits(addresses, 4, access, self.fixed.local_limit)), slow);
            let indexes = t.binary("add", t.with("mul", addresses, WARP_SIZE as u64 / 4), self.lane_numbers(I32, 1));
            self.spread(&transfer, &Spread { base: self.gang.local, indexes, scale: 4 });
            return Some(self.finish(transfer, Some(slow)));
        }
        let address = t.with("add", arguments[0].main, access.offset as u64);
        // The frame is there whatever the launch, so a constant address within it needs no check.
        let known = arguments[0].shape.as_constant().map(|base| (base as u32).wrapping_add_signed(access.offset));
        let is_safe = known.is_some_and(|known| {
            known.is_multiple_of(access.total_bytes())
                && known.saturating_add(access.total_bytes()) <= self.plan.kernel.local_bytes
        });
        if !is_safe {
            t.require(self.fits(address, transfer.total(), access, self.fixed.local_limit), slow);
        }
        let mut loaded = Vec::new();
        for index in 0..usize::from(access.elements) {
            let start = t.with("add", address, index as u64 * u64::from(access.bytes));
            let stored = arguments.get(1 + index).map(|value| self.vector(value, access.value_class()));
            loaded.push(self.local_element(start, access.bytes, stored));
        }
        self.end_path(&transfer, &loaded);
        Some(self.finish(transfer, (!is_safe).then_some(slow)))
    }

    /// Loads the element at a local address in every lane, and stores `stored` there in the active ones.
    fn local_element(&self, address: Value, bytes: u8, stored: Option<Value>) -> Value {
        let t = self.t;
        if bytes == 8 {
            let halves = [(0, Op::Low), (4, Op::High)].map(|(offset, half)| {
                self.local_element(
                    t.with("add", address, offset),
                    4,
                    stored.and_then(|stored| self.operate(half, &[stored])),
                )
            });
            return self.operate(Op::Pack, &halves).expect("a common operation");
        }
        let row = t.index(self.gang.local, t.with("lshr", address, 2), ROW_BYTES);
        let words = t.load(I32.times(self.width()), row);
        if bytes == 4 {
            stored.into_iter().for_each(|stored| t.store(self.blend(self.mask, stored, words), row));
            return words;
        }
        let shift = self.splat(t.with("shl", t.with("and", address, 3), 3));
        let field = |words| t.with("and", words, (1 << (8 * bytes)) - 1);
        let old = field(t.binary("lshr", words, shift));
        if let Some(stored) = stored {
            let changed = t.binary("xor", words, t.binary("shl", t.binary("xor", old, field(stored)), shift));
            t.store(self.blend(self.mask, changed, words), row);
        }
        old
    }

    fn addresses(&self, address: &Held, access: Access) -> Value {
        self.t.with("add", self.vector(address, Class::B32), access.offset as u64)
    }

    fn checked_shared(&self, addresses: Value, access: Access, slow: Label) -> Spread {
        self.t.require(
            self.all_active(self.fits(addresses, access.total_bytes().into(), access, self.fixed.shared_limit)),
            slow,
        );
        Spread { base: SHARED, indexes: addresses, scale: 1 }
    }

    /// The host's pointer for the base of an affine shared access, after making sure that its active lanes are valid.
    /// Idle ones then lie within the guard bytes.
    ///
    /// One test covers all the accesses in the rest of the block that have this base and size, by their two extremes.
    fn verified_pointer(&mut self, transfer: &Transfer, affine: &Affine, rest: &[Instruction]) -> Value {
        let (t, access, base) = (self.t, transfer.access, &transfer.arguments[0]);
        let register = transfer.instruction.arguments[0].register();
        let total = access.total_bytes();
        let known = register.and_then(|register| self.verified.get(&register).copied());
        let (lowest_lane, highest_lane) = affine.range();
        // 32-bit addresses wrap. The lowest lane of the lowest access is near shared memory, so it is the one to extend.
        let pointer = |low: i32| {
            let lowest = t.resize(t.with("add", base.main, (i64::from(low) + lowest_lane) as u64), I64, true);
            t.offset(t.index(SHARED, lowest, 1), i64::from(access.offset) - i64::from(low) - lowest_lane)
        };
        if let Some(known) = known.filter(|known| known.covers(access)) {
            return pointer(known.low);
        }

        let (reach @ Reach { low, high, .. }, extremes) = Reach::of(transfer.instruction, access, rest);
        self.verified.extend(register.map(|register| (register, reach)));
        let start = i64::from(low) + lowest_lane;
        let span = i64::from(high) + highest_lane - start + i64::from(total);
        let is_aligned = affine.base.count >= total.ilog2()
            && affine.base.value.wrapping_add_signed(start).is_multiple_of(total.into());
        let is_safe = is_aligned
            && affine.bounds(Class::B32).is_some_and(|bounds| {
                let end = bounds.high + i64::from(high) + i64::from(total);
                bounds.low + i64::from(low) >= 0 && end <= self.plan.kernel.shared_limit(0).into()
            });
        if !is_safe {
            let (slow, fine) = (t.label(), t.label());
            t.branch_likely(
                self.fits(t.with("add", base.main, start as u64), span, access, self.fixed.shared_limit),
                fine,
                slow,
            );
            t.place(slow);
            for instruction in extremes.into_iter().take(if low == high { 1 } else { 2 }) {
                self.call_interpreter(instruction, std::slice::from_ref(base), true, true);
            }
            t.enter(fine);
        }
        pointer(low)
    }

    /// Whether `span` bytes at a 32-bit address lie below `limit`, and are aligned for the access.
    fn fits(&self, address: Value, span: i64, access: Access, limit: Value) -> Value {
        let t = self.t;
        let alignment = access.total_bytes();
        let shift = u64::from(alignment.ilog2());
        let starts =
            t.with("lshr", t.function("usub.sat", &[limit, I32.constant((span - i64::from(alignment)) as u64)]), shift);
        let starts = if address.ty.lanes.is_some() { self.splat(starts) } else { starts };
        t.compare("ult", t.function("fshr", &[address, address, address.ty.constant(shift)]), starts)
    }
}
