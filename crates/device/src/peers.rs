//! Which device can reach whose memory, and which memory it may only read.

mod guard;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;
use softwarp_engine::{Engine, Observer};

pub(crate) use self::guard::Guard;
use crate::{Context, Location, MappingAccess, MemoryKind, Platform};

/// Makes an engine whose kernels this observer watches.
pub type ObservedEngine = Box<dyn Fn(Arc<dyn Observer>) -> Arc<dyn Engine> + Send + Sync>;

#[derive(Default)]
pub(crate) struct Peers {
    /// For a context and a peer whose memory it may use, their two devices.
    access: RwLock<BTreeMap<[u64; 2], [u32; 2]>>,
    engine: OnceLock<ObservedEngine>,
    /// Until any memory has been made read-only, launches need not ask.
    has_read_only: AtomicBool,
}

impl Context {
    /// Lets this context's kernels use the memory of `peer`, but not the other way round. False if they could already.
    pub fn enable_peer_access(&self, peer: &Context) -> bool {
        let mut access = self.platform().peers.access.write();
        access.insert([self.id(), peer.id()], [self.device(), peer.device()]).is_none()
    }

    /// Takes that back, after the work queued so far. False if there was no such access.
    pub fn disable_peer_access(&self, peer: &Context) -> bool {
        let (access, pair) = (&self.platform().peers.access, [self.id(), peer.id()]);
        if !access.read().contains_key(&pair) {
            return false;
        }
        self.state.wait_for_all();
        access.write().remove(&pair).is_some()
    }
}

impl Platform {
    /// Makes a kernel fail that is handed memory out of its reach, and uses it. Only the first call counts.
    pub fn guard_devices(&self, engine: ObservedEngine) {
        self.peers.engine.get_or_init(|| engine);
    }

    /// Whether kernels on `device` may read the byte at `address`, but not write it.
    pub fn is_read_only(&self, device: u32, address: u64) -> bool {
        self.peers.has_read_only.load(Ordering::Relaxed)
            && match self.mapping_at(address, device) {
                Ok((_, access)) => access == MappingAccess::Read,
                Err(_) => self.allocation_at(address).is_some_and(|found| found.is_registered_read_only()),
            }
    }

    /// The device that has the byte at `address`, if that is another one whose memory kernels on `device` cannot use.
    pub fn out_of_reach(&self, device: u32, address: u64) -> Option<u32> {
        let found = self.allocation_at(address).filter(|found| found.kind == MemoryKind::Device)?;
        if found.device == device {
            return None;
        }
        // Peer access covers neither mappings nor pools, which have lists of their own.
        let is_reached = if let Ok((_, access)) = self.mapping_at(address, device) {
            access != MappingAccess::None
        } else if let Some(pool) = self.pool_at(address) {
            pool.is_accessible(Location::Device(device))
        } else {
            self.peers.access.read().values().any(|pair| *pair == [device, found.device])
                // Those of graphs are not kept.
                || self.graph_memory(found.address).is_some()
        };
        (!is_reached).then_some(found.device)
    }
}

impl Peers {
    pub fn note_read_only(&self) {
        self.has_read_only.store(true, Ordering::Relaxed);
    }

    /// The context has ended, and with it all access from it and to it.
    pub fn forget(&self, context: u64) {
        self.access.write().retain(|pair, _| !pair.contains(&context));
    }
}
