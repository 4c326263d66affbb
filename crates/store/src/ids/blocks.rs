//! Lists of fixed-size items in blocks that each carry a checksum, so that one can be read alone.
//!
//! ```text
//! items, padded to 4064 bytes | salt u64 | block's number u64 | 12 zeros | checksum u32
//! ```

use std::ops::Range;

use bytes::{BufMut, Bytes, BytesMut};
use crc_fast::crc32_iscsi;

use crate::{
    blocks::{BLOCK_BYTES, aligned},
    disk::OpenFile,
    error::Error,
};

const ITEM_ROOM: usize = BLOCK_BYTES - TRAILER_BYTES;
const TRAILER_BYTES: usize = 32;
/// Read or written at a time.
pub const STEP_BLOCKS: u64 = 64;
const STEP_BYTES: usize = STEP_BLOCKS as usize * BLOCK_BYTES;

pub const fn items_per_block(item_bytes: usize) -> usize {
    ITEM_ROOM / item_bytes
}

pub fn blocks_for(items: usize, item_bytes: usize) -> u64 {
    items.div_ceil(items_per_block(item_bytes)) as u64
}

fn trailer(items: &[u8], salt: u64, number: u64) -> [u8; TRAILER_BYTES] {
    let mut trailer = [0; TRAILER_BYTES];
    let mut rest = &mut trailer[..];
    rest.put_u64_le(salt);
    rest.put_u64_le(number);
    rest.put_bytes(0, 12);
    rest.put_u32_le(crc32_iscsi(items));
    trailer
}

pub fn read(file: &OpenFile, salt: u64, numbers: Range<u64>) -> Result<Bytes, Error> {
    let position = |number| number * BLOCK_BYTES as u64;
    let blocks = file.read(position(numbers.start)..position(numbers.end))?;
    for (number, block) in numbers.zip(blocks.chunks(BLOCK_BYTES)) {
        let (items, stored) = block.split_at(ITEM_ROOM);
        if stored != trailer(items, salt, number) {
            return Err(file.damage(position(number), "a block does not match its checksum"));
        }
    }
    Ok(blocks)
}

/// The padding of a list's last block comes too.
pub fn items<const BYTES: usize>(blocks: &[u8]) -> impl Iterator<Item = [u8; BYTES]> {
    blocks.chunks(BLOCK_BYTES).flat_map(|block| block[..ITEM_ROOM].as_chunks().0).copied()
}

/// Reads the list that starts at `next_block`, and moves that past it.
pub fn read_list<Item, const BYTES: usize>(
    file: &OpenFile,
    salt: u64,
    next_block: &mut u64,
    count: usize,
    decode: fn([u8; BYTES]) -> Item,
) -> Result<Vec<Item>, Error> {
    let (mut list, end) = (Vec::with_capacity(count), *next_block + blocks_for(count, BYTES));
    while *next_block < end {
        let numbers = *next_block..end.min(*next_block + STEP_BLOCKS);
        *next_block = numbers.end;
        list.extend(items(&read(file, salt, numbers)?).take(count - list.len()).map(decode));
    }
    Ok(list)
}

pub struct BlockWriter {
    file: OpenFile,
    salt: u64,
    buffer: BytesMut,
    written: u64,
}

impl BlockWriter {
    pub fn new(file: OpenFile, salt: u64) -> Self {
        Self { file, salt, buffer: aligned(STEP_BYTES), written: 0 }
    }

    #[inline]
    pub fn push<const BYTES: usize>(&mut self, item: [u8; BYTES]) -> Result<(), Error> {
        self.buffer.extend_from_slice(&item);
        if self.buffer.len() % BLOCK_BYTES == ITEM_ROOM { self.end_list() } else { Ok(()) }
    }

    /// The next item starts a block.
    pub fn end_list(&mut self) -> Result<(), Error> {
        let start = self.buffer.len() - self.buffer.len() % BLOCK_BYTES;
        if start < self.buffer.len() {
            self.buffer.resize(start + ITEM_ROOM, 0);
            let number = (self.written + start as u64) / BLOCK_BYTES as u64;
            let trailer = trailer(&self.buffer[start..], self.salt, number);
            self.buffer.put_slice(&trailer);
        }
        if self.buffer.len() == STEP_BYTES { self.flush() } else { Ok(()) }
    }

    pub fn write_list<const BYTES: usize>(&mut self, mut list: impl Iterator<Item = [u8; BYTES]>) -> Result<(), Error> {
        list.try_for_each(|item| self.push(item))?;
        self.end_list()
    }

    fn flush(&mut self) -> Result<(), Error> {
        if !self.buffer.is_empty() {
            self.file.write_at(&self.buffer, self.written)?;
        }
        self.written += self.buffer.len() as u64;
        self.buffer.clear();
        Ok(())
    }

    pub fn finish(mut self) -> Result<(), Error> {
        self.flush()?;
        self.file.sync()
    }
}
