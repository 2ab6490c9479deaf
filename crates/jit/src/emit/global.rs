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
            _ => self.anywhere(
                &transfer,
                self.t.with("add", self.vector(address, Class::B64), i64::from(access.offset) as u64),
                slow,
            ),
        }
        Some(self.finish(transfer, Some(slow)))
    }

    fn checked_offsets(&self, transfer: &Transfer, start: Value, offsets: &[i64], otherwise: Label) {
        let span = offsets.iter().max().unwrap_or(&0) + transfer.total();
        let host = self.t.with("and", start, !DEVICE_BIT);
        self.t.require(self.is_in_window(host, span, transfer.total()), otherwise);
        self.fixed_offsets(transfer, self.t.cast("inttoptr", host, POINTER), offsets);
    }

    /// Whether `span` bytes at a host address are valid, and aligned to `alignment`. Rotating the low bits to the top
    /// makes one comparison of both.
    fn is_in_window(&self, host: Value, span: i64, alignment: i64) -> Value {
        let t = self.t;
        let like_host = |scalar| if host.ty.lanes.is_some() { self.splat(scalar) } else { scalar };
        let shift = u64::from(alignment.ilog2());
        let offset = t.binary("sub", host, like_host(self.fixed.window_start));
        let starts = t.function("usub.sat", &[self.fixed.window_bytes, I64.constant((span - alignment) as u64)]);
        t.compare(
            "ult",
            t.function("fshr", &[offset, offset, offset.ty.constant(shift)]),
            like_host(t.with("lshr", starts, shift)),
        )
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
        let host = t.with("and", base, !DEVICE_BIT);
        t.require(self.is_in_window(host, transfer.total(), transfer.total()), slow);
        let end = t.binary("add", self.fixed.window_start, self.fixed.window_bytes);
        let last = t.with("udiv", t.with("sub", t.binary("sub", end, host), transfer.total() as u64), scale as u64);
        let last =
            t.resize(t.function("umin", &[last, I64.constant((i64::from(i32::MAX) / factor) as u64)]), I32, false);
        t.require(self.all_active(t.compare("ule", indexes, self.splat(last))), slow);
        let indexes = t.with("mul", indexes, factor as u64);
        self.spread(transfer, &Spread { base: t.cast("inttoptr", host, POINTER), indexes, scale: unit as usize });
    }

    fn anywhere(&self, transfer: &Transfer, addresses: Value, slow: Label) {
        let t = self.t;
        self.try_regular(transfer, addresses, 1, &|first, _| first);
        let hosts = t.with("and", addresses, !DEVICE_BIT);
        t.require(self.all_active(self.is_in_window(hosts, transfer.total(), transfer.total())), slow);
        self.spread(transfer, &Spread { base: POINTER.constant(0), indexes: hosts, scale: 1 });
    }

    /// Adds paths for lanes that turn out to be neighbours, or to load from one address. `locate` gives lane 0's address
    /// from its index, or leaves for the label.
    fn try_regular(&self, transfer: &Transfer, indexes: Value, scale: i64, locate: &dyn Fn(Value, Label) -> Value) {
        let neighbours = (transfer.total() % scale == 0).then(|| (transfer.total() / scale, self.neighbours(transfer)));
        let same = (!transfer.is_store() && self.plan.is_in_loop(self.block)).then(|| (0, vec![0; self.width()]));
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
