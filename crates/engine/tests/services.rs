//! `printf`, `assert`, the heap and the clocks.

use std::sync::{Arc, Mutex};

use softwarp_engine::{DEFAULT_HEAP_BYTES, HeapInUse, Output, Services};
use softwarp_ir::Dim3;
use softwarp_memory::AddressSpace;

type Pieces = Arc<Mutex<Vec<(Output, String)>>>;

/// Where [`reader`] puts the format, the arguments and the text `warp`.
const FORMAT: u64 = 0x1000;
const ARGUMENTS: u64 = 0x2000;
const WARP: u64 = 0x3000;

#[derive(Clone, Copy)]
enum Argument {
    Int(i32),
    Long(u64),
    Double(f64),
}
use Argument::*;

fn services() -> (Services, Arc<AddressSpace>, Pieces) {
    let (memory, pieces) = (Arc::new(AddressSpace::with_capacity(1 << 30).unwrap()), Pieces::default());
    let seen = pieces.clone();
    let sink =
        move |output, text: &[u8]| seen.lock().unwrap().push((output, String::from_utf8_lossy(text).into_owned()));
    (Services::new(memory.clone(), 1_980_000, Box::new(sink)), memory, pieces)
}

fn reader(format: &str, arguments: &[Argument]) -> impl Fn(u64) -> Option<u8> + use<> {
    let mut buffer = Vec::new();
    for argument in arguments {
        let bytes = match argument {
            Int(value) => value.to_le_bytes().to_vec(),
            Long(value) => value.to_le_bytes().to_vec(),
            Double(value) => value.to_le_bytes().to_vec(),
        };
        buffer.resize(buffer.len().next_multiple_of(bytes.len()), 0xee);
        buffer.extend(bytes);
    }
    let pages = [Vec::new(), format!("{format}\0").into_bytes(), buffer, b"warp\0".to_vec()];
    move |address| pages.get(address as usize >> 12)?.get(address as usize & 0xfff).copied()
}

#[track_caller]
fn check(format: &str, arguments: &[Argument], expected: &str) {
    let (services, _, pieces) = services();
    assert_eq!(services.printf(FORMAT, ARGUMENTS, &reader(format, arguments)), Ok(arguments.len().min(32) as i32));
    assert_eq!(*pieces.lock().unwrap(), [], "output waits for a synchronisation");
    services.flush();
    assert_eq!(*pieces.lock().unwrap(), [(Output::Standard, expected.to_owned())]);
}

#[test]
fn conversions() {
    check("100%% é", &[], "100% é");
    check(
        "%d %lld %u %f %c",
        &[Int(-1), Long(1 << 40), Int(-1), Double(0.5), Int(97)],
        "-1 1099511627776 4294967295 0.500000 a",
    );
    check("%hd %hhu %zx %#o %+05d", &[Int(70000), Int(-1), Long(255), Int(8), Int(3)], "4464 255 ff 010 +0003");
    check(
        "%a %G %.0e %5f",
        &[Double(0.75), Double(1e-10), Double(25.0), Double(f64::INFINITY)],
        "0x1.8p-1 1E-10 2e+01   inf",
    );
    check("[%6s] [%-5.2s] [%s] [%.3s]", &[Long(WARP), Long(WARP), Long(0), Long(0)], "[  warp] [wa   ] [(null)] []");
    check("%p %p", &[Long(0), Long(0xabc)], "(nil) 0xabc");
    check("[%*d] [%*d] [%.*f]", &[Int(4), Int(7), Int(-4), Int(7), Int(1), Double(0.26)], "[   7] [7   ] [0.3]");
    check("%100d", &[Int(1)], &format!("{:100}", 1));
    check(&"%d".repeat(34), &[Int(1); 34], &"1".repeat(34));
}

#[test]
fn a_bad_format_is_harmless() {
    check("%y %n %1$d %d end %", &[Int(5)], "%y %n %1$d 5 end %");
    check("%99999999999999999999d", &[Int(1)], &format!("{}1", " ".repeat((1 << 20) - 1)));
    let (services, ..) = services();
    let read = reader("%s %d", &[Long(0x9000)]);
    assert_eq!(services.printf(0, ARGUMENTS, &read), Ok(-1));
    assert_eq!(services.printf(0x8000, ARGUMENTS, &read), Err(0x8000));
    assert_eq!(services.printf(FORMAT, 0, &read), Err(0));
    assert_eq!(services.printf(FORMAT, ARGUMENTS, &read), Err(0x9000));
}

#[test]
fn much_output_is_passed_on_early_in_whole_lines() {
    let (services, _, pieces) = services();
    let read = reader("\n%99999d", &[Int(1)]);
    for _ in 0..200 {
        services.printf(FORMAT, ARGUMENTS, &read).unwrap();
    }
    assert!(pieces.lock().unwrap().len() >= 2);
    assert!(pieces.lock().unwrap().iter().all(|(_, text)| text.ends_with('\n')));
    services.flush();
    assert_eq!(pieces.lock().unwrap().iter().map(|(_, text)| text.len()).sum::<usize>(), 200 * 100_000);
}

#[test]
fn an_assertion_reads_as_on_the_card() {
    let (services, _, pieces) = services();
    services.assert_failed(FORMAT, WARP, 30, 0x9000, Dim3::new(1, 0, 0), Dim3::new(3, 2, 0), &reader("i < n", &[]));
    services.flush();
    let line = "warp:30: ?: block: [1,0,0], thread: [3,2,0] Assertion `i < n` failed.\n";
    assert_eq!(*pieces.lock().unwrap(), [(Output::Error, line.to_owned())]);
}

#[test]
fn the_heap_has_the_size_that_was_set() {
    let (services, memory, _) = services();
    assert_eq!(services.set_heap_bytes(1024), Ok(()));
    let (first, second) = (services.malloc(500), services.malloc(512));
    assert_eq!((first % 16, second - first), (0, 512));
    assert!(memory.is_device_address(first) && memory.resolve(first, 1024).is_some());
    assert_eq!((services.malloc(1), services.malloc(u64::MAX)), (0, 0));
    assert_eq!(services.set_heap_bytes(2048), Err(HeapInUse));
    assert_eq!(
        [first + 16, first, first, 0, second].map(|address| services.free(address)),
        [false, true, false, true, true]
    );
    assert_eq!(services.malloc(1024), first);
    services.reset_heap();
    assert_eq!((memory.lookup(first), services.heap_bytes()), (None, DEFAULT_HEAP_BYTES));
    assert_ne!(services.malloc(0), 0);
}

#[test]
fn clocks_go_forwards() {
    let (services, ..) = services();
    let before = (services.cycles(), services.nanoseconds());
    std::thread::sleep(std::time::Duration::from_millis(1));
    assert!(services.cycles() > before.0 && services.nanoseconds() > before.1);
}

#[test]
fn a_garbled_format_prints_or_names_an_address_that_it_could_not_read() {
    let (services, _, pieces) = services();
    let arguments = [Int(7), Double(0.5), Long(WARP), Int(-3), Int(2), Long(u64::MAX)];
    softwarp_fuzz::text(&["%+05d %#10.3e %-6.2s %*.*llx %%\n"], 1000, |format| {
        let read = reader(format, &arguments);
        let printed = services.printf(FORMAT, ARGUMENTS, &read);
        services.flush();
        pieces.lock().unwrap().clear();
        printed.inspect_err(|&address| assert_eq!(read(address), None)).is_ok()
    });
}
