//! The crate as a Rust program uses it, on the interpreter.

use std::sync::{Arc, mpsc};

use parking_lot::Mutex;
use softwarp_device::*;
use softwarp_interp::Interpreter;

const PTX: &str = "
.version 8.0
.target sm_90
.address_size 64
.global .u32 base = 100;
.entry fill(.param .u64 out) {
    .reg .b32 i, v; .reg .b64 p;
    ld.param.u64 p, [out];
    mov.u32 i, %tid.x;
    ld.global.u32 v, [base];
    add.u32 v, v, i;
    mad.wide.u32 p, i, 4, p;
    st.global.u32 [p], v;
    ret;
}
.entry spin(.param .u64 flag) {
    .reg .b32 v; .reg .b64 p; .reg .pred zero;
    ld.param.u64 p, [flag];
again:
    ld.volatile.global.u32 v, [p];
    setp.eq.u32 zero, v, 0;
    @zero bra again;
    ret;
}
.entry novel(.param .u64 unused) {
    teleport.b32;
    ret;
}";

#[derive(Default)]
struct Failures(Mutex<Vec<String>>);

impl Listener for Failures {
    fn kernel_failed(&self, failure: &KernelFailure) {
        self.0.lock().push(failure.message.clone());
    }
}

struct Fixture {
    context: Context,
    module: Arc<Module>,
    failures: Arc<Failures>,
}

impl Fixture {
    fn new() -> Fixture {
        let failures = Arc::new(Failures::default());
        let description = DeviceDescription::named("h100").unwrap();
        let configuration = Configuration { threads: 2, listener: failures.clone(), ..Configuration::new(description) };
        let context = Context::new(&Platform::new(Arc::new(Interpreter::new()), configuration).unwrap(), 0).unwrap();
        let module = context.load(&Library::from_ptx(PTX.into()).unwrap()).unwrap();
        Fixture { context, module, failures }
    }

    fn allocate(&self, bytes: u64) -> u64 {
        self.context.allocate(MemoryKind::Device, bytes, 0).unwrap()
    }

    fn launch(&self, stream: &Stream, kernel: &str, address: u64) {
        let shape = LaunchShape { grid: Dim3::new(1, 1, 1), block: Dim3::new(4, 1, 1), dynamic_shared: 0 };
        stream.launch(&self.module.function(kernel).unwrap(), shape, &address.to_le_bytes()).unwrap();
    }

    fn read(&self, address: u64, bytes: u64) -> Vec<u8> {
        let mut buffer = vec![0; bytes as usize];
        self.context.read(address, &mut buffer).unwrap();
        buffer
    }
}

#[test]
fn a_kernel_sees_its_modules_variables() {
    let fixture = Fixture::new();
    let buffer = fixture.allocate(16);
    fixture.context.write(fixture.module.symbol("base").unwrap().address, &[7]).unwrap();
    fixture.launch(fixture.context.default_stream(), "fill", buffer);
    assert_eq!(fixture.read(buffer, 16), [7u32, 8, 9, 10].map(u32::to_le_bytes).concat());
}

#[test]
fn a_fault_stops_the_other_streams_and_spares_other_contexts() {
    let fixture = Fixture::new();
    let [first, second] = [0, 0].map(|priority| fixture.context.create_stream(false, priority));
    fixture.launch(&first, "spin", fixture.allocate(4));
    fixture.launch(&second, "fill", 0);
    assert!(matches!(fixture.context.synchronize(), Err(Error::Kernel(failure)) if failure.is_sticky()));
    assert!(fixture.context.check().is_err());
    assert_eq!(fixture.failures.0.lock().len(), 1);
    Context::new(fixture.context.platform(), 0).unwrap().synchronize().unwrap();
}

#[test]
fn a_missing_instruction_is_reported_once_and_other_kernels_run() {
    let fixture = Fixture::new();
    let (stream, buffer) = (fixture.context.default_stream(), fixture.allocate(16));
    fixture.launch(stream, "novel", 0);
    fixture.launch(stream, "fill", buffer);
    assert!(matches!(stream.synchronize(), Err(Error::Kernel(failure)) if failure.message.contains("teleport")));
    assert_eq!(fixture.read(buffer, 1), [100]);
}

#[test]
fn abandoned_work_ends_and_its_host_functions_are_not_called() {
    let fixture = Fixture::new();
    let (stream, (sender, calls)) = (fixture.context.default_stream(), mpsc::channel());
    fixture.launch(stream, "spin", fixture.allocate(4));
    stream.call(move |_| sender.send(()).unwrap());
    fixture.context.platform().abandon_work();
    assert!(matches!(stream.synchronize(), Err(Error::Abandoned)));
    assert!(calls.try_recv().is_err());
}

#[test]
fn a_context_gives_its_memory_back() {
    let Fixture { context, module, .. } = Fixture::new();
    let witness = Context::new(context.platform(), 0).unwrap();
    context.allocate(MemoryKind::Device, 1 << 30, 0).unwrap();
    let (free, _) = witness.memory_info();
    drop((context, module));
    assert_eq!(witness.memory_info().0 - free, (1 << 30) + 512);
}

#[test]
fn random_boxes_are_copied_as_a_plain_loop_copies_them() {
    const BYTES: u64 = 12 << 20;
    let fixture = Fixture::new();
    let (from, to) = (fixture.allocate(BYTES), fixture.allocate(BYTES));
    let source = (0..251).collect::<Vec<u8>>().repeat(BYTES as usize / 251);
    fixture.context.write(from, &source).unwrap();
    let mut expected = vec![0; BYTES as usize];
    let mut state = 0x2545_f491_4f6c_dd1d_u64;
    let mut below = |bound: u64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) % bound
    };
    for round in 0..40 {
        let extent = Extent { width: 1 + below(1500), height: 1 + below(200), depth: 1 + below(30) };
        let [first, second] = [to, from].map(|base| {
            // Every other box has no gaps.
            let row_pitch = extent.width + round % 2 * below(100);
            (base, below(999), row_pitch, row_pitch * (extent.height + round % 2 * below(5)))
        });
        let region = |(base, start, row_pitch, slice_pitch)| Region {
            memory: Memory::Address(base + start),
            row_pitch,
            slice_pitch,
        };
        fixture.context.default_stream().copy(region(first), region(second), extent, Mode::Asynchronous).unwrap();
        for (z, y) in (0..extent.depth).flat_map(|z| (0..extent.height).map(move |y| (z, y))) {
            let [to, from] = [first, second].map(|(_, start, row, slice)| (start + y * row + z * slice) as usize);
            expected[to..][..extent.width as usize].copy_from_slice(&source[from..][..extent.width as usize]);
        }
    }
    assert!(fixture.read(to, BYTES) == expected);
}
