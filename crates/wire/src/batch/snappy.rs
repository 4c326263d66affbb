//! Snappy as clients send it: one raw block, or the blocks of Java's xerial framing.

use bytes::Buf;

use super::inflate::{Blocks, room};
use super::{BatchError, Codec, MAX_DECOMPRESSED_BYTES};

const UNDECODABLE: BatchError = BatchError::Undecodable(Codec::Snappy);
const XERIAL_MAGIC: &[u8] = b"\x82SNAPPY\0";
/// A version and the oldest compatible one. Some clients write them little-endian, and readers
/// pay them no heed.
const XERIAL_VERSION_BYTES: usize = 8;
/// Snappy's best is a 64-byte copy in 3 bytes.
const MAX_EXPANSION: usize = 22;

pub(super) struct SnappyBlocks<'a> {
    rest: &'a [u8],
    framed: bool,
}

impl<'a> SnappyBlocks<'a> {
    pub fn new(body: &'a [u8]) -> Result<Self, BatchError> {
        Ok(match body.strip_prefix(XERIAL_MAGIC) {
            Some(rest) => Self { rest: rest.get(XERIAL_VERSION_BYTES..).ok_or(UNDECODABLE)?, framed: true },
            None => Self { rest: body, framed: false },
        })
    }
}

impl Blocks for SnappyBlocks<'_> {
    fn next_block(&mut self, buffer: &mut Vec<u8>) -> Result<Option<usize>, BatchError> {
        if self.rest.is_empty() {
            return Ok(None);
        }
        let block_bytes =
            if self.framed { self.rest.try_get_u32().map_err(|_| UNDECODABLE)? as usize } else { self.rest.len() };
        let block = self.rest.split_off(..block_bytes).ok_or(UNDECODABLE)?;
        // A block can refer to any of its own output, so it cannot be streamed. Its declared size
        // is believed only if the bytes that arrived could produce it.
        let declared = snap::raw::decompress_len(block).map_err(|_| UNDECODABLE)?;
        if declared > block.len().saturating_mul(MAX_EXPANSION) {
            return Err(UNDECODABLE);
        }
        if declared > MAX_DECOMPRESSED_BYTES {
            return Err(BatchError::DecompressesTooLarge);
        }
        let decompressed = snap::raw::Decoder::new().decompress(block, room(buffer, declared));
        decompressed.map(Some).map_err(|_| UNDECODABLE)
    }
}
