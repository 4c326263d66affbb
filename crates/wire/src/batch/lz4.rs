//! The LZ4 frame format, as far as Kafka's Java client reads it.
//!
//! A general decoder also takes legacy frames, linked blocks and a missing end mark. Storing any
//! of those would stop every Java consumer at that offset.

use std::hash::Hasher;

use bytes::Buf;
use twox_hash::XxHash32;

use super::inflate::{Blocks, room};
use super::{BatchError, Codec};

const UNDECODABLE: BatchError = BatchError::Undecodable(Codec::Lz4);
const MAGIC: [u8; 4] = 0x184d_2204_u32.to_le_bytes();
/// Version 1, independent blocks, no dictionary.
const REQUIRED_FLAGS: u8 = 0x60;
const BLOCK_CHECKSUMS: u8 = 0x10;
const CONTENT_SIZE: u8 = 0x08;
const CONTENT_CHECKSUM: u8 = 0x04;
const STORED_BLOCK: u32 = 1 << 31;
/// Each further byte of a match's length adds at most this much.
const MAX_EXPANSION: usize = 255;

pub(super) struct Lz4Frame<'a> {
    rest: &'a [u8],
    max_block_bytes: usize,
    block_checksums: bool,
    declared_bytes: Option<u64>,
    produced_bytes: u64,
    content_hash: Option<XxHash32>,
    ended: bool,
}

impl<'a> Lz4Frame<'a> {
    pub fn new(body: &'a [u8]) -> Result<Self, BatchError> {
        Self::parse_descriptor(body).ok_or(UNDECODABLE)
    }

    fn parse_descriptor(body: &'a [u8]) -> Option<Self> {
        let descriptor = body.strip_prefix(&MAGIC)?;
        let (&[flags, block_size], mut rest) = descriptor.split_first_chunk()?;
        if flags & !(BLOCK_CHECKSUMS | CONTENT_SIZE | CONTENT_CHECKSUM) != REQUIRED_FLAGS {
            return None;
        }
        let max_block_bytes = match block_size {
            0x40 => 64 << 10,
            0x50 => 256 << 10,
            0x60 => 1 << 20,
            0x70 => 4 << 20,
            _ => return None,
        };
        let declared_bytes = if flags & CONTENT_SIZE != 0 { Some(rest.try_get_u64_le().ok()?) } else { None };
        let hash = XxHash32::oneshot(0, &descriptor[..descriptor.len() - rest.len()]);
        (rest.try_get_u8().ok()? == (hash >> 8) as u8).then(|| Self {
            rest,
            max_block_bytes,
            block_checksums: flags & BLOCK_CHECKSUMS != 0,
            declared_bytes,
            produced_bytes: 0,
            content_hash: (flags & CONTENT_CHECKSUM != 0).then(|| XxHash32::with_seed(0)),
            ended: false,
        })
    }

    fn word(&mut self) -> Result<u32, BatchError> {
        self.rest.try_get_u32_le().map_err(|_| UNDECODABLE)
    }

    fn check_end(&mut self) -> Result<(), BatchError> {
        let hash_matches = match self.content_hash.take() {
            Some(hash) => self.word()? == hash.finish_32(),
            None => true,
        };
        let size_matches = self.declared_bytes.is_none_or(|bytes| bytes == self.produced_bytes);
        self.ended = hash_matches && size_matches && self.rest.is_empty();
        if self.ended { Ok(()) } else { Err(UNDECODABLE) }
    }
}

impl Blocks for Lz4Frame<'_> {
    fn next_block(&mut self, buffer: &mut Vec<u8>) -> Result<Option<usize>, BatchError> {
        if self.ended {
            return Ok(None);
        }
        let word = self.word()?;
        if word == 0 {
            return self.check_end().map(|()| None);
        }
        // Java takes an empty stored block for the end mark, and other clients do not.
        let block_bytes = (word & !STORED_BLOCK) as usize;
        if block_bytes == 0 || block_bytes > self.max_block_bytes {
            return Err(UNDECODABLE);
        }
        let block = self.rest.split_off(..block_bytes).ok_or(UNDECODABLE)?;
        if self.block_checksums && self.word()? != XxHash32::oneshot(0, block) {
            return Err(UNDECODABLE);
        }
        let length = if word & STORED_BLOCK != 0 {
            room(buffer, block_bytes).copy_from_slice(block);
            block_bytes
        } else {
            let most = self.max_block_bytes.min(block_bytes * MAX_EXPANSION);
            lz4_flex::block::decompress_into(block, room(buffer, most)).map_err(|_| UNDECODABLE)?
        };
        self.produced_bytes += length as u64;
        if let Some(hash) = &mut self.content_hash {
            hash.write(&buffer[..length]);
        }
        Ok(Some(length))
    }
}
