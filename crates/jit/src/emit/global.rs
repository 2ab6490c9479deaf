//! Accesses to global memory. A fast path needs all that it touches to lie in the address space's window; anything else
//! (registered host memory, other spaces behind a generic address, a fault) is the interpreter's.

use std::mem::offset_of;

use softwarp_ir::{Access, Class, Instruction, Order};
use softwarp_memory::DEVICE_BIT;

use super::reach::Reach;
use super::text::{I32, I64, Label, POINTER, Value};
use super::transfer::{Spread, Transfer};
use super::values::Held;
use super::{Emitter, field};
use crate::frame::Frame;
use crate::plan::shape::{Affine, Shape};

/// Lanes further apart than this are treated as unrelated.
const WIDEST_SPAN: i64 = 1 << 30;
const PREFETCH_DISTANCE: i64 = 128;

/// One test for the accesses of one size through an affine address, between two offsets.
#[derive(Clone, Copy)]
pub struct Checked {
    reach: Reach,
    is_valid: Value,
    /// How far into the window the lowest lane is, at the lowest offset.
    place: Value,
}

impl Emitter<'_> {
    /// `rest` is what follows in the block.
    pub(super) fn global_access(
        &mut self,
        instruction: &Instruction,
        access: Access,
        arguments: &[Held],
        rest: &[Instruction],
    ) -> Option<Vec<Held>> {
        let Some(row) = self.row(instruction, &arguments[0], rest) else {
            return self.global_transfer(self.begin(instruction, access, arguments, false), rest);
        };
        let loaded = self.global_transfer(self.begin_row(&row, arguments, false), &[])?;
        self.share_out(&row, loaded, rest)
    }

    fn global_transfer(&mut self, transfer: Transfer, rest: &[Instruction]) -> Option<Vec<Held>> {
        let (address, access) = (&transfer.arguments[0], transfer.access);
        // Other threads are meant to see these, and must see each lane's elements change together.
        let is_simple_poll =
            !transfer.is_store() && address.shape.is_uniform() && access.elements == 1 && cfg!(target_arch = "x86_64");
        if access.order != Order::Weak && !is_simple_poll {
            return None;
        }
        let slow = self.t.label();
        match (&address.shape, address.extra) {
            (Shape::Affine(affine), _)
                if let Some((_, offsets)) = aligned_offsets(affine, &transfer, self.width(), WIDEST_SPAN) =>
            {
                let checked = self.check_affine(&transfer, affine, rest);
                self.t.require(checked.is_valid, slow);
                let place = self.t.with("add", checked.place, (access.offset - checked.reach.low) as u64);
                self.in_window(&transfer, place, &offsets);
            }
            (&Shape::Indexed { signed, scale }, Some(indexes))
                if (1..WIDEST_SPAN).contains(&scale) && scale % transfer.alignment() == 0 =>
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
            _ => {
                let addresses = self.vector(address, Class::B64);
                self.try_regular(&transfer, addresses, 1, &|first, _| {
                    self.t.with("add", first, i64::from(access.offset) as u64)
                });
                // Checking and gathering 64-bit addresses takes much code, and is no faster than the interpreter's loop.
                if !transfer.is_store() && access.elements > 1 && self.has_rows(access) {
                    let addresses = self.t.with("add", addresses, i64::from(access.offset) as u64);
                    let (is_valid, indexes) = self.place_in_window(addresses, transfer.total(), transfer.alignment());
                    self.t.require(self.all_active(is_valid), slow);
                    self.spread(&transfer, &Spread { base: self.pointer(I64.constant(0)), indexes, scale: 1 });
                } else {
                    self.t.jump(slow);
                }
            }
        }
        Some(self.finish(transfer, Some(slow)))
    }

    /// The test that covers this access, and with it those in `rest` that are like it.
    fn check_affine(&mut self, transfer: &Transfer, affine: &Affine, rest: &[Instruction]) -> Checked {
        let (t, access, address) = (self.t, transfer.access, &transfer.arguments[0]);
        // A row is less aligned than other accesses of its size.
        let register =
            transfer.instruction.arguments[0].register().filter(|_| transfer.alignment() == transfer.total());
        let known = register.and_then(|register| self.checked.get(&register));
        if let Some(&known) = known.filter(|known| known.reach.covers(access)) {
            return known;
        }
        let (reach, _) = Reach::of(transfer.instruction, access, if register.is_some() { rest } else { &[] });
        let (lowest, highest) = affine.range();
        let start = t.with("add", address.main, lowest.wrapping_add(reach.low.into()) as u64);
        let span = highest - lowest + i64::from(reach.high - reach.low) + transfer.total();
        let (mut is_valid, place) = self.place_in_window(start, span, transfer.alignment());
        if let (Some(wrap), Some(room)) = (&affine.wrap, address.extra) {
            let (needed, never) = (wrap.thresholds.iter().copied().max().unwrap_or(0), is_valid.ty.constant(0));
            is_valid = t.select(t.compare("uge", room, I32.constant(needed as u64)), is_valid, never);
        }
        let checked = Checked { reach, is_valid, place };
        self.checked.extend(register.map(|register| (register, checked)));
        checked
    }

    fn checked_offsets(&self, transfer: &Transfer, start: Value, offsets: &[i64], otherwise: Label) {
        let span = offsets.iter().max().unwrap_or(&0) + transfer.total();
        let (is_valid, place) = self.place_in_window(start, span, transfer.alignment());
        self.t.require(is_valid, otherwise);
        self.in_window(transfer, place, offsets);
    }

    /// The paths on which lanes are at known offsets from a valid place.
    fn in_window(&self, transfer: &Transfer, place: Value, offsets: &[i64]) {
        if self.width() > 1 && offsets == self.neighbours(transfer) {
            self.try_streaming(transfer, place);
            self.prefetch(transfer, place);
        }
        self.fixed_offsets(transfer, self.pointer(place), offsets);
    }

    /// Adds a path for the store of an output that the runner has found too large for the caches, and counts the bytes by
    /// which it finds that.
    fn try_streaming(&self, transfer: &Transfer, place: Value) {
        let (t, bytes) = (self.t, transfer.total() as u64 * self.width() as u64);
        // Half a cache line will do if the other half is the next gang's.
        let unit = if self.gangs_in_a_row() < self.plan.gangs() as u64 { 32 } else { 64 };
        let is_output = |address| self.outputs.contains(&(self.block, address));
        if !transfer.is_store() || bytes < unit || !transfer.instruction.arguments[0].register().is_some_and(is_output)
        {
            return;
        }
        let cached = t.label();
        t.proceed_if(self.fixed.streams, cached);
        let flaws = t.binary(
            "or",
            t.with("and", t.resize(place, I32, false), unit - 1),
            t.binary("xor", self.mask, self.all_lanes()),
        );
        t.proceed_if(t.is_zero(flaws), cached);
        self.stream(transfer, self.pointer(place));
        t.place(cached);
        let count = field(t, offset_of!(Frame, output_bytes));
        t.store(t.with("add", t.load(I64, count), bytes), count);
    }

    /// Whether `span` bytes at an address are valid and aligned to `alignment`, and how far into the window they are.
    /// Rotating the low bits to the top makes one comparison of both.
    fn place_in_window(&self, address: Value, span: i64, alignment: i64) -> (Value, Value) {
        let t = self.t;
        let like_address = |scalar| if address.ty.lanes.is_some() { self.splat(scalar) } else { scalar };
        let shift = u64::from(alignment.ilog2());
        let place = t.with("and", t.binary("sub", address, like_address(self.fixed.window_start)), !DEVICE_BIT);
        let starts = t.function("usub.sat", &[self.fixed.window_bytes, I64.constant((span - alignment) as u64)]);
        let rotated = t.function("fshr", &[place, place, place.ty.constant(shift)]);
        (t.compare("ult", rotated, like_address(t.with("lshr", starts, shift))), place)
    }

    fn pointer(&self, place: Value) -> Value {
        self.t.index(self.t.cast("inttoptr", self.fixed.window_start, POINTER), place, 1)
    }

    /// The next gangs or blocks mostly go on along the same rows. The processor's own prefetcher loses track when a block
    /// has many rows, or a loop strides over the grid, but it can follow a strip.
    fn prefetch(&self, transfer: &Transfer, place: Value) {
        if self.suspensions.allows_strips() {
            return;
        }
        let bytes = transfer.total() * self.width() as i64;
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
        let (is_valid, place) = self.place_in_window(base, transfer.total(), transfer.alignment());
        t.require(is_valid, slow);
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
    offsets.iter().all(|offset| offset % transfer.alignment() == 0).then_some((lowest, offsets))
}
