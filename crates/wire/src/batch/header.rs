//! The fixed part at the front of every batch.

use bytes::{Buf, BufMut};

use super::{BatchError, Codec};

pub const HEADER_BYTES: usize = 61;
/// The base offset and the length itself, which the length does not count.
pub(super) const UNCOUNTED_BYTES: usize = 12;
/// The same in every message format, which is how they are told apart.
const MAGIC_POSITION: usize = 16;
const MAGIC: i8 = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BatchHeader {
    pub base_offset: i64,
    /// Of everything after this field.
    pub length: i32,
    pub leader_epoch: i32,
    /// Of everything after this field.
    pub crc: u32,
    pub attributes: i16,
    pub last_offset_delta: i32,
    pub base_timestamp: i64,
    pub max_timestamp: i64,
    pub producer_id: i64,
    pub producer_epoch: i16,
    pub base_sequence: i32,
    pub record_count: i32,
}

impl BatchHeader {
    pub const CODEC_MASK: i16 = 0x07;
    pub const LOG_APPEND_TIME: i16 = 0x08;
    pub const TRANSACTIONAL: i16 = 0x10;
    pub const CONTROL: i16 = 0x20;
    pub const DELETE_HORIZON: i16 = 0x40;

    /// Needs only the first [`HEADER_BYTES`], and so does not verify the checksum.
    pub fn parse(bytes: &[u8]) -> Result<Self, BatchError> {
        let mut rest = bytes;
        let base_offset = rest.try_get_i64().map_err(|_| BatchError::Truncated)?;
        let length = rest.try_get_i32().map_err(|_| BatchError::Truncated)?;
        // An old message is shorter than a batch's header, and deserves the more helpful answer.
        let reaches_magic = length > (MAGIC_POSITION - UNCOUNTED_BYTES) as i32;
        match bytes.get(MAGIC_POSITION).filter(|_| reaches_magic).map(|&magic| magic as i8) {
            None | Some(MAGIC) => {}
            Some(old @ (0 | 1)) => return Err(BatchError::OldFormat(old)),
            Some(unknown) => return Err(BatchError::UnknownFormat(unknown)),
        }
        if length < (HEADER_BYTES - UNCOUNTED_BYTES) as i32 {
            return Err(BatchError::LengthTooSmall(length));
        }
        if bytes.len() < HEADER_BYTES {
            return Err(BatchError::Truncated);
        }
        let leader_epoch = rest.get_i32();
        rest.advance(size_of_val(&MAGIC));
        Ok(Self {
            base_offset,
            length,
            leader_epoch,
            crc: rest.get_u32(),
            attributes: rest.get_i16(),
            last_offset_delta: rest.get_i32(),
            base_timestamp: rest.get_i64(),
            max_timestamp: rest.get_i64(),
            producer_id: rest.get_i64(),
            producer_epoch: rest.get_i16(),
            base_sequence: rest.get_i32(),
            record_count: rest.get_i32(),
        })
    }

    pub fn to_bytes(&self) -> [u8; HEADER_BYTES] {
        let mut bytes = [0; HEADER_BYTES];
        let mut rest = &mut bytes[..];
        rest.put_i64(self.base_offset);
        rest.put_i32(self.length);
        rest.put_i32(self.leader_epoch);
        rest.put_i8(MAGIC);
        rest.put_u32(self.crc);
        rest.put_i16(self.attributes);
        rest.put_i32(self.last_offset_delta);
        rest.put_i64(self.base_timestamp);
        rest.put_i64(self.max_timestamp);
        rest.put_i64(self.producer_id);
        rest.put_i16(self.producer_epoch);
        rest.put_i32(self.base_sequence);
        rest.put_i32(self.record_count);
        bytes
    }

    /// The offset after the last one in the batch's range.
    pub fn end_offset(&self) -> i64 {
        self.base_offset.saturating_add(i64::from(self.last_offset_delta) + 1)
    }

    /// Of the whole batch, header included.
    pub fn total_bytes(&self) -> usize {
        UNCOUNTED_BYTES + self.length.max(0) as usize
    }

    pub fn codec(&self) -> Result<Codec, BatchError> {
        Codec::from_id(self.attributes & Self::CODEC_MASK)
    }

    pub fn is_compressed(&self) -> bool {
        self.attributes & Self::CODEC_MASK != 0
    }

    pub fn has_log_append_time(&self) -> bool {
        self.attributes & Self::LOG_APPEND_TIME != 0
    }

    pub fn is_transactional(&self) -> bool {
        self.attributes & Self::TRANSACTIONAL != 0
    }

    /// When compaction may remove its tombstones, or the marker that it is.
    pub fn delete_horizon(&self) -> Option<i64> {
        (self.attributes & Self::DELETE_HORIZON != 0).then_some(self.base_timestamp)
    }

    pub fn is_control(&self) -> bool {
        self.attributes & Self::CONTROL != 0
    }
}
