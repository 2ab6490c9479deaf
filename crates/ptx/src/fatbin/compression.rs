//! The two ways in which an entry is compressed: an LZ4 block (CUDA 12) and a zstd frame (CUDA 13).

use std::io::Read;

use ruzstd::decoding::{FrameDecoder, StreamingDecoder};

use crate::limits::TEXT_BYTES;

/// One byte of an LZ4 block stands for at most this many.
const LZ4_MAX_RATIO: usize = 255;

#[derive(Clone, Copy, Debug)]
pub(super) enum Compression {
    None,
    Lz4 { expanded_bytes: u64 },
    Zstd { expanded_bytes: u64 },
}

impl Compression {
    /// Never produces more than the entry's header announced, whatever the payload says.
    pub fn expand(self, payload: &[u8]) -> Result<Vec<u8>, String> {
        let announced = match self {
            Compression::None => payload.len() as u64,
            Compression::Lz4 { expanded_bytes } | Compression::Zstd { expanded_bytes } => expanded_bytes,
        };
        if announced > TEXT_BYTES as u64 {
            return Err(format!("its {announced} bytes are over the limit of {TEXT_BYTES}"));
        }
        let announced = announced as usize;
        let bytes = match self {
            Compression::None => payload.to_vec(),
            Compression::Lz4 { .. } => lz4(payload, announced).map_err(|error| format!("bad LZ4 data ({error})"))?,
            Compression::Zstd { .. } => zstd(payload, announced).map_err(|error| format!("bad zstd data ({error})"))?,
        };
        if bytes.len() != announced {
            return Err(format!("it does not expand to the {announced} bytes that its header gives"));
        }
        Ok(bytes)
    }
}

fn lz4(payload: &[u8], announced: usize) -> Result<Vec<u8>, lz4_flex::block::DecompressError> {
    lz4_flex::block::decompress(payload, announced.min(payload.len() * LZ4_MAX_RATIO))
}

fn zstd(payload: &[u8], announced: usize) -> std::io::Result<Vec<u8>> {
    // A frame in one segment has a window as large as its content, which may be past the decoder's default limit.
    const ORDINARY_WINDOW_BYTES: usize = 1 << 27;
    let mut frame = FrameDecoder::new();
    frame.set_max_window_size(announced.max(ORDINARY_WINDOW_BYTES) as u64);
    let decoder = StreamingDecoder::new_with_decoder(payload, frame).map_err(std::io::Error::other)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(announced + 1).map_err(std::io::Error::other)?;
    decoder.take(announced as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
