//! Buffers and lengths that direct IO accepts.

use std::{collections::VecDeque, mem};

use bytes::{Buf, BufMut, BytesMut};
use parking_lot::Mutex;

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

/// Sizes of buffers for reading are rounded up to this, so that they fit later reads. Smaller ones are not kept.
const SIZE_STEP_BYTES: usize = 128 << 10;
const MAX_SPARE_BYTES: usize = 32 << 20;
const LARGEST_SPARE_BYTES: usize = 4 << 20;

/// Oldest first. Clearing a new buffer costs a sixth of what serving a read from the disk does.
static SPARES: Mutex<VecDeque<BytesMut>> = Mutex::new(VecDeque::new());

/// An aligned buffer to read into. It may hold what an earlier read left, and is kept for a later one.
pub struct ReadBuffer(BytesMut);

impl ReadBuffer {
    pub fn of_at_least(length: usize) -> Self {
        let is_kept = (SIZE_STEP_BYTES..=LARGEST_SPARE_BYTES).contains(&length);
        let length = if is_kept { length.next_multiple_of(SIZE_STEP_BYTES) } else { length };
        let spare = {
            let mut spares = SPARES.lock();
            let fits = |spare: &BytesMut| (length..=length + length / 4).contains(&spare.len());
            spares.iter().rposition(fits).and_then(|position| spares.remove(position))
        };
        Self(spare.unwrap_or_else(|| {
            let mut buffer = aligned(length);
            buffer.resize(length, 0);
            buffer
        }))
    }
}

impl AsRef<[u8]> for ReadBuffer {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl AsMut<[u8]> for ReadBuffer {
    fn as_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

impl Drop for ReadBuffer {
    fn drop(&mut self) {
        if (SIZE_STEP_BYTES..=LARGEST_SPARE_BYTES).contains(&self.0.len()) {
            let mut spares = SPARES.lock();
            spares.push_back(mem::take(&mut self.0));
            while spares.iter().map(BytesMut::len).sum::<usize>() > MAX_SPARE_BYTES {
                spares.pop_front();
            }
        }
    }
}
