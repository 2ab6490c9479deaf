//! Memory, without races. The input is only read. In a region each thread has slots of its own, and reads others' only
//! between two barriers where nobody writes. Each tally takes one kind of atomic operation, in any order.

use super::frame::{Definitions, INPUT_START};
use super::near_wrap;
use super::values::{AFFINE, LONGS, VARYING};
use super::writer::Type::{Flag, Float, Long, Word};
use super::writer::{Context, Writer};
use crate::case::INPUT_BYTES;
use crate::tree::Nest;

const TALLIES: [&str; 8] = ["add.u32", "min.s32", "max.u32", "or.b32", "xor.b32", "inc.u32", "add.f32", "add.u64"];
/// Each kind has eight counters, in as many bytes as the largest needs.
const TALLY_ROW: u32 = 64;
pub const TALLY_BYTES: u32 = TALLY_ROW * TALLIES.len() as u32;

/// Rows of slots; each thread has one slot in each row.
pub struct Region {
    number: usize,
    space: &'static str,
    dynamic: bool,
    slot: u32,
    rows: u32,
    /// Bytes from one row to the next, and from one position in a row to the next.
    row_step: u32,
    position_step: u32,
    /// Whether a thread's position is its number.
    in_order: bool,
}

impl Region {
    fn bytes(&self, threads: u32) -> u32 {
        (self.rows - 1) * self.row_step + (threads - 1) * self.position_step + self.slot
    }

    /// The register with the address of the thread's first slot. Mentioning it has the slots filled.
    fn own(&self) -> String {
        format!("%own{}", self.number)
    }
}

impl Writer<'_> {
    pub fn add_regions(&mut self, definitions: &mut Definitions, count: u32) {
        let (plan, random) = (self.plan, self.random);
        if self.function.is_none() {
            let spare = plan.reserve_output(4 * plan.threads() * plan.grid.count() as u32);
            let start = self.op(Long, "add.s64", &[&"%output", &spare]);
            let own = self.op(Long, "mad.wide.u32", &[&"%global", &4, &start]);
            self.define(definitions, Long, "%pointer", &self.op(Long, "cvta.global.u64", &[&own]));
        }
        for number in 0..count as usize {
            let space =
                if self.function.is_some() { "local" } else { random.word("global global shared shared local") };
            let (slot, rows) = (random.pick(&[1, 2, 4, 4, 4, 4, 8, 16]), random.pick(&[1, 2, 2, 4]));
            let rows = if slot == 16 { rows.min(2) } else { rows };
            let (row_step, position_step) = match space {
                "local" => (slot, 0),
                _ if random.percent(25) => (slot, slot * rows),
                _ => (slot * (plan.threads() + random.below(2)), slot),
            };
            let dynamic = space == "shared" && plan.dynamic_shared.get() == 0 && random.percent(30);
            let region =
                Region { number, space, dynamic, slot, rows, row_step, position_step, in_order: random.percent(70) };
            self.define_region(definitions, &region);
            self.regions.push(region);
        }
    }

    fn define_region(&self, definitions: &mut Definitions, region: &Region) {
        let (plan, bytes) = (self.plan, region.bytes(self.plan.threads()).next_multiple_of(16));
        let start = match region.space {
            "global" => {
                let first =
                    self.op(Long, "add.s64", &[&"%output", &plan.reserve_output(bytes * plan.grid.count() as u32)]);
                self.op(Long, "mad.wide.u32", &[&"%block", &bytes, &first])
            }
            _ if region.dynamic => {
                plan.dynamic_shared.set(bytes);
                self.op(Word, "mov.u32", &[&"dynamic"])
            }
            "shared" => self.op(Word, "mov.u32", &[&format!("region{}", region.number)]),
            _ => self.op(Long, "mov.u64", &[&format!("region{}", region.number)]),
        };
        let of = if region.space == "shared" { Word } else { Long };
        let start_name = format!("%start{}", region.number);
        self.define(definitions, of, &start_name, &start);

        let position = match region.in_order {
            true => "%thread".into(),
            false if self.random.percent(50) => self.op(Word, "sub.s32", &[&(plan.threads() - 1), &"%thread"]),
            false => {
                let plane =
                    self.op(Word, "mad.lo.s32", &[&self.special("%tid.x"), &plan.block.y, &self.special("%tid.y")]);
                self.op(Word, "mad.lo.s32", &[&plane, &plan.block.z, &self.special("%tid.z")])
            }
        };
        let own = region.own();
        emit!(
            self,
            "mov.{} {own}, {};",
            of.name(),
            self.step(region.space, &start_name, &position, region.position_step)
        );
        if region.space != "global" {
            let piece = region.slot.min(4);
            for offset in (0..region.rows)
                .flat_map(|row| (0..region.slot / piece).map(move |part| row * region.row_step + part * piece))
            {
                let value = self.op(Word, "add.s32", &[&"%thread", &offset]);
                emit!(self, "st.{}.u{} [{own}+{offset}], {value};", region.space, 8 * piece);
            }
        }
        self.define_by_pending(definitions, of, &own);
    }

    pub fn declare_regions(&self) {
        for region in self.regions.iter().filter(|region| region.space != "global" && !region.dynamic) {
            emit!(
                self,
                ".{} .align 16 .b8 region{}[{}];",
                region.space,
                region.number,
                region.bytes(self.plan.threads())
            );
        }
    }

    /// The output already shows what is in a global region.
    pub fn absorb_region(&self, region: &Region) {
        for row in (0..region.rows).filter(|_| region.space != "global") {
            let opcode = format!("ld.{}.u{}", region.space, 8 * region.slot.min(4));
            self.absorb(Word, &self.op(Word, &opcode, &[&format!("[{}+{}]", region.own(), row * region.row_step)]));
        }
    }

    /// `address + index * bytes` for an index that is not negative, in one of the ways that compilers write it.
    fn step(&self, space: &str, address: &str, index: &str, bytes: u32) -> String {
        if space == "shared" {
            return self.op(Word, "mad.lo.s32", &[&index, &bytes, &address]);
        }
        self.op(Long, "add.s64", &[&address, &self.widen(index, self.random.word("u s"), bytes)])
    }

    fn widen(&self, index: &str, sign: &str, bytes: u32) -> String {
        if !bytes.is_power_of_two() || self.random.percent(60) {
            return self.op(Long, &format!("mul.wide.{sign}32"), &[&index, &bytes]);
        }
        self.op(Long, "shl.b64", &[&self.op(Long, &format!("cvt.{sign}64.{sign}32"), &[&index]), &bytes.ilog2()])
    }

    fn generic(&self, space: &str, address: &str) -> String {
        let wide = if space == "shared" { self.op(Long, "cvt.u64.u32", &[&address]) } else { address.into() };
        self.op(Long, &format!("cvta.{space}.u64"), &[&wide])
    }

    /// Loads or stores some aligned part of the `room` bytes at `address`.
    fn access(&self, context: &Context, store: bool, space: &str, address: &str, room: u32, guard: &str) {
        let random = self.random;
        let bytes = if random.percent(70) { room } else { 1 << random.between(0, room.ilog2()) };
        let count = random.pick(&[1, 1, 2, 4]).clamp(bytes.div_ceil(8), bytes);
        let (bits, offset) = (8 * bytes / count, bytes * random.below(room / bytes));
        let (space, address) = match space {
            "" => (String::new(), address.into()),
            "global" | "shared" | "local" if random.percent(20) => (String::new(), self.generic(space, address)),
            "global" | "shared" if random.percent(8) => (format!(".volatile.{space}"), address.into()),
            _ => (format!(".{space}"), address.into()),
        };
        let (vector, of) =
            (if count > 1 { format!(".v{count}") } else { String::new() }, if bits == 64 { Long } else { Word });
        let list = |registers: &[String]| {
            if count > 1 { format!("{{{}}}", registers.join(", ")) } else { registers[0].clone() }
        };
        if store {
            let value = |_| match random.below(4) {
                _ if of == Long => self.long(context, 0),
                0 => self.affine(context, 1),
                _ => self.varying(context, 0),
            };
            let values: Vec<_> = (0..count).map(value).collect();
            return emit!(self, "{guard}st{space}{vector}.u{bits} [{address}+{offset}], {};", list(&values));
        }
        let result = |_| match guard {
            "" => self.temporary(of),
            _ => self.op(of, &format!("mov.{}", of.name()), &[&9]),
        };
        let results: Vec<_> = (0..count).map(result).collect();
        emit!(self, "{guard}ld{space}{vector}.{}{bits} {}, [{address}+{offset}];", random.word("u s"), list(&results));
        results.iter().for_each(|result| self.absorb(of, result));
        if random.percent(50) {
            let variables = if of == Long { LONGS } else { random.pick(&[VARYING, VARYING, AFFINE]) };
            emit!(self, "mov.{} {}, {};", of.name(), random.pick(variables), results[0]);
        }
    }

    /// Below 4096, and mostly regular across a warp.
    fn small_index(&self, context: &Context) -> String {
        let random = self.random;
        let start = || self.op(Word, "and.b32", &[&self.uniform(context, 0), &255]);
        match random.below(8) {
            0 => start(),
            1 | 2 => self.op(Word, "mad.lo.s32", &[&self.index(), &random.word("1 1 1 2 3"), &start()]),
            3 => self.op(
                Word,
                "mad.lo.s32",
                &[&self.special("%tid.y"), &random.word("1 16 17 64"), &self.special("%tid.x")],
            ),
            4 => self.op(Word, "sub.s32", &[&1024, &self.index()]),
            5 => self.op(Word, "and.b32", &[&self.varying(context, 0), &4095]),
            _ => self.op(Word, "and.b32", &[&self.affine(context, 2), &random.word("15 63 4095 4095")]),
        }
    }

    pub fn load_input(&self, context: &Context) {
        let random = self.random;
        let room = random.pick(&[1, 2, 4, 4, 4, 4, 8, 16]);
        let sign = random.word("u s");
        let (offset, needs_check) = match random.below(10) {
            0 => {
                let index = self.op(Word, "and.b32", &[&self.small_index(context), &15]);
                let address = self.step("const", &self.op(Long, "mov.u64", &[&"numbers"]), &index, 4);
                return self.access(context, false, "const", &address, 4, "");
            }
            // Some lanes are below zero.
            1 => (
                self.widen(&self.op(Word, "sub.s32", &[&self.small_index(context), &random.below(70)]), "s", room),
                false,
            ),
            // The index wraps between two lanes, and those on one side of it are 2^32 elements away.
            2 | 3 => {
                let start =
                    if random.percent(50) { "%word2".into() } else { self.op(Word, "mov.u32", &[&near_wrap(random)]) };
                let index = self.op(Word, "add.s32", &[&self.index(), &start]);
                let origin = self.op(Word, "add.s32", &[&start, &random.below(80)]);
                (self.op(Long, "sub.s64", &[&self.widen(&index, sign, room), &self.widen(&origin, sign, room)]), true)
            }
            4 => (self.widen(&self.affine(context, 2), sign, room), true),
            _ => (self.widen(&self.small_index(context), sign, room), false),
        };
        let address = self.op(Long, "add.s64", &[&"%input", &offset]);
        let space = random.word("global global global.nc");
        if !needs_check {
            return self.access(context, false, space, &address, room, &self.guard(context, 15));
        }
        let from_start = self.op(Long, "add.s64", &[&offset, &INPUT_START]);
        let inside = self.op(Flag, "setp.lt.u64", &[&from_start, &INPUT_BYTES]);
        self.access(context, false, space, &address, room, &format!("@{inside} "));
    }

    /// The address of some row's slot, given the first row's.
    fn in_some_row(&self, context: &Context, region: &Region, address: &str) -> String {
        let row = match self.random.below(4) {
            _ if region.rows == 1 => return address.into(),
            0 => self.varying(context, 0),
            1 => self.uniform(context, 0),
            _ => self.op(Word, "mov.u32", &[&self.random.below(4)]),
        };
        self.step(region.space, address, &self.op(Word, "and.b32", &[&row, &(region.rows - 1)]), region.row_step)
    }

    fn is_frozen(context: &Context, region: &Region) -> bool {
        context.frozen.iter().any(|frozen| frozen.0 == region.number)
    }

    pub fn access_own(&self, context: &Context) {
        let random = self.random;
        let region = &self.regions[random.below(self.regions.len() as u32) as usize];
        let address = self.in_some_row(context, region, &region.own());
        let may_write = !Self::is_frozen(context, region);
        if may_write && self.plan.atomics && region.space != "local" && region.slot >= 4 && random.percent(25) {
            let operation = random.word("add.u32 exch.b32 max.s32 and.b32 dec.u32 cas.b32");
            let replacement = if operation == "cas.b32" { ", 5" } else { "" };
            let operands = format!("[{address}], {}{replacement}", self.varying(context, 0));
            return self.absorb(Word, &self.op(Word, &format!("atom.{}.{operation}", region.space), &[&operands]));
        }
        self.access(
            context,
            may_write && random.percent(60),
            region.space,
            &address,
            region.slot,
            &self.guard(context, 15),
        );
    }

    /// A generic address of a word that this thread may write. Its state space may differ from lane to lane.
    pub fn writable_pointer(&self, context: &Context) -> String {
        let regions: Vec<_> =
            self.regions.iter().filter(|region| region.slot >= 4 && !Self::is_frozen(context, region)).collect();
        let one = || match regions.get(self.random.below(regions.len() as u32 + 1) as usize) {
            Some(region) => self.generic(region.space, &self.in_some_row(context, region, &region.own())),
            None => "%pointer".into(),
        };
        match self.random.below(3) {
            0 => one(),
            1 => self.op(Long, "selp.b64", &[&one(), &one(), &self.uniform_condition(context)]),
            _ => self.op(Long, "selp.b64", &[&one(), &one(), &self.condition(context)]),
        }
    }

    pub fn access_by_pointer(&self, context: &Context) {
        self.access(context, self.random.percent(50), "", &self.writable_pointer(context), 4, "");
    }

    /// The regions in which threads could start to read each other's slots.
    pub fn shareable(&self, context: &Context, within_warp: bool) -> Vec<usize> {
        let fits = |region: &&Region| {
            region.space != "local" && !Self::is_frozen(context, region) && (region.in_order || !within_warp)
        };
        self.regions.iter().filter(fits).map(|region| region.number).collect()
    }

    pub fn block_exchange(&self, context: &Context, nest: &mut Nest) {
        self.exchange(context, nest, false, "bar.sync 0;");
    }

    pub fn warp_exchange(&self, context: &Context, nest: &mut Nest) {
        self.exchange(context, nest, true, "bar.warp.sync 0xffffffff;");
    }

    fn exchange(&self, context: &Context, nest: &mut Nest, within_warp: bool, barrier: &str) {
        let region = &self.regions[self.random.pick(&self.shareable(context, within_warp))];
        self.access(context, true, region.space, &self.in_some_row(context, region, &region.own()), region.slot, "");
        self.line(barrier);
        let mut inside = context.sealed();
        inside.frozen.push((region.number, within_warp));
        self.add_body(nest, &inside);
        self.line(barrier);
    }

    pub fn load_foreign(&self, context: &Context) {
        let (random, threads) = (self.random, self.plan.threads());
        let (number, within_warp) = random.pick(&context.frozen);
        let region = &self.regions[number];
        let position = match random.below(5) {
            0 | 1 if within_warp => self.op(Word, "xor.b32", &[&"%thread", &random.between(1, 31)]),
            _ if within_warp => self.op(Word, "bfi.b32", &[&self.varying(context, 0), &"%thread", &0, &5]),
            0 | 1 => self.op(Word, "add.s32", &[&self.index(), &random.word("1 -1 2 16 -16 32 -33")]),
            2 => self.affine(context, 2),
            _ => self.op(Word, "rem.u32", &[&self.small_index(context), &threads]),
        };
        let guard = format!("@{} ", self.op(Flag, "setp.lt.u32", &[&position, &threads]));
        let address = self.step(region.space, &format!("%start{number}"), &position, region.position_step);
        self.access(context, false, region.space, &self.in_some_row(context, region, &address), region.slot, &guard);
    }

    pub fn tally(&self, context: &Context) {
        let random = self.random;
        let kind = random.below(TALLIES.len() as u32);
        let operation = TALLIES[kind as usize];
        let (of, value) = match operation {
            "add.u64" => (Long, self.long(context, 0)),
            "inc.u32" => (Word, "1000".into()),
            // Sums of small whole numbers are exact.
            "add.f32" => (
                Float,
                self.op(Float, "cvt.rn.f32.u32", &[&self.op(Word, "and.b32", &[&self.varying(context, 0), &3])]),
            ),
            _ if random.percent(30) => (Word, self.uniform(context, 0)),
            _ => (Word, self.varying(context, 0)),
        };
        let (space, start) = match context.tallying && random.percent(85) {
            true => ("shared", self.op(Word, "mov.u32", &[&"shared_tallies"])),
            false => ("global", "%tallies".into()),
        };
        let index = self.op(Word, "and.b32", &[&self.small_index(context), &7]);
        let address = self.step(space, &start, &index, if of == Long { 8 } else { 4 });
        let (space, address) = if random.percent(20) {
            (String::new(), self.generic(space, &address))
        } else {
            (format!(".{space}"), address)
        };
        let (guard, place) = (self.guard(context, 20), format!("[{address}+{}]", kind * TALLY_ROW));
        match random.percent(50) {
            true => emit!(self, "{guard}red{space}.{operation} {place}, {value};"),
            false => emit!(self, "{guard}atom{space}.{operation} {}, {place}, {value};", self.temporary(of)),
        }
    }

    /// Every thread clears all the counters, since any of the others may have exited.
    pub fn shared_tally(&self, context: &Context, nest: &mut Nest) {
        let each_counter = |action: &dyn Fn(&str)| {
            let (top, offset) = (self.label(), self.op(Word, "mov.u32", &[&0]));
            emit!(self, "{top}:");
            action(&self.op(Word, "add.s32", &[&self.op(Word, "mov.u32", &[&"shared_tallies"]), &offset]));
            emit!(self, "add.s32 {offset}, {offset}, 4;");
            emit!(self, "@{} bra {top};", self.op(Flag, "setp.lt.u32", &[&offset, &TALLY_BYTES]));
            self.line("bar.sync 0;");
        };
        each_counter(&|address| emit!(self, "st.volatile.shared.u32 [{address}], 0;"));
        self.add_body(nest, &Context { tallying: true, ..context.sealed() });
        self.line("bar.sync 0;");
        each_counter(&|address| self.absorb(Word, &self.op(Word, "ld.shared.u32", &[&format!("[{address}]")])));
    }

    /// Lanes for which a condition holds use an address that is far outside their memory, or misaligned.
    pub fn stray(&self, context: &Context) {
        let random = self.random;
        self.plan.stray.set(false);
        let condition = self.condition(context);
        let (space, address) = match random.below(3) {
            0 => {
                let error = self.op(Word, "selp.b32", &[&random.word("2 0x100000 0x40000000"), &0, &condition]);
                ("shared", self.op(Word, "add.s32", &[&self.op(Word, "mov.u32", &[&"shared_tallies"]), &error]))
            }
            _ => {
                let error = self.op(Long, "selp.b64", &[&random.word("2 0x100000000 -0x100000000"), &0, &condition]);
                ("global", self.step("global", &self.op(Long, "add.s64", &[&"%input", &error]), &self.index(), 4))
            }
        };
        // Its value does not count, but a volatile load must be made all the same.
        self.op(Word, &format!("ld.volatile.{space}.u32"), &[&format!("[{address}]")]);
    }
}
