//! cuFFT. Transforms work in the host's memory, so every work area has the size 0.

mod devices;

use std::ffi::c_int;
use std::sync::Arc;

use softwarp_fft::{AXES, Kind, Layout, Transform};
use softwarp_routine::{Cost, Members, Operand, Role, Routine, Run, Unit};

use crate::boundary::{Host, function, property};
use crate::crew::spread;
use crate::gpu::GPU;
use crate::handles::Handles;
use crate::status::{Failure, Result, lacking, require};

/// The versions that we stand in for, in CUDA 13 and 12.
const VERSION: [c_int; 3] = [12, 0, 0];
const VERSION_12: [c_int; 3] = [11, 4, 0];

const FORWARD: c_int = -1;
const INVERSE: c_int = 1;

/// No device has room for more.
const MOST_ELEMENTS: i64 = 1 << 36;

static PLANS: Handles<Handle> = Handles::new(0);

#[derive(Clone, Default)]
struct Handle {
    plan: Option<Arc<Plan>>,
    stream: usize,
    /// Empty unless the program has chosen several.
    devices: Vec<c_int>,
}

struct Plan {
    transform: Transform,
    /// Of the input and the output, unless they are the basic ones.
    layouts: Option<[Layout; 2]>,
}

/// A kind of transform, and whether it has double precision.
type Type = (Kind, bool);

/// The sizes of the box around one side's array, the step between its elements, and that between members.
type Side<I> = (Host<I>, I, I);

/// The four calls for one form of plan.
macro_rules! plans {
    ($($at_once:ident $make:ident $size:ident $estimate:ident ($($argument:ident: $type:ty),*) => $plan:expr;)*) => {$(api! {
        Fft;

        fn $at_once(handle: Host<c_int>, $($argument: $type),*) {
            handle.check()?;
            create(handle, Some(Arc::new($plan?)))
        }

        fn $make(handle: c_int, $($argument: $type,)* work: Host<usize>) {
            make(handle, $plan, work)
        }

        fn $size(handle: c_int, $($argument: $type,)* work: Host<usize>) {
            PLANS.get(handle as usize).and($plan).and_then(|_| no_work(handle, work))
        }

        fn $estimate($($argument: $type,)* work: Host<usize>) {
            $plan.and_then(|_| work.set(0))
        }
    })*};
}

plans! {
    cufftPlan1d cufftMakePlan1d cufftGetSize1d cufftEstimate1d (x: c_int, kind: c_int, batch: c_int)
        => Plan::basic(&[x.into()], of_type(kind), batch.into());
    cufftPlan2d cufftMakePlan2d cufftGetSize2d cufftEstimate2d (x: c_int, y: c_int, kind: c_int)
        => Plan::basic(&[x, y].map(i64::from), of_type(kind), 1);
    cufftPlan3d cufftMakePlan3d cufftGetSize3d cufftEstimate3d (x: c_int, y: c_int, z: c_int, kind: c_int)
        => Plan::basic(&[x, y, z].map(i64::from), of_type(kind), 1);
    cufftPlanMany cufftMakePlanMany cufftGetSizeMany cufftEstimateMany (
        rank: c_int, sizes: Host<c_int>, in_box: Host<c_int>, in_step: c_int, in_distance: c_int, out_box: Host<c_int>,
        out_step: c_int, out_distance: c_int, kind: c_int, batch: c_int
    ) => Plan::many(rank, sizes, [(in_box, in_step, in_distance), (out_box, out_step, out_distance)], of_type(kind), batch);
}

/// The two calls for a form of plan with wide sizes.
macro_rules! wide_plans {
    ($($make:ident $size:ident ($($argument:ident: $type:ty),*) $work:ident ($($last:ident)?) => $plan:expr;)*) => {$(api! {
        Fft;

        fn $make(handle: c_int, $($argument: $type,)* $work: Host<usize> $(, $last: c_int)?) {
            make(handle, $plan, $work)
        }

        fn $size(handle: c_int, $($argument: $type,)* $work: Host<usize> $(, $last: c_int)?) {
            PLANS.get(handle as usize).and($plan).and_then(|_| no_work(handle, $work))
        }
    })*};
}

wide_plans! {
    cufftMakePlanMany64 cufftGetSizeMany64 (
        rank: c_int, sizes: Host<i64>, in_box: Host<i64>, in_step: i64, in_distance: i64, out_box: Host<i64>,
        out_step: i64, out_distance: i64, kind: c_int, batch: i64
    ) work () => Plan::many(rank, sizes, [(in_box, in_step, in_distance), (out_box, out_step, out_distance)], of_type(kind), batch);
    cufftXtMakePlanMany cufftXtGetSizeMany (
        rank: c_int, sizes: Host<i64>, in_box: Host<i64>, in_step: i64, in_distance: i64, in_type: c_int,
        out_box: Host<i64>, out_step: i64, out_distance: i64, out_type: c_int, batch: i64
    ) work (_execution) => {
        let sides = [(in_box, in_step, in_distance), (out_box, out_step, out_distance)];
        Plan::many(rank, sizes, sides, of_data_types(in_type, out_type), batch)
    };
}

api! {
    Fft;

    fn cufftCreate(handle: Host<c_int>) {
        handle.check().and_then(|()| create(handle, None))
    }

    fn cufftDestroy(handle: c_int) {
        PLANS.remove(handle as usize)
    }

    fn cufftSetStream(handle: c_int, stream: usize) {
        PLANS.change(handle as usize, |handle| handle.stream = stream)
    }

    fn cufftGetSize(handle: c_int, work: Host<usize>) {
        PLANS.get(handle as usize)?.plan.ok_or(Failure::Handle).and_then(|_| no_work(handle, work))
    }

    fn cufftSetWorkArea(handle: c_int, _address: u64) {
        PLANS.get(handle as usize).map(drop)
    }

    fn cufftSetAutoAllocation(handle: c_int, _allocates: c_int) {
        PLANS.get(handle as usize).map(drop)
    }

    fn cufftXtSetWorkAreaPolicy(handle: c_int, _policy: c_int, _work: Host<usize>) {
        PLANS.get(handle as usize).map(drop)
    }

    fn cufftExecC2C(handle: c_int, input: u64, output: u64, direction: c_int) {
        execute(handle, Some((Kind::Complex, false)), [input, output], direction)
    }

    fn cufftExecR2C(handle: c_int, input: u64, output: u64) {
        execute(handle, Some((Kind::FromReal, false)), [input, output], FORWARD)
    }

    fn cufftExecC2R(handle: c_int, input: u64, output: u64) {
        execute(handle, Some((Kind::ToReal, false)), [input, output], INVERSE)
    }

    fn cufftExecZ2Z(handle: c_int, input: u64, output: u64, direction: c_int) {
        execute(handle, Some((Kind::Complex, true)), [input, output], direction)
    }

    fn cufftExecD2Z(handle: c_int, input: u64, output: u64) {
        execute(handle, Some((Kind::FromReal, true)), [input, output], FORWARD)
    }

    fn cufftExecZ2D(handle: c_int, input: u64, output: u64) {
        execute(handle, Some((Kind::ToReal, true)), [input, output], INVERSE)
    }

    fn cufftXtExec(handle: c_int, input: u64, output: u64, direction: c_int) {
        execute(handle, None, [input, output], direction)
    }

    fn cufftGetVersion(version: Host<c_int>) {
        version.set(VERSION[0] * 1000 + VERSION[1] * 100)
    }

    fn cufftGetVersion_12(version: Host<c_int>) {
        version.set(VERSION_12[0] * 1000 + VERSION_12[1] * 100)
    }

    fn cufftGetProperty(which: c_int, value: Host<c_int>) {
        property(VERSION, which, value)
    }

    fn cufftGetProperty_12(which: c_int, value: Host<c_int>) {
        property(VERSION_12, which, value)
    }
}

impl Plan {
    fn basic(sizes: &[i64], kind: Result<Type>, batch: i64) -> Result<Plan> {
        let ((kind, is_double), mut all) = (kind?, [1; AXES]);
        all[0] = batch;
        all[AXES - sizes.len()..].copy_from_slice(sizes);
        let elements = all.iter().try_fold(1, |product: i64, &size| product.checked_mul(size).filter(|_| size > 0));
        elements.filter(|&elements| elements <= MOST_ELEMENTS).ok_or(Failure::Size)?;
        Ok(Plan { transform: Transform::new(kind, is_double, all.map(|size| size as usize)), layouts: None })
    }

    fn many<I: Copy + Into<i64>>(
        rank: c_int,
        sizes: Host<I>,
        sides: [Side<I>; 2],
        kind: Result<Type>,
        batch: I,
    ) -> Result<Plan> {
        require((1..=3).contains(&rank))?;
        // SAFETY: each such array has an element for each dimension.
        let list = |array: Host<I>| Ok(Vec::from_iter(unsafe { array.list(rank as usize) }?.into_iter().map(I::into)));
        let plan = Plan::basic(&list(sizes)?, kind, batch.into())?;
        if sides.iter().all(|side| side.0.is_null()) {
            return Ok(plan);
        }
        let mut layouts = plan.transform.packed(false);
        for (layout, (around, step, distance)) in layouts.iter_mut().zip(sides) {
            let (around, mut step, distance): (_, i64, i64) = (list(around)?, step.into(), distance.into());
            require(step > 0 && distance > 0 && around[1..].iter().all(|&size| size > 0))?;
            layout.steps[0] = distance as usize;
            for (axis, size) in (1..AXES).rev().zip(around.into_iter().rev()) {
                layout.steps[axis] = step as usize;
                step = step.saturating_mul(size);
            }
        }
        Ok(Plan { layouts: Some(layouts), ..plan })
    }

    /// Checks a call that executes the plan.
    fn accept(&self, expected: Option<Type>, direction: c_int) -> Result {
        let kind = self.transform.kind();
        if expected.is_some_and(|expected| expected != (kind, self.transform.is_double())) {
            GPU.explain(&format!("{} was given a plan for another type of transform", function()));
            return Err(Failure::Value);
        }
        require(kind != Kind::Complex || matches!(direction, FORWARD | INVERSE))
    }

    fn cost(&self, layouts: [Layout; 2]) -> Cost {
        // A card goes through memory once for each dimension.
        let passes = layouts[0].sizes[1..].iter().filter(|&&size| size > 1).count().max(1);
        Cost {
            operations: self.transform.operations(),
            unit: if self.transform.is_double() { Unit::Double } else { Unit::Single },
            bytes: passes as f64 * (layouts[0].bytes() as f64 + layouts[1].bytes() as f64),
        }
    }
}

/// A `cufftType`.
fn of_type(value: c_int) -> Result<Type> {
    const DOUBLE: c_int = 0x40;
    let kind = match value & !DOUBLE {
        0x29 => Kind::Complex,
        0x2a => Kind::FromReal,
        0x2c => Kind::ToReal,
        _ => return Err(Failure::Type),
    };
    Ok((kind, value & DOUBLE != 0))
}

/// Two `cudaDataType`s.
fn of_data_types(input: c_int, output: c_int) -> Result<Type> {
    match (input, output) {
        (4, 4) | (5, 5) => Ok((Kind::Complex, input == 5)),
        (0, 4) | (1, 5) => Ok((Kind::FromReal, input == 1)),
        (4, 0) | (5, 1) => Ok((Kind::ToReal, input == 5)),
        (2 | 6 | 14 | 15, _) => Err(lacking("cuFFT in 16-bit precision")),
        _ => Err(Failure::Type),
    }
}

fn create(handle: Host<c_int>, plan: Option<Arc<Plan>>) -> Result {
    GPU.start()?;
    handle.set(PLANS.insert(Handle { plan, ..Handle::default() }) as c_int)
}

fn make(handle: c_int, plan: Result<Plan>, work: Host<usize>) -> Result {
    PLANS.with(handle as usize, |handle| {
        let plan = if handle.plan.is_some() { Err(Failure::Handle) } else { plan }?;
        if !handle.devices.is_empty() {
            devices::check_plan(&plan)?;
        }
        handle.plan = Some(Arc::new(plan));
        Ok(())
    })?;
    if work.is_null() { Ok(()) } else { no_work(handle, work) }
}

/// Gives the size of the work area, for each device of a plan.
fn no_work(handle: c_int, work: Host<usize>) -> Result {
    let count = PLANS.get(handle as usize)?.devices.len().max(1);
    // SAFETY: the array has an element for each device.
    unsafe { work.set_all(&vec![0; count]) }
}

fn execute(handle: c_int, expected: Option<Type>, addresses: [u64; 2], direction: c_int) -> Result {
    let Handle { plan, stream, devices } = PLANS.get(handle as usize)?;
    let plan = plan.ok_or(Failure::Handle)?;
    if !devices.is_empty() {
        GPU.explain(&format!("{} was given a plan for several GPUs, which needs descriptors", function()));
        return Err(Failure::Execution);
    }
    plan.accept(expected, direction)?;
    let is_double = plan.transform.is_double();
    let layouts = plan.layouts.unwrap_or_else(|| plan.transform.packed(addresses[0] == addresses[1]));
    let operands =
        [Role::Read, Role::Write].into_iter().zip(addresses).zip(layouts).map(|((role, address), layout)| Operand {
            members: Members::one(address),
            reach: layout.reach(),
            // Real arrays must be aligned as complex ones are.
            alignment: if is_double { 16 } else { 8 },
            runs: Box::new(move |visit| layout.runs(visit)),
            role,
        });
    let cost = plan.cost(layouts);
    let body = Box::new(move |run: &Run<'_>| {
        let [input, output] = [0, 1].map(|side| (run.addresses[side][0] as *mut u8, layouts[side]));
        // SAFETY: the device has checked both operands against these layouts.
        unsafe { plan.transform.run(&|count, task| spread(run, count, task), direction == INVERSE, input, output) };
    });
    let mixes = layouts[0].sizes[0] == 1;
    GPU.run(Routine { name: function(), operands: operands.collect(), cost, mixes, body }, stream, false)
}
