//! The scheduler, driven by engines that are closures.

mod support;

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use softwarp_engine::Progress::{Exited, Polling, Preempted};
use softwarp_engine::*;
use softwarp_ir::{Dim3, Kernel, Origin};

const THREAD_COUNTS: [usize; 3] = [1, 2, 16];
const ROOMY: Limits = Limits { resident_blocks: 4224, priority: 0 };

/// Only so that a broken scheduler fails the test, and does not hang it.
const FOREVER: Duration = Duration::from_secs(120);

type Outcome = Result<(), Box<Fault>>;

/// A block's private state. `register` is its fingerprint.
#[derive(Default)]
struct Block {
    index: u64,
    resumptions: u64,
    register: u64,
}

type Step = dyn Fn(&mut Block) -> Result<Progress, Box<Fault>> + Send + Sync;

struct Fake {
    kernel: Arc<Kernel>,
    step: Box<Step>,
    runners: AtomicU64,
    most_runners: AtomicU64,
}

struct Runner(Arc<Fake>, Block);

fn fake(polls: bool, step: impl Fn(&mut Block) -> Result<Progress, Box<Fault>> + Send + Sync + 'static) -> Arc<Fake> {
    let mut kernel = support::kernel();
    kernel.polls = polls;
    Arc::new(Fake { kernel: Arc::new(kernel), step: Box::new(step), runners: 0.into(), most_runners: 0.into() })
}

impl Executable for Fake {
    fn kernel(&self) -> &Arc<Kernel> {
        &self.kernel
    }

    fn runner(self: Arc<Self>, _: &Arc<Launch>) -> Box<dyn BlockRunner> {
        self.most_runners.fetch_max(self.runners.fetch_add(1, SeqCst) + 1, SeqCst);
        Box::new(Runner(self, Block::default()))
    }
}

impl BlockRunner for Runner {
    fn start(&mut self, index: u64) -> Result<Progress, Box<Fault>> {
        self.1 = Block { index, ..Block::default() };
        (self.0.step)(&mut self.1)
    }

    fn resume(&mut self) -> Result<Progress, Box<Fault>> {
        self.1.resumptions += 1;
        (self.0.step)(&mut self.1)
    }

    fn fingerprint(&self) -> u64 {
        self.1.register
    }

    fn waits(&self) -> Vec<Wait> {
        let block = Dim3::new(self.1.index as u32, 0, 0);
        vec![Wait { block, warp: 1, lanes: 0b100, origin: Origin(0), reason: WaitReason::Polling }]
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        self.0.runners.fetch_sub(1, SeqCst);
    }
}

#[derive(Default)]
struct FakeHost {
    blocked: AtomicBool,
    questions: AtomicU64,
    notices: AtomicU64,
}

impl Host for FakeHost {
    fn is_blocked(&self) -> bool {
        self.questions.fetch_add(1, SeqCst);
        self.blocked.load(SeqCst)
    }

    fn kernel_waits(&self, _: &Kernel) {
        self.notices.fetch_add(1, SeqCst);
    }
}

fn impatient(threads: usize, blocked: bool) -> (Scheduler, Arc<FakeHost>) {
    let scheduler = Scheduler::with_patience(threads, Duration::from_millis(20));
    let host = Arc::new(FakeHost { blocked: blocked.into(), ..FakeHost::default() });
    scheduler.set_host(host.clone());
    (scheduler, host)
}

fn submit(scheduler: &Scheduler, fake: &Arc<Fake>, blocks: u32, limits: Limits) -> Receiver<Outcome> {
    let (sender, receiver) = channel();
    scheduler.submit(fake.clone(), support::launch(blocks), limits, Box::new(move |result| drop(sender.send(result))));
    receiver
}

fn finish(receiver: Receiver<Outcome>) -> Outcome {
    receiver.recv_timeout(FOREVER).unwrap()
}

fn wait_until(condition: impl Fn() -> bool) {
    let start = std::time::Instant::now();
    while !condition() {
        assert!(start.elapsed() < FOREVER);
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn counter() -> (Arc<AtomicU64>, Arc<AtomicU64>) {
    let counter = Arc::new(AtomicU64::new(0));
    (counter.clone(), counter)
}

/// Each block arrives, and then waits as `waiting` says until `blocks` have.
fn barrier(blocks: u64, waiting: fn(&mut Block) -> Progress) -> Arc<Fake> {
    let arrived = AtomicU64::new(0);
    fake(true, move |block| {
        arrived.fetch_add(u64::from(block.resumptions == 0), SeqCst);
        Ok(if arrived.load(SeqCst) >= blocks { Exited } else { waiting(block) })
    })
}

#[test]
fn every_block_runs_once_whatever_it_costs() {
    for threads in THREAD_COUNTS {
        let scheduler = Scheduler::new(threads);
        for blocks in [0, 1, 3, 70_000] {
            let runs: Arc<Vec<_>> = Arc::new((0..blocks).map(|_| AtomicU64::new(0)).collect());
            let seen = runs.clone();
            let kernel = fake(false, move |block| {
                if (50_000..50_040).contains(&block.index) {
                    std::thread::sleep(Duration::from_micros(200));
                }
                if block.index % 997 == 1 && block.resumptions < 3 {
                    return Ok(Preempted);
                }
                seen[block.index as usize].fetch_add(1, SeqCst);
                Ok(Exited)
            });
            assert_eq!(finish(submit(&scheduler, &kernel, blocks, ROOMY)), Ok(()));
            assert!(runs.iter().all(|count| count.load(SeqCst) == 1));
            assert!(kernel.most_runners.load(SeqCst) <= threads as u64, "a preempted block admits no other");
            assert_eq!(kernel.runners.load(SeqCst), 0);
        }
    }
}

#[test]
fn one_worker_starts_blocks_in_ascending_order() {
    let (next, seen) = counter();
    let kernel = fake(false, move |block| {
        assert!(block.resumptions > 0 || block.index == next.fetch_add(1, SeqCst));
        Ok(if block.index % 100 == 7 && block.resumptions == 0 { Preempted } else { Exited })
    });
    assert_eq!(finish(submit(&Scheduler::new(1), &kernel, 5000, ROOMY)), Ok(()));
    assert_eq!(seen.load(SeqCst), 5000);
}

#[test]
fn blocks_run_side_by_side() {
    let running = AtomicU64::new(0);
    let kernel = fake(false, move |_| {
        running.fetch_add(1, SeqCst);
        wait_until(|| running.load(SeqCst) == 5);
        Ok(Exited)
    });
    assert_eq!(finish(submit(&Scheduler::new(5), &kernel, 5, ROOMY)), Ok(()));
}

#[test]
fn a_stream_of_small_launches_and_tasks_needs_one_worker() {
    fn chain(scheduler: &'static Scheduler, kernel: Arc<Fake>, left: u32, done: std::sync::mpsc::Sender<Outcome>) {
        if left == 0 {
            done.send(Ok(())).unwrap();
        } else if left.is_multiple_of(3) {
            scheduler.spawn_then(|| {}, move || chain(scheduler, kernel, left - 1, done));
        } else {
            let executable = kernel.clone();
            let on_done = Box::new(move |_| chain(scheduler, kernel, left - 1, done));
            scheduler.submit(executable, support::launch(1), ROOMY, on_done);
        }
    }
    let scheduler = Box::leak(Box::new(Scheduler::new(8)));
    assert_eq!(scheduler.started_threads(), 0);
    let (sender, receiver) = channel();
    chain(scheduler, fake(false, |_| Ok(Exited)), 3000, sender);
    assert_eq!(finish(receiver), Ok(()));
    assert_eq!(scheduler.started_threads(), 1);
}

#[test]
fn a_grid_barrier_completes_however_its_blocks_wait() {
    type Waiting = fn(&mut Block) -> Progress;
    let ways: [(u32, Waiting); 4] = [
        (4224, |_| Polling),
        (300, |block| {
            block.register = block.resumptions % 5;
            Polling
        }),
        (100, |block| {
            block.register += 1;
            Polling
        }),
        (8, |_| Preempted),
    ];
    for threads in THREAD_COUNTS {
        let (scheduler, _) = impatient(threads, true);
        for (blocks, waiting) in ways {
            assert_eq!(finish(submit(&scheduler, &barrier(blocks.into(), waiting), blocks, ROOMY)), Ok(()));
        }
    }
}

#[test]
fn a_chain_of_blocks_completes_after_all_workers_have_queued_up_in_it() {
    const BLOCKS: u32 = 20_000;
    for threads in THREAD_COUNTS {
        let (links, seen) = counter();
        let (tickets, _) = counter();
        let kernel = fake(true, move |block| {
            if block.resumptions == 0 {
                block.register = tickets.fetch_add(1, SeqCst);
            }
            let is_next = links.load(SeqCst) == block.register && tickets.load(SeqCst) >= 16;
            links.fetch_add(is_next.into(), SeqCst);
            Ok(if is_next { Exited } else { Polling })
        });
        finish(submit(&Scheduler::new(threads), &kernel, BLOCKS, ROOMY)).unwrap();
        assert_eq!(seen.load(SeqCst), BLOCKS.into());
    }
}

#[test]
fn blocks_may_wait_for_the_ones_after_them() {
    const BLOCKS: u32 = 2_000;
    for threads in THREAD_COUNTS {
        let exited: Arc<Vec<AtomicBool>> = Arc::new((0..BLOCKS).map(|_| false.into()).collect());
        let seen = exited.clone();
        let kernel = fake(true, move |block| {
            let index = block.index as usize;
            let goes_on = index % 2 == 1 || exited[index + 1].load(SeqCst);
            exited[index].store(goes_on, SeqCst);
            Ok(if goes_on { Exited } else { Polling })
        });
        finish(submit(&Scheduler::new(threads), &kernel, BLOCKS, ROOMY)).unwrap();
        assert!(seen.iter().all(|exited| exited.load(SeqCst)));
    }
}

#[test]
fn blocks_overtake_one_that_waits_for_them_all() {
    for threads in THREAD_COUNTS {
        let finished = AtomicU64::new(0);
        let kernel = fake(true, move |block| {
            block.register += 1;
            finished.fetch_add(u64::from(block.index > 0), SeqCst);
            Ok(if block.index == 0 && finished.load(SeqCst) < 49_999 { Polling } else { Exited })
        });
        let limits = Limits { resident_blocks: 2, ..ROOMY };
        assert_eq!(finish(submit(&Scheduler::new(threads), &kernel, 50_000, limits)), Ok(()));
    }
}

#[test]
fn kernels_and_tasks_get_turns_whatever_their_priority() {
    for (threads, waiting) in THREAD_COUNTS.into_iter().flat_map(|count| [(count, Polling), (count, Preempted)]) {
        let scheduler = Scheduler::new(threads);
        let (turn, seen) = counter();
        let players: Vec<_> = (0..3u64)
            .map(|me| {
                let turn = turn.clone();
                let kernel = fake(true, move |block| {
                    if turn.load(SeqCst) == 1 + block.register * 3 + me {
                        block.register += 1;
                        turn.fetch_add(1, SeqCst);
                    }
                    Ok(if block.register == 5 { Exited } else { waiting })
                });
                submit(&scheduler, &kernel, 1, Limits { priority: -(me as i32), ..ROOMY })
            })
            .collect();
        scheduler.spawn(move || turn.store(1, SeqCst));
        assert!(players.into_iter().all(|player| finish(player).is_ok()));
        assert_eq!(seen.load(SeqCst), 16);
    }
}

#[test]
fn an_urgent_launch_overtakes_an_earlier_one() {
    let scheduler = Scheduler::new(1);
    let (open, gate) = channel::<()>();
    scheduler.spawn(move || gate.recv().unwrap_or_default());
    let order = Arc::new(Mutex::new(Vec::new()));
    let launches = [0, -1].map(|priority| {
        let order = order.clone();
        let kernel = fake(false, move |block| {
            order.lock().unwrap().extend((block.resumptions == 200).then_some(priority));
            Ok(if block.resumptions < 200 { Preempted } else { Exited })
        });
        submit(&scheduler, &kernel, 2, Limits { priority, ..ROOMY })
    });
    drop(open);
    assert!(launches.into_iter().all(|launch| finish(launch).is_ok()));
    assert_eq!(*order.lock().unwrap(), [-1, -1, 0, 0]);
}

#[test]
fn a_fault_or_a_panic_ends_only_its_own_launch() {
    for threads in THREAD_COUNTS {
        let scheduler = Scheduler::new(threads);
        let faulting =
            fake(true, |block| if block.index == 9 { Err(Fault::of_launch(FaultKind::Trap)) } else { Ok(Polling) });
        assert_eq!(finish(submit(&scheduler, &faulting, u32::MAX, ROOMY)).unwrap_err().kind, FaultKind::Trap);
        assert_eq!(faulting.runners.load(SeqCst), 0);
        let panicking = fake(false, |_| std::panic::resume_unwind(Box::new("broken")));
        let fault = finish(submit(&scheduler, &panicking, 100, ROOMY)).unwrap_err();
        assert_eq!(fault.kind, FaultKind::Internal("broken".to_owned()));
        scheduler.spawn(|| std::panic::resume_unwind(Box::new("broken")));
        assert_eq!(finish(submit(&scheduler, &fake(false, |_| Ok(Exited)), 100, ROOMY)), Ok(()));
    }
}

#[test]
fn a_barrier_for_more_blocks_than_fit_is_a_deadlock() {
    for threads in THREAD_COUNTS {
        let (scheduler, _) = impatient(threads, true);
        let limits = Limits { resident_blocks: 10, ..ROOMY };
        let fault = finish(submit(&scheduler, &barrier(11, |_| Polling), 11, limits)).unwrap_err();
        let FaultKind::Deadlock(waits) = &fault.kind else { panic!("{fault:?}") };
        assert!(waits.iter().map(|wait| wait.block.x).eq(0..10));
        assert_eq!((fault.origin, fault.block.x, fault.thread), (Some(Origin(0)), 0, Dim3::new(2, 2, 0)));
    }
}

#[test]
fn a_kernel_may_wait_for_a_host_that_can_still_act() {
    for threads in THREAD_COUNTS {
        let (scheduler, host) = impatient(threads, false);
        let (flag, seen) = counter();
        let kernel = fake(true, move |_| Ok(if seen.load(SeqCst) == 0 { Polling } else { Exited }));
        let launch = submit(&scheduler, &kernel, 30, ROOMY);
        wait_until(|| host.questions.load(SeqCst) > 20);
        flag.store(1, SeqCst);
        host.blocked.store(true, SeqCst);
        assert_eq!(finish(launch), Ok(()));
        assert_eq!(host.notices.load(SeqCst), 1);
    }
}

#[test]
fn a_kernel_may_wait_for_slow_work_elsewhere() {
    for threads in THREAD_COUNTS {
        let (scheduler, host) = impatient(threads, false);
        let (flag, seen) = counter();
        let waiter = fake(true, move |_| Ok(if seen.load(SeqCst) < 2 { Polling } else { Exited }));
        let waiter = submit(&scheduler, &waiter, 3, ROOMY);
        let step = move || {
            std::thread::sleep(Duration::from_millis(100));
            flag.fetch_add(1, SeqCst);
        };
        scheduler.spawn(step.clone());
        let slow = fake(false, move |_| {
            step();
            Ok(Exited)
        });
        let slow = submit(&scheduler, &slow, 1, ROOMY);
        host.blocked.store(true, SeqCst);
        assert_eq!((finish(slow), finish(waiter)), (Ok(()), Ok(())));
    }
}

#[test]
fn progress_is_visible_and_shutdown_ends_launches_in_flight() {
    for threads in THREAD_COUNTS {
        let scheduler = Scheduler::new(threads);
        let endless = fake(false, |block| Ok(if block.index < 40 { Exited } else { Preempted }));
        let launches =
            [submit(&scheduler, &endless, 1000, ROOMY), submit(&scheduler, &fake(true, |_| Ok(Polling)), 7, ROOMY)];
        wait_until(|| scheduler.progress()[0].blocks_done == 40);
        let seen: Vec<_> = scheduler.progress().iter().map(|launch| (launch.blocks_done, launch.blocks)).collect();
        assert_eq!(seen, [(40, 1000), (0, 7)]);
        scheduler.shutdown();
        assert!(launches.iter().all(|launch| launch.try_recv() == Ok(Ok(()))));
        assert_eq!((scheduler.started_threads(), endless.runners.load(SeqCst)), (0, 0));
        assert_eq!(finish(submit(&scheduler, &barrier(3, |_| Polling), 3, ROOMY)), Ok(()));
    }
}

#[test]
fn a_worker_has_its_own_rounding_mode_and_takes_no_signals() {
    unsafe extern "C" {
        safe fn fesetround(mode: i32) -> i32;
        safe fn fegetround() -> i32;
    }
    const UPWARD: i32 = if cfg!(target_arch = "x86_64") { 0x800 } else { 0x40_0000 };
    let blocked_signals = || {
        let status = std::fs::read_to_string("/proc/thread-self/status").unwrap();
        u64::from_str_radix(status.lines().find_map(|line| line.strip_prefix("SigBlk:\t")).unwrap(), 16).unwrap()
    };
    let (scheduler, before, (sender, receiver)) = (Scheduler::new(1), blocked_signals(), channel());
    assert_eq!(fesetround(UPWARD), 0);
    scheduler.spawn(move || sender.send((fegetround(), blocked_signals())).unwrap());
    fesetround(0);
    let (mode, blocked) = receiver.recv_timeout(FOREVER).unwrap();
    assert_eq!((mode, blocked >> (libc::SIGINT - 1) & 1, blocked >> (libc::SIGSEGV - 1) & 1), (0, 1, 0));
    assert_eq!(blocked_signals(), before);
}
