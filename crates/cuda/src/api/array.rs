//! CUDA arrays and their element formats.

use std::ffi::{c_int, c_uint};
use std::sync::Arc;

use softwarp_device::{Array, ArrayShape, Context, Extent};

use super::error::unsupported;
use super::types::CExtent;
use crate::boundary::{In, Out};
use crate::code::{Code, Result, require};
use crate::runtime::{device, runtime};

const LAYERED: c_uint = 1;
const SURFACE: c_uint = 2;
const CUBEMAP: c_uint = 4;
const GATHER: c_uint = 8;
const SPARSE_OR_DEFERRED: c_uint = 0xc0;

pub struct ArrayEntry {
    pub array: Array,
    pub context: Context,
    format: ChannelFormat,
    flags: c_uint,
}

/// A `cudaChannelFormatDesc`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ChannelFormat {
    bits: [c_int; 4],
    kind: c_int,
}

api!(
    fn cudaMallocArray(array: Out<usize>, format: In<ChannelFormat>, width: u64, height: u64, flags: c_uint) -> Result {
        require(flags & (LAYERED | CUBEMAP) == 0)?;
        cudaMalloc3DArray(array, format, CExtent { width, height, depth: 0 }, flags)
    }

    fn cudaMalloc3DArray(handle: Out<usize>, format: In<ChannelFormat>, extent: CExtent, flags: c_uint) -> Result {
        let (context, format) = (device()?.context.clone(), format.get()?);
        handle.set(0)?;
        if flags & SPARSE_OR_DEFERRED != 0 {
            return Err(unsupported("an array that is sparse or mapped later"));
        }
        require(flags & !(LAYERED | SURFACE | CUBEMAP | GATHER) == 0)?;
        let (layered, cubemap) = (flags & LAYERED != 0, flags & CUBEMAP != 0);
        let shape = ArrayShape { element_bytes: format.element_bytes()?, extent: extent.into(), layered, cubemap };
        let array = context.create_array(shape)?;
        handle.set(runtime()?.arrays.insert(Arc::new(ArrayEntry { array, context, format, flags })))
    }

    fn cudaFreeArray(handle: usize) -> Result {
        device()?;
        if handle == 0 { Ok(()) } else { Ok(runtime()?.arrays.remove(handle)?.context.synchronize()?) }
    }

    fn cudaArrayGetInfo(format: Out<ChannelFormat>, extent: Out<CExtent>, flags: Out<c_uint>, handle: usize) -> Result {
        let entry = runtime()?.arrays.get(handle)?;
        let Extent { width, height, depth } = entry.array.shape().extent;
        format.set_if_wanted(entry.format);
        extent.set_if_wanted(CExtent { width, height, depth });
        flags.set_if_wanted(entry.flags);
        Ok(())
    }

    fn cudaGetChannelDesc(format: Out<ChannelFormat>, handle: usize) -> Result {
        format.set(runtime()?.arrays.get(handle)?.format)
    }
);

#[unsafe(no_mangle)]
extern "C" fn softwarp_cudaCreateChannelDesc(x: c_int, y: c_int, z: c_int, w: c_int, kind: c_int) -> ChannelFormat {
    ChannelFormat { bits: [x, y, z, w], kind }
}

impl ChannelFormat {
    /// An element has one, two or four channels of one width.
    fn element_bytes(self) -> Result<u64> {
        let [width, ..] = self.bits;
        let channels = self.bits.iter().take_while(|&&bits| bits == width).count();
        let regular = matches!(channels, 1 | 2 | 4) && self.bits[channels..].iter().all(|&bits| bits == 0);
        let valid = match self.kind {
            // Signed and unsigned, then float.
            0 | 1 => matches!(width, 8 | 16 | 32),
            2 => matches!(width, 16 | 32),
            // Normalised integers: unsigned then signed, 8 then 16 bits, each with one, two and four channels.
            kind @ 5..=16 => width == 8 << ((kind - 5) / 3 % 2) && channels == 1 << ((kind - 5) % 3),
            4 | 17..=31 => return Err(unsupported("an array of a planar, packed or compressed format")),
            _ => false,
        };
        if regular && valid { Ok(width as u64 / 8 * channels as u64) } else { Err(Code::InvalidChannelDescriptor) }
    }
}
