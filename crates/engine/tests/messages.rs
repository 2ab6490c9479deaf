//! What the user reads when a launch fails.

mod support;

use softwarp_engine::{Fault, FaultKind, Wait, WaitReason, demangle};
use softwarp_ir::{Dim3, Origin, Space, window};

const PLACE: &str = "at app.cu:7 (PTX line 7: trap;)";

fn trap_origin() -> Origin {
    let kernel = support::kernel();
    (0..).map(Origin).find(|&origin| kernel.place(origin).instruction == "trap;").unwrap()
}

fn message(kind: FaultKind) -> String {
    let fault = Fault { kind, origin: Some(trap_origin()), block: Dim3::new(2, 0, 0), thread: Dim3::new(5, 1, 0) };
    fault.message(&support::kernel(), &support::launch(4))
}

#[track_caller]
fn check(kind: FaultKind, headline: &str, advice: &str) {
    let expected =
        format!("kernel `scale(float*, int)` {headline}\n  in thread (5,1,0) of block (2,0,0)\n  {PLACE}\n  {advice}");
    assert_eq!(message(kind), expected);
}

#[test]
fn only_mangled_names_are_demangled() {
    assert_eq!(["_Z1fi", "f", "_Zzz"].map(demangle), ["f(int)", "f", "_Zzz"]);
}

#[test]
fn faults_of_one_thread() {
    check(
        FaultKind::IllegalAddress { space: Space::Generic, address: 16, bytes: 1, write: true },
        "made an illegal access: a write of 1 byte at global address 0x10",
        "That is a null pointer, perhaps plus an index. Did the allocation succeed?",
    );
    check(
        FaultKind::IllegalAddress { space: Space::Generic, address: window::SHARED + 0x800, bytes: 4, write: false },
        "made an illegal access: a read of 4 bytes at shared address 0x800",
        "The block has 0 bytes of static and 0 of dynamic shared memory, from address 0x400 on. The dynamic size is the \
         third launch argument, in bytes.",
    );
    check(
        FaultKind::Misaligned { space: Space::Local, address: 4, bytes: 8, write: false },
        "made a misaligned access: a read of 8 bytes at local address 0x4",
        "The address must be a multiple of 8. Look for a pointer that was cast to a wider type.",
    );
    check(
        FaultKind::Unsupported("the instruction `frobnicate`".to_owned()),
        "needs something that softwarp lacks: the instruction `frobnicate`",
        "The program is probably fine, and its other kernels are not at fault.",
    );
}

#[test]
fn a_stray_address_is_related_to_the_nearest_allocation() {
    let start = support::launch(1).memory.allocate(softwarp_memory::Kind::Device, 400).unwrap();
    let address = start + 3_000_400;
    check(
        FaultKind::IllegalAddress { space: Space::Global, address, bytes: 4, write: false },
        &format!("made an illegal access: a read of 4 bytes at global address {address:#x}"),
        &format!(
            "That is 3000000 bytes past the end of the nearest allocation, of 400 bytes at {start:#x}. Look for an index \
             out of range, or for memory that has been freed."
        ),
    );
}

#[test]
fn a_deadlock_groups_threads_by_place() {
    let wait = |x, warp, lanes, reason| Wait { block: Dim3::new(x, 0, 0), warp, lanes, origin: trap_origin(), reason };
    let barrier = WaitReason::Barrier(0);
    let waits = vec![wait(0, 0, !1, barrier), wait(1, 1, 4, WaitReason::Polling), wait(1, 0, !0, barrier)];
    assert_eq!(
        message(FaultKind::Deadlock(waits)),
        format!(
            "kernel `scale(float*, int)` is deadlocked: none of its threads can go on
  63 threads in 2 blocks waiting at barrier 0, the first being thread (1,0,0) of block (0,0,0)
    {PLACE}
  1 thread in 1 block spinning, the first being thread (2,2,0) of block (1,0,0)
    {PLACE}
  Nothing is left that could end the loop: no other work can run, and the host is waiting for the device. Only 2 of the \
   grid's 4 blocks are resident; on a card too, the others start only as these exit."
        )
    );
}
