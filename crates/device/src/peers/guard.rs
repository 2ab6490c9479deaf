//! Stops a kernel that uses another device's memory or writes what it may only read, as a card does.
//!
//! All devices share one address space, and engines make one range check. But a wrong pointer nearly always arrives as
//! an argument. Passing one is no fault, so such a launch runs under an observer, and fails only if it gets there.

use std::sync::{Arc, OnceLock};

use softwarp_engine::{BlockObserver, Event, Executable, FaultKind, Launch, Observer, PendingAccess, Values, demangle};
use softwarp_ir::{Kernel, Operation, Origin, Space, WARP_SIZE, bank};
use softwarp_memory::ALIGNMENT;

use crate::{KernelFailure, Platform};

/// Watches one launch.
pub(crate) struct Guard {
    platform: Arc<Platform>,
    device: u32,
    failure: OnceLock<KernelFailure>,
}

struct Watcher {
    guard: Arc<Guard>,
    kernel: Arc<Kernel>,
    launch: Arc<Launch>,
    /// The last addresses that could be read and written, in units of [`ALIGNMENT`].
    last: [u64; 2],
}

impl Guard {
    /// A guard and what to run in place of the kernel, if any argument of the launch points out of the device's reach, or
    /// to memory that it may only read.
    pub fn if_needed(
        platform: &Arc<Platform>,
        device: u32,
        kernel: &Arc<Kernel>,
        launch: &Launch,
    ) -> Option<(Arc<Guard>, Arc<dyn Executable>)> {
        let engine = platform.peers.engine.get()?;
        let mut words = kernel.parameters.iter().flat_map(|parameter| {
            let bytes = &launch.bank[(bank::PARAMETERS + parameter.offset) as usize..][..parameter.bytes as usize];
            bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word))
        });
        let has_peers = platform.device_count() > 1;
        words.find(|&word| {
            has_peers && platform.out_of_reach(device, word).is_some() || platform.is_read_only(device, word)
        })?;
        let guard = Arc::new(Guard { platform: platform.clone(), device, failure: OnceLock::new() });
        Some((guard.clone(), engine(guard).load(kernel.clone())))
    }

    pub fn failure(&self) -> Option<KernelFailure> {
        self.failure.get().cloned()
    }
}

impl Observer for Guard {
    fn block_observer(self: Arc<Self>, kernel: &Arc<Kernel>, launch: &Arc<Launch>) -> Box<dyn BlockObserver> {
        Box::new(Watcher { guard: self, kernel: kernel.clone(), launch: launch.clone(), last: [0; 2] })
    }
}

impl BlockObserver for Watcher {
    fn accesses(&mut self, event: &Event, pending: &mut dyn PendingAccess) {
        let operation = event.instruction.operation;
        if let Operation::Load(access) | Operation::Store(access) | Operation::Atomic(access, _) = operation
            && matches!(access.space, Space::Global | Space::Generic)
            && let Values::Wide(addresses) = pending.argument(0)
        {
            let lanes = (0..WARP_SIZE).filter(|lane| event.lanes >> lane & 1 == 1);
            let mut addresses = lanes.map(|lane| addresses[lane].wrapping_add_signed(access.offset.into()));
            let write = !matches!(operation, Operation::Load(_));
            if let Some(address) = addresses.find(|&address| !self.reaches(address, write)) {
                let kind =
                    FaultKind::IllegalAddress { space: Space::Global, address, bytes: access.total_bytes(), write };
                let message = || self.message(event.instruction.origin, address);
                self.guard.failure.get_or_init(|| KernelFailure { kind, message: message() });
                return self.launch.cancel();
            }
        }
        pending.perform(event.lanes);
    }
}

impl Watcher {
    fn reaches(&mut self, address: u64, write: bool) -> bool {
        let (Guard { platform, device, .. }, last) = (&*self.guard, &mut self.last[usize::from(write)]);
        let reaches = address / ALIGNMENT == *last
            || platform.out_of_reach(*device, address).is_none() && !(write && platform.is_read_only(*device, address));
        if reaches {
            *last = address / ALIGNMENT;
        }
        reaches
    }

    fn message(&self, origin: Origin, address: u64) -> String {
        let line = self.kernel.frames(origin).into_iter().next_back();
        let (what, advice) = match self.guard.platform.out_of_reach(self.guard.device, address) {
            Some(_) => (
                "memory of another device",
                "Choose that device with cudaSetDevice, copy the data, or call cudaDeviceEnablePeerAccess.",
            ),
            None => {
                ("for reading only", "Grant writing with cuMemSetAccess, or register it without the read-only flag.")
            }
        };
        format!(
            "kernel {} made an illegal access: {address:#x} is {what}{}\n  {advice}",
            demangle(&self.kernel.name),
            line.map(|frame| format!("\n  at {}:{}", frame.file, frame.line)).unwrap_or_default(),
        )
    }
}
