//! Stream-ordered allocation, from each device's default pool. The pool keeps no memory that is not in use.

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering};

use crate::boundary::{In, Out};
use crate::code::{Code, Result, require};
use crate::handles;
use crate::runtime::{self, Device, NullStream, StreamHandle, runtime};

const RELEASE_THRESHOLD: c_int = 4;
const RESERVED_CURRENT: c_int = 5;
const RESERVED_HIGHEST: c_int = 6;
const USED_CURRENT: c_int = 7;
const USED_HIGHEST: c_int = 8;

/// A pool's handle, and its settings, which are only remembered.
pub struct Pool {
    handle: usize,
    /// The attributes 1 to 3.
    reuse_policies: [AtomicI32; 3],
    release_threshold: AtomicU64,
}

stream_api!(
    fn cudaMallocAsync(null: NullStream, pointer: Out<u64>, bytes: u64, stream: StreamHandle) -> Result {
        let stream = runtime::stream(null, stream)?;
        pointer.set(0)?;
        pointer.set(stream.allocate(bytes)?)
    }

    fn cudaMallocFromPoolAsync(
        null: NullStream,
        pointer: Out<u64>,
        bytes: u64,
        pool: usize,
        stream: StreamHandle,
    ) -> Result {
        require(owner(pool)?.context.id() == runtime::stream(null, stream)?.context_id())?;
        cudaMallocAsync(null, pointer, bytes, stream)
    }

    fn cudaFreeAsync(null: NullStream, address: u64, stream: StreamHandle) -> Result {
        crate::checking::freeing(address);
        let stream = runtime::stream(null, stream)?;
        if address == 0 { Ok(()) } else { Ok(stream.free(address)?) }
    }
);

api!(
    fn cudaDeviceGetDefaultMemPool(pool: Out<usize>, ordinal: c_int) -> Result {
        pool.set(runtime()?.device(ordinal)?.pool.handle)
    }

    fn cudaDeviceGetMemPool(pool: Out<usize>, ordinal: c_int) -> Result {
        cudaDeviceGetDefaultMemPool(pool, ordinal)
    }

    fn cudaDeviceSetMemPool(ordinal: c_int, pool: usize) -> Result {
        require(runtime()?.device(ordinal)?.pool.handle == pool)
    }

    /// A default pool cannot be destroyed, and there are no others.
    fn cudaMemPoolDestroy(pool: usize) -> Result {
        owner(pool).and(Err(Code::InvalidValue))
    }

    fn cudaMemPoolTrimTo(pool: usize, _bytes: u64) -> Result {
        owner(pool).map(drop)
    }

    /// The value is an `int` for a policy, and has 64 bits otherwise.
    fn cudaMemPoolGetAttribute(pool: usize, attribute: c_int, value: Out<c_int>) -> Result {
        let device = owner(pool)?;
        let wide = match attribute {
            1..=3 => return value.set(device.pool.reuse_policies[attribute as usize - 1].load(Ordering::Relaxed)),
            RELEASE_THRESHOLD => device.pool.release_threshold.load(Ordering::Relaxed),
            RESERVED_CURRENT | USED_CURRENT => device.context.pool_usage().current,
            RESERVED_HIGHEST | USED_HIGHEST => device.context.pool_usage().highest,
            _ => return Err(Code::InvalidValue),
        };
        // SAFETY: these attributes have 64 bits.
        unsafe { value.set_all(&[wide]) }
    }

    fn cudaMemPoolSetAttribute(pool: usize, attribute: c_int, value: In<u32>) -> Result {
        let device = owner(pool)?;
        // SAFETY: it is read only for attributes that have 64 bits.
        let wide = || Ok::<_, Code>(u64::from(value.get()?) | u64::from(unsafe { value.at(1) }?) << 32);
        match attribute {
            1..=3 => device.pool.reuse_policies[attribute as usize - 1].store(value.get()? as c_int, Ordering::Relaxed),
            RELEASE_THRESHOLD => device.pool.release_threshold.store(wide()?, Ordering::Relaxed),
            RESERVED_HIGHEST | USED_HIGHEST if wide()? == 0 => device.context.reset_pool_highest(),
            _ => return Err(Code::InvalidValue),
        }
        Ok(())
    }
);

impl Default for Pool {
    fn default() -> Pool {
        Pool { handle: handles::fresh(), reuse_policies: [1; 3].map(AtomicI32::new), release_threshold: 0.into() }
    }
}

fn owner(pool: usize) -> Result<Arc<Device>> {
    runtime()?.active_devices().into_iter().find(|device| device.pool.handle == pool).ok_or(Code::InvalidValue)
}
