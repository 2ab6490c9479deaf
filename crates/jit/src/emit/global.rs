//! Accesses to global memory. A fast path needs all that it touches to lie in the address space's window; anything else
//! (registered host memory, other spaces behind a generic address, a fault) is the interpreter's.

use softwarp_ir::{Access, Class, Instruction, Order};
use softwarp_memory::DEVICE_BIT;

use super::Emitter;
use super::text::{I32, I64, Label, POINTER, Value};
use super::transfer::{Spread, Transfer};
use super::values::Held;
use crate::plan::shape::{Affine, Shape};

/// Lanes further apart than this are treated as unrelated.
const WIDEST_SPAN: i64 = 1 << 30;
const PREFETCH_DISTANCE: i64 = 128;

impl Emitter<'_> {
    pub(super) fn global_access(
        &self,
        instruction: &Instruction,
        access: Access,
        arguments: &[Held],
    ) -> Option<Vec<Held>> {
        let address = &arguments[0];
        let transfer = self.begin(instruction, access, arguments, false);
        // Other threads are meant to see these, and must see each lane's elements change together.
        let is_simple_poll =
            !transfer.is_store() && address.shape.is_uniform() && access.elements == 1 && cfg!(target_arch = "x86_64");
        if access.order != Order::Weak && !is_simple_poll {
            return None;
        }
        let slow = self.t.label();
        match (&address.shape, address.extra) {
            (Shape::Affine(affine), room)
                if let Some((lowest, offsets)) = aligned_offsets(affine, &transfer, self.width(), WIDEST_SPAN) =>
            {
                if let (Some(wrap), Some(room)) = (&affine.wrap, room) {
                    let needed = wrap.thresholds.iter().copied().max().unwrap_or(0);
                    self.t.require(self.t.compare("uge", room, I32.constant(needed as u64)), slow);
                }
                let start = self.t.with("add", address.main, lowest.wrapping_add(access.offset.into()) as u64);
                self.checked_offsets(&transfer, start, &offsets, slow);
            }
            (&Shape::Indexed { signed, scale }, Some(indexes))
                if (1..WIDEST_SPAN).contains(&scale) && scale % transfer.total() == 0 =>
            {
                self.indexed(
                    &transfer,
                    self.t.with("add", address.main, i64::from(access.offset) as u64),
                    indexes,
                    signed,
                    scale,
                    slow,
                );
            }
            // Checking and gathering 64-bit addresses takes much code, and is no faster than the interpreter's loop.
            _ => {
                let addresses = self.vector(address, Class::B64);
                self.try_regular(&transfer, addresses, 1, &|first, _| {
                    self.t.with("add", first, i64::from(access.offset) as u64)
                });
                self.t.jump(slow);
            }
        }
        Some(self.finish(transfer, Some(slow)))
    }

    fn checked_offsets(&self, transfer: &Transfer, start: Value, offsets: &[i64], otherwise: Label) {
        let span = offsets.iter().max().unwrap_or(&0) + transfer.total();
        let place = self.require_in_window(start, span, transfer.total(), otherwise);
        self.prefetch(transfer, place, offsets);
        self.fixed_offsets(transfer, self.pointer(place), offsets);
    }

    /// How far into the window an address is, after making sure that `span` bytes there are valid and aligned to
    /// `alignment`. Rotating the low bits to the top makes one comparison of both.
    fn require_in_window(&self, address: Value, span: i64, alignment: i64, otherwise: Label) -> Value {
        let t = self.t;
        let shift = u64::from(alignment.ilog2());
        let place = t.with("and", t.binary("sub", address, self.fixed.window_start), !DEVICE_BIT);
        let starts = t.function("usub.sat", &[self.fixed.window_bytes, I64.constant((span - alignment) as u64)]);
        let rotated = t.function("fshr", &[place, place, I64.constant(shift)]);
        t.require(t.compare("ult", rotated, t.with("lshr", starts, shift)), otherwise);
        place
    }

    fn pointer(&self, place: Value) -> Value {
        self.t.index(self.t.cast("inttoptr", self.fixed.window_start, POINTER), place, 1)
    }

    /// The next gangs or blocks mostly go on along the same rows. The processor's own prefetcher loses track when a block
    /// has many rows, or a loop strides over the grid.
    fn prefetch(&self, transfer: &Transfer, place: Value, offsets: &[i64]) {
        let bytes = transfer.total() * self.width() as i64;
        if self.width() == 1 || offsets != self.neighbours(transfer) {
            return;
        }

        for line in (0..bytes.min(256)).step_by(64) {
            // For reading, into the second-level cache, of data.
            let arguments = [
                self.t.offset(self.pointer(place), PREFETCH_DISTANCE + line),
                I32.constant(0),
                I32.constant(2),
                I32.constant(1),
            ];
            self.t.intrinsic("prefetch", &[POINTER], None, &arguments);
        }
    }

    fn indexed(&self, transfer: &Transfer, base: Value, indexes: Value, signed: bool, scale: i64, slow: Label) {
        let t = self.t;
        self.try_regular(transfer, indexes, scale, &|first, fails| {
            // An index near the top of its type could wrap between lanes.
            let top = if signed { i32::MAX as u64 } else { u32::MAX.into() };
            t.require(
                t.compare(if signed { "sle" } else { "ule" }, first, I32.constant(top - self.width() as u64)),
                fails,
            );
            t.binary("add", base, t.with("mul", t.resize(first, I64, signed), scale as u64))
        });
        // Indexes below a bound that keeps them in the window, and keeps their product with `factor` a positive `i32`.
        let unit = 1 << scale.trailing_zeros().min(3);
        let factor = scale / unit;
        let place = self.require_in_window(base, transfer.total(), transfer.total(), slow);
        let room = t.with("sub", t.binary("sub", self.fixed.window_bytes, place), transfer.total() as u64);
        let last = t.with("udiv", room, scale as u64);
        let last =
            t.resize(t.function("umin", &[last, I64.constant((i64::from(i32::MAX) / factor) as u64)]), I32, false);
        t.require(self.all_active(t.compare("ule", indexes, self.splat(last))), slow);
        let indexes = t.with("mul", indexes, factor as u64);
        self.spread(transfer, &Spread { base: self.pointer(place), indexes, scale: unit as usize });
    }

    /// Adds paths for lanes that turn out to be neighbours, or to load from one address. `locate` gives lane 0's address
    /// from its index, or leaves for the label.
    fn try_regular(&self, transfer: &Transfer, indexes: Value, scale: i64, locate: &dyn Fn(Value, Label) -> Value) {
        let neighbours = (transfer.total() % scale == 0).then(|| (transfer.total() / scale, self.neighbours(transfer)));
        let same = (!transfer.is_store() && self.plan.is_in_loop(self.block) && indexes.ty.scalar() == I32)
            .then(|| (0, vec![0; self.width()]));
        for (step, offsets) in neighbours.into_iter().chain(same) {
            let irregular = self.t.label();
            let (is_regular, first) = self.has_step(indexes, step);
            self.t.proceed_if(is_regular, irregular);
            self.checked_offsets(transfer, locate(first, irregular), &offsets, irregular);
            self.t.place(irregular);
        }
    }
}

/// The lowest offset, and each lane's distance from it, if those are whole accesses apart and span less than `widest`.
pub(super) fn aligned_offsets(
    affine: &Affine,
    transfer: &Transfer,
    width: usize,
    widest: i64,
) -> Option<(i64, Vec<i64>)> {
    let (lowest, highest) = affine.range();
    highest.checked_sub(lowest).filter(|&span| span < widest - transfer.total())?;
    let offsets: Vec<i64> = (0..width).map(|lane| affine.offset(lane) - lowest).collect();
    offsets.iter().all(|offset| offset % transfer.total() == 0).then_some((lowest, offsets))
}
