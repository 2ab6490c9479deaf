//! Builds a routine of linear algebra: its operands are declared here, and its body gets them back as matrices.

use softwarp_blas::{Crew, Format, Matrix, Shape, Value};
use softwarp_routine::{Cost, Members, Operand, Role, Routine, Run, Unit};

use crate::boundary::{function, on_host};
use crate::crew::spread;
use crate::gpu::GPU;
use crate::status::{Result, require};

pub struct Job {
    stream: usize,
    /// Whether the factors and results that are single numbers lie in device memory.
    has_device_scalars: bool,
    /// The members of a batch.
    pub count: usize,
    /// See [`Routine::mixes`].
    pub mixes: bool,
    operands: Vec<Operand>,
    cost: Cost,
    /// It uses the host's memory, so the call must not return before it has run.
    waits: bool,
    /// Whether its matrices may lie on the host.
    reaches_host: bool,
    /// Whether one of those has no valid address.
    is_refused: bool,
}

/// Where the members of a batch lie.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// The first, and the elements from each to the next.
    Strided(u64, i64),
    /// An array of pointers.
    Listed(u64),
}

/// An operand that has been declared.
#[derive(Clone, Copy)]
pub struct Slot {
    home: Home,
    shape: Shape,
}

#[derive(Clone, Copy)]
enum Home {
    Operand(usize),
    Host(u64),
}

#[derive(Clone, Copy)]
pub enum Scalar {
    Known(Value),
    /// It is read when the routine runs.
    Later(Slot),
}

/// What a body gets: one member of the batch.
pub struct Member<'a> {
    pub crew: Crew<'a>,
    index: usize,
    addresses: &'a [Vec<u64>],
}

impl Job {
    pub fn new(stream: usize, has_device_scalars: bool) -> Job {
        let (operands, cost) = Default::default();
        Job {
            stream,
            has_device_scalars,
            count: 1,
            mixes: false,
            operands,
            cost,
            waits: false,
            reaches_host: false,
            is_refused: false,
        }
    }

    /// A job on single matrices that lie on the host or the device, whose call waits for it.
    pub fn anywhere() -> Job {
        Job { waits: true, reaches_host: true, ..Job::new(0, false) }
    }

    pub fn operand(&mut self, place: impl Into<Place>, shape: Shape, role: Role) -> Slot {
        let (format, count) = (shape.format(), self.count);
        let members = match place.into() {
            Place::Strided(address, 0) => Members::one(address),
            Place::Strided(address, step) => {
                Members::Strided { address, count, step: step.saturating_mul(format.bytes() as i64) }
            }
            Place::Listed(table) => Members::Listed { table, count },
        };
        let passes = if role == Role::Update { 2.0 } else { 1.0 };
        self.cost.bytes += passes * shape.stored() * format.bytes() as f64 * members.count() as f64;
        let (reach, alignment) = (shape.reach(), format.real().bytes() as u64);
        if let Members::Strided { address, .. } = members
            && self.reaches_host
            && reach > 0
            && !GPU.is_device_address(address)
        {
            self.is_refused |= check_host(address, format).is_err() || reach > isize::MAX as u64;
            return Slot { home: Home::Host(address), shape };
        }
        self.operands.push(Operand { members, reach, alignment, runs: Box::new(move |visit| shape.runs(visit)), role });
        Slot { home: Home::Operand(self.operands.len() - 1), shape }
    }

    pub fn read(&mut self, place: impl Into<Place>, shape: Shape) -> Slot {
        self.operand(place, shape, Role::Read)
    }

    /// A result that `beta` times its old value is added to.
    pub fn accumulator(&mut self, place: impl Into<Place>, shape: Shape, beta: Scalar) -> Slot {
        // One in device memory may be zero, and `check` must not then find that the old values are used.
        let is_read = matches!(beta, Scalar::Known(beta) if beta != Value::ZERO);
        self.operand(place, shape, if is_read { Role::Update } else { Role::Write })
    }

    /// A factor, which lies where the pointer mode says.
    pub fn scalar(&mut self, address: u64, format: Format) -> Result<Scalar> {
        if self.has_device_scalars {
            require(address != 0)?;
            return Ok(Scalar::Later(self.read(address, Shape::scalar(format))));
        }
        Ok(Scalar::Known(host_scalar(address, format)?))
    }

    /// A few numbers that lie where the pointer mode says, and that the routine itself reads or writes.
    pub fn numbers(&mut self, address: u64, format: Format, count: usize, role: Role) -> Result<Slot> {
        let shape = Shape::vector(format, count, 1);
        require(address != 0)?;
        if self.has_device_scalars {
            return Ok(self.operand(address, shape, role));
        }
        check_host(address, format)?;
        self.waits = true;
        Ok(Slot { home: Home::Host(address), shape })
    }

    /// Notes so many multiplications and as many additions, for each member.
    pub fn multiplies(&mut self, count: f64, format: Format) {
        self.cost.operations = count * self.count as f64 * if format.is_complex() { 8.0 } else { 2.0 };
        self.cost.unit = if format.real() == Format::F64 { Unit::Double } else { Unit::Single };
    }

    pub fn uses_tensor_cores(&mut self, format: Format) {
        self.cost.unit = Unit::Tensor { bytes: format.real().bytes() as u8 };
    }

    /// Queues the routine, which calls `body` for each member.
    pub fn run(self, body: impl Fn(&Member<'_>) + Send + Sync + 'static) -> Result {
        self.queue(Box::new(body))
    }

    fn queue(self, body: Box<dyn Fn(&Member<'_>) + Send + Sync>) -> Result {
        let Job { stream, count, mixes, operands, cost, waits, is_refused, .. } = self;
        require(!is_refused)?;
        if count == 0 || operands.iter().all(|operand| operand.role == Role::Read || operand.reach == 0) && !waits {
            return Ok(());
        }
        let body = Box::new(move |run: &Run<'_>| {
            let crew = Crew { threads: run.threads, spread: &|count, task| spread(run, count, task) };
            crew.batch(count, &|crew, index| body(&Member { crew, index, addresses: run.addresses }));
        });
        GPU.run(Routine { name: function(), operands, cost, mixes, body }, stream, waits)
    }
}

impl From<u64> for Place {
    fn from(address: u64) -> Place {
        Place::Strided(address, 0)
    }
}

impl Place {
    pub fn is_null(self) -> bool {
        matches!(self, Place::Strided(0, _) | Place::Listed(0))
    }
}

impl Scalar {
    pub fn is_zero(self) -> bool {
        matches!(self, Scalar::Known(Value::ZERO))
    }
}

impl Member<'_> {
    pub fn matrix(&self, slot: Slot) -> Matrix<'_> {
        let address = match slot.home {
            // An operand with a single member serves the whole batch.
            Home::Operand(operand) => self.addresses[operand][self.index.min(self.addresses[operand].len() - 1)],
            Home::Host(address) => address,
        };
        // SAFETY: the device has checked an operand against this shape. The host's memory is the program's promise for
        // the time of its call, which waits.
        unsafe { Matrix::new(address as *mut u8, slot.shape) }
    }

    pub fn value(&self, scalar: Scalar) -> Value {
        match scalar {
            Scalar::Known(value) => value,
            Scalar::Later(slot) => self.matrix(slot).get(0),
        }
    }
}

pub fn host_scalar(address: u64, format: Format) -> Result<Value> {
    check_host(address, format)?;
    // SAFETY: the program has promised a number there.
    Ok(unsafe { Matrix::new(address as *mut u8, Shape::scalar(format)) }.get(0))
}

fn check_host(address: u64, format: Format) -> Result {
    on_host(address).and(require(address.is_multiple_of(format.real().bytes() as u64)))
}
