//! Buffers and lengths that direct IO accepts.

use bytes::{Buf, BufMut, BytesMut};

pub const BLOCK_BYTES: usize = 4096;

/// An empty buffer that starts on a block boundary and holds `capacity` bytes without moving.
pub fn aligned(capacity: usize) -> BytesMut {
    let mut buffer = BytesMut::with_capacity(capacity + BLOCK_BYTES);
    let skip = buffer.as_ptr().addr().wrapping_neg() % BLOCK_BYTES;
    buffer.put_bytes(0, skip);
    buffer.advance(skip);
    buffer
}

pub fn whole_blocks(bytes: usize) -> usize {
    bytes.next_multiple_of(BLOCK_BYTES)
}
