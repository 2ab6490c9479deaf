//! Plans for several devices, whose arrays are cut into one part for each.
//!
//! The parts lie as they do on cards, since programs run kernels on them. A transform gathers them on the host and
//! scatters its result, and waits for all the devices before and after.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use softwarp_fft::{AXES, Kind, Layout};
use softwarp_routine::{Routine, Run};

use super::{FORWARD, INVERSE, PLANS, Plan, Type};
use crate::boundary::{Host, function, on_host};
use crate::crew::spread;
use crate::gpu::{GPU, Rows};
use crate::status::{Failure, Result, lacking, require};

const MOST_DEVICES: usize = 64;

// The values of `cufftXtSubFormat`.
const INPUT: c_int = 0;
const OUTPUT: c_int = 1;
const IN_PLACE: c_int = 2;
const SHUFFLED: c_int = 3;

/// What programs have been given, by the address of the first member.
static DESCRIPTORS: Mutex<BTreeMap<usize, Box<(Descriptor, Parts)>>> = Mutex::new(BTreeMap::new());

/// A `cudaLibXtDesc`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Descriptor {
    version: c_int,
    parts: usize,
    library: c_int,
    format: c_int,
    private: usize,
}

/// A `cudaXtDesc`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Parts {
    version: c_int,
    count: c_int,
    devices: [c_int; MOST_DEVICES],
    addresses: [u64; MOST_DEVICES],
    bytes: [u64; MOST_DEVICES],
    private: usize,
}

/// A plan with its devices.
struct Team {
    plan: Arc<Plan>,
    devices: Vec<c_int>,
}

/// How an array is shared: each of its `rows` is `pieces` pieces of so many bytes, and a device has some of every row.
#[derive(Clone, Copy)]
struct Cut {
    rows: u64,
    pieces: u64,
    piece_bytes: u64,
}

macro_rules! executions {
    ($($name:ident($($direction:ident)?) = $expected:expr, $sign:expr;)*) => {$(api! {
        Fft;

        fn $name(handle: c_int, input: Host<Descriptor>, output: Host<Descriptor> $(, $direction: c_int)?) {
            Team::of(handle)?.execute($expected, input, output, $sign)
        }
    })*};
}

executions! {
    cufftXtExecDescriptor(direction) = None, direction;
    cufftXtExecDescriptorC2C(direction) = Some((Kind::Complex, false)), direction;
    cufftXtExecDescriptorZ2Z(direction) = Some((Kind::Complex, true)), direction;
    cufftXtExecDescriptorR2C() = Some((Kind::FromReal, false)), FORWARD;
    cufftXtExecDescriptorD2Z() = Some((Kind::FromReal, true)), FORWARD;
    cufftXtExecDescriptorC2R() = Some((Kind::ToReal, false)), INVERSE;
    cufftXtExecDescriptorZ2D() = Some((Kind::ToReal, true)), INVERSE;
}

api! {
    Fft;

    /// A device may be named more than once.
    fn cufftXtSetGPUs(handle: c_int, count: c_int, devices: Host<c_int>) {
        PLANS.with(handle as usize, |handle| {
            handle.plan.is_none().then_some(()).ok_or(Failure::Handle)?;
            require((2..=MOST_DEVICES).contains(&(count as usize)))?;
            // SAFETY: the array has so many.
            let devices = unsafe { devices.list(count as usize) }?;
            devices.iter().all(|&device| GPU.has_device(device)).then(|| handle.devices = devices).ok_or(Failure::Device)
        })
    }

    fn cufftXtSetWorkArea(handle: c_int, _addresses: u64) {
        PLANS.get(handle as usize).map(drop)
    }

    fn cufftXtMalloc(handle: c_int, descriptor: Host<usize>, format: c_int) {
        descriptor.check()?;
        let parts = Team::of(handle)?.allocate(format)?;
        let mut both = Box::new((Descriptor { version: 0, parts: 0, library: 0, format, private: 0 }, parts));
        both.0.parts = (&raw mut both.1) as usize;
        let address = (&raw mut both.0) as usize;
        DESCRIPTORS.lock().insert(address, both);
        descriptor.set(address)
    }

    fn cufftXtFree(descriptor: usize) {
        let both = DESCRIPTORS.lock().remove(&descriptor).ok_or(Failure::Value)?;
        both.1.free()
    }

    fn cufftXtMemcpy(handle: c_int, to: u64, from: u64, kind: c_int) {
        let team = Team::of(handle)?;
        // SAFETY: the kind says which of the two are descriptors.
        let [target, source] = [to, from].map(|address| unsafe { Host::<Descriptor>::at(address as usize) });
        match kind {
            0 => on_host(from).and_then(|()| team.transfer(target.get()?, from, true)),
            1 => on_host(to).and_then(|()| team.transfer(source.get()?, to, false)),
            2 => {
                let (target, source) = (target.get()?, source.get()?);
                require(team.cut(target.format)?.bytes() == team.cut(source.format)?.bytes())?;
                let mut whole = team.room(source.format)?;
                team.transfer(source, whole.as_mut_ptr() as u64, false)?;
                team.transfer(target, whole.as_ptr() as u64, true)
            }
            _ => Err(Failure::Value),
        }
    }
}

/// Refuses what cards cannot share out.
pub(super) fn check_plan(plan: &Plan) -> Result {
    if plan.layouts.is_some() {
        return Err(lacking("cuFFT with strides on several GPUs"));
    }
    let is_possible = match plan.transform.sizes() {
        [batch, ..] if batch > 1 => true,
        [_, 1, 1, length] => length >= 64 && length.is_power_of_two() && plan.transform.kind() == Kind::Complex,
        [_, 1, x, y] | [_, x, y, _] => x.min(y) >= 32,
    };
    is_possible.then_some(()).ok_or(Failure::Size)
}

impl Team {
    fn of(handle: c_int) -> Result<Team> {
        let handle = PLANS.get(handle as usize)?;
        let devices = if handle.devices.is_empty() { vec![GPU.current_device()] } else { handle.devices };
        let plan = handle.plan.ok_or(Failure::Handle)?;
        if plan.layouts.is_some() {
            Err(lacking("a cuFFT descriptor with strides"))
        } else {
            Ok(Team { plan, devices })
        }
    }

    /// Whether one transform is shared, which then works in place and changes the format of its array.
    fn shuffles(&self) -> bool {
        self.devices.len() > 1 && self.plan.transform.sizes()[0] == 1
    }

    fn is_line(&self) -> bool {
        self.plan.transform.sizes()[..AXES - 1] == [1; AXES - 1]
    }

    /// A batch is cut between its members, and one transform across its first axis, or shuffled across its second.
    ///
    /// Cards shuffle a single line in an order that only `cufftXtQueryPlan` tells. That fails by name, and the line keeps
    /// its natural order.
    fn cut(&self, format: c_int) -> Result<Cut> {
        let layouts = self.plan.transform.packed(false);
        let spectrum = layouts[usize::from(self.plan.transform.kind() != Kind::ToReal)];
        let Layout { sizes, element_bytes, .. } = match format {
            INPUT | OUTPUT if !self.shuffles() => layouts[format as usize],
            IN_PLACE | SHUFFLED => spectrum,
            4..=6 => return Err(lacking(&format!("cufftXtSubFormat {format}"))),
            _ => return Err(Failure::Value),
        };
        let first = sizes.iter().position(|&size| size > 1).unwrap_or(0);
        let axis = first + usize::from(format == SHUFFLED && self.shuffles() && !self.is_line());
        let product = |sizes: &[usize]| sizes.iter().product::<usize>() as u64;
        let piece_bytes = product(&sizes[axis + 1..]) * element_bytes as u64;
        Ok(Cut { rows: product(&sizes[..axis]), pieces: sizes[axis] as u64, piece_bytes })
    }

    /// Each part has room for the format that a transform leaves it in, too.
    fn allocate(&self, format: c_int) -> Result<Parts> {
        let own = self.cut(format)?;
        let cuts = if self.shuffles() { [self.cut(IN_PLACE)?, self.cut(SHUFFLED)?] } else { [own; 2] };
        let (devices, addresses, bytes) = ([0; MOST_DEVICES], [0; MOST_DEVICES], [0; MOST_DEVICES]);
        let mut parts = Parts { version: 0, count: self.devices.len() as c_int, devices, addresses, bytes, private: 0 };
        for (index, &device) in self.devices.iter().enumerate() {
            let [one, other] = cuts.map(|cut| cut.rows * length(&cut.share(index, self.devices.len())));
            (parts.devices[index], parts.bytes[index]) = (device, one.max(other));
            parts.addresses[index] = GPU.allocate(device, one.max(other)).inspect_err(|_| _ = parts.free())?;
        }
        Ok(parts)
    }

    /// Room on the host for a whole array, aligned for every element.
    fn room(&self, format: c_int) -> Result<Vec<u128>> {
        Ok(vec![0; self.cut(format)?.bytes().div_ceil(16) as usize])
    }

    /// Copies between the parts and the whole array, which is on the host.
    fn transfer(&self, descriptor: Descriptor, whole: u64, scatters: bool) -> Result {
        // SAFETY: the program has promised a whole descriptor.
        let (parts, cut) = (unsafe { Host::<Parts>::at(descriptor.parts) }.get()?, self.cut(descriptor.format)?);
        require(parts.count as usize == self.devices.len())?;
        self.devices.iter().for_each(|&device| GPU.wait_for(device));
        for index in 0..self.devices.len() {
            let share = cut.share(index, self.devices.len());
            let part = Rows { address: parts.addresses[index], pitch: length(&share) };
            let host = Rows { address: whole + share.start, pitch: cut.pieces * cut.piece_bytes };
            let (to, from) = if scatters { (part, host) } else { (host, part) };
            if !share.is_empty() {
                GPU.copy(to, from, length(&share), cut.rows, None)?;
            }
        }
        GPU.wait();
        Ok(())
    }

    fn execute(
        &self,
        expected: Option<Type>,
        input: Host<Descriptor>,
        output: Host<Descriptor>,
        sign: c_int,
    ) -> Result {
        let (source, mut target) = (input.get()?, output.get()?);
        self.plan.accept(expected, sign)?;
        if self.shuffles() {
            let is_shuffled = source.format == SHUFFLED;
            let is_possible = match self.plan.transform.kind() {
                Kind::Complex => !(is_shuffled && self.is_line()),
                kind => is_shuffled == (kind == Kind::ToReal),
            };
            is_possible.then_some(()).ok_or(Failure::Type)?;
            target.format = if is_shuffled { IN_PLACE } else { SHUFFLED };
        }
        let (mut before, mut after) = (self.room(source.format)?, self.room(target.format)?);
        let addresses = [before.as_mut_ptr() as u64, after.as_mut_ptr() as u64];
        self.transfer(source, addresses[0], false)?;
        let plan = self.plan.clone();
        let layout = |side: usize, format| plan.transform.packed(format >= IN_PLACE)[side];
        let is_wrong_side = |side: usize, format| format < IN_PLACE && format as usize != side;
        require(
            plan.transform.kind() == Kind::Complex
                || !is_wrong_side(0, source.format) && !is_wrong_side(1, target.format),
        )?;
        let layouts = [layout(0, source.format), layout(1, target.format)];
        let cost = plan.cost(layouts);
        let body = Box::new(move |run: &Run<'_>| {
            let [input, output] = [0, 1].map(|side| (addresses[side] as *mut u8, layouts[side]));
            // SAFETY: both arrays have room for their layouts, and outlive the routine, since the call waits for it.
            unsafe { plan.transform.run(&|count, task| spread(run, count, task), sign == INVERSE, input, output) };
        });
        GPU.run(Routine { name: function(), operands: Vec::new(), cost, mixes: false, body }, 0, true)?;
        self.transfer(target, addresses[1], true).and_then(|()| output.set(target))
    }
}

impl Cut {
    fn bytes(self) -> u64 {
        self.rows * self.pieces * self.piece_bytes
    }

    /// The bytes of a row that one of `count` devices has. The first devices have one piece more.
    fn share(self, index: usize, count: usize) -> Range<u64> {
        let (least, more) = (self.pieces / count as u64, self.pieces % count as u64);
        let start = |index: usize| (index as u64 * least + more.min(index as u64)) * self.piece_bytes;
        start(index)..start(index + 1)
    }
}

impl Parts {
    fn free(&self) -> Result {
        self.addresses.iter().filter(|&&address| address != 0).try_for_each(|&address| GPU.free(address))
    }
}

fn length(range: &Range<u64>) -> u64 {
    range.end - range.start
}
