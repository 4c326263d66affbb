//! Bytes on their way to a socket.

use std::collections::VecDeque;
use std::io::IoSlice;

use bytes::{Buf, Bytes};

/// Below this, a copy is cheaper than another slice in a vectored write.
const SHARE_FROM_BYTES: usize = 4 * 1024;
/// What an idle connection may keep of the buffer that its largest reply needed.
const RETAINED_BYTES: usize = 256 * 1024;

/// A reusable rope: one buffer of copied bytes, with large chunks spliced in by reference.
///
/// More frames may be appended while earlier ones are partly read.
#[derive(Debug, Default)]
pub struct Output {
    copied: Vec<u8>,
    /// How much of `copied` has been read.
    cursor: usize,
    /// In order of position, none before `cursor`, none empty.
    splices: VecDeque<Splice>,
    spliced_bytes: usize,
}

#[derive(Debug)]
struct Splice {
    /// The chunk comes before this position in `copied`.
    position: usize,
    chunk: Bytes,
}

impl Output {
    pub fn is_empty(&self) -> bool {
        !self.has_remaining()
    }

    #[inline]
    pub fn copy(&mut self, bytes: &[u8]) {
        self.copied.extend_from_slice(bytes);
    }

    pub fn share(&mut self, chunk: &Bytes) {
        if chunk.len() < SHARE_FROM_BYTES {
            return self.copy(chunk);
        }
        self.spliced_bytes += chunk.len();
        self.splices.push_back(Splice { position: self.copied.len(), chunk: chunk.clone() });
    }

    /// Appends what `write` appends, after its length.
    pub fn frame(&mut self, write: impl FnOnce(&mut Self)) {
        self.reclaim();
        let prefix = self.copied.len();
        self.copy(&[0; 4]);
        let before = self.remaining();
        write(self);
        let length = i32::try_from(self.remaining() - before).expect("a frame is under 2 GiB");
        self.copied[prefix..prefix + 4].copy_from_slice(&length.to_be_bytes());
    }

    /// Drops read bytes once they are the larger half, so that a rope which never quite drains
    /// does not grow for ever.
    fn reclaim(&mut self) {
        if self.cursor > self.copied.len() / 2 {
            self.copied.drain(..self.cursor);
            for splice in &mut self.splices {
                splice.position -= self.cursor;
            }
            self.cursor = 0;
        }
    }

    fn chunks(&self) -> impl Iterator<Item = &[u8]> {
        let mut from = self.cursor;
        let last = self.splices.back().map_or(from, |splice| splice.position);
        self.splices
            .iter()
            .flat_map(move |splice| {
                let before = &self.copied[from..splice.position];
                from = splice.position;
                [before, &splice.chunk[..]]
            })
            .chain([&self.copied[last..]])
            .filter(|chunk| !chunk.is_empty())
    }
}

impl Buf for Output {
    fn remaining(&self) -> usize {
        self.copied.len() - self.cursor + self.spliced_bytes
    }

    fn chunk(&self) -> &[u8] {
        match self.splices.front() {
            None => &self.copied[self.cursor..],
            Some(next) if next.position == self.cursor => &next.chunk,
            Some(next) => &self.copied[self.cursor..next.position],
        }
    }

    fn chunks_vectored<'a>(&'a self, slots: &mut [IoSlice<'a>]) -> usize {
        let mut filled = 0;
        for (slot, chunk) in slots.iter_mut().zip(self.chunks()) {
            *slot = IoSlice::new(chunk);
            filled += 1;
        }
        filled
    }

    fn advance(&mut self, mut count: usize) {
        let remaining = self.remaining();
        assert!(count <= remaining, "advanced {count} bytes with {remaining} left");
        while count > 0 {
            let step = count.min(self.chunk().len());
            count -= step;
            match self.splices.front_mut() {
                Some(next) if next.position == self.cursor => {
                    next.chunk.advance(step);
                    self.spliced_bytes -= step;
                    if next.chunk.is_empty() {
                        self.splices.pop_front();
                    }
                }
                _ => self.cursor += step,
            }
        }
        if self.is_empty() {
            self.cursor = 0;
            self.copied.clear();
            self.copied.shrink_to(RETAINED_BYTES);
        }
    }
}
