//! Reads a file from front to back in bounded memory.

use bytes::Bytes;

use crate::{disk::OpenFile, error::Error};

const READ_BYTES: usize = 1 << 20;

pub struct Window {
    /// Nothing from here on is read.
    pub end: u64,
    start: u64,
    bytes: Bytes,
}

impl Window {
    pub fn up_to(end: u64) -> Self {
        Self { end, start: 0, bytes: Bytes::new() }
    }

    /// `length` bytes at `position`, or as many as lie before the end.
    pub fn get(&mut self, file: &OpenFile, position: u64, length: usize) -> Result<Bytes, Error> {
        let position = position.min(self.end);
        let end_after = |length: usize| self.end.min(position + length as u64);
        if position < self.start || end_after(length) > self.start + self.bytes.len() as u64 {
            // Freed first, so that the same memory serves again.
            self.bytes = Bytes::new();
            (self.start, self.bytes) = (position, file.read(position..end_after(length.max(READ_BYTES)))?);
        }
        Ok(self.bytes.slice((position - self.start) as usize..(end_after(length) - self.start) as usize))
    }
}
