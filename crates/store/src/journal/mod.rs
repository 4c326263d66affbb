//! The log that all groups of a node share, so that one sync serves them all.

mod files;
mod images;
mod replay;
mod tail;

use std::{borrow::Cow, sync::Arc};

use bytes::{Bytes, BytesMut};

pub(crate) use files::{FOLDER, file_name};
pub use files::{JournalFiles, Room};
pub(crate) use images::Images;
pub(crate) use replay::replay;
use tail::Tail;

use crate::{
    blocks::{BLOCK_BYTES, aligned},
    disk::{Access, OpenFile},
    error::Error,
    frame::Frame,
    write,
};

/// Bounds one write's memory and the wait of a small request behind large ones.
const WRITE_BYTES: usize = 2 << 20;
/// Small writes share a buffer of this size.
const BUFFER_BYTES: usize = 256 << 10;
/// Kept free in every file: a seal, the closing write, and a block that shows the file is uncut.
const RESERVED_BYTES: u64 = 3 * BLOCK_BYTES as u64;

/// Where a frame lies in the journal, or lay before it was carried. Later frames compare greater.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: u64,
    pub position: u32,
    pub length: u32,
}

impl Place {
    pub(crate) fn range(self) -> std::ops::Range<u64> {
        self.position.into()..u64::from(self.position) + u64::from(self.length)
    }
}

pub struct Journal {
    files: Arc<JournalFiles>,
    number: u64,
    file: OpenFile,
    allocated_bytes: u64,
    position: u64,
    sealed: bool,
    buffer: BytesMut,
}

impl Journal {
    fn resume(files: Arc<JournalFiles>, number: u64, position: u64, sealed: bool) -> Result<Self, Error> {
        let file = files.directory.open(&file_name(number), Access::Blocks)?;
        let allocated_bytes = file.length()?;
        Ok(Self { files, number, file, allocated_bytes, position, sealed, buffer: BytesMut::new() })
    }

    /// Makes the first frames durable with one sync, and returns their places.
    ///
    /// Returns none while the journal has no room: call again once the mover has run or space
    /// is freed. An error must stop the node, because what the file holds is then unknown.
    pub fn write(&mut self, frames: &[Frame]) -> Result<Vec<Place>, Error> {
        let written = self.try_write(frames);
        self.files.note_journal_result(written).map(Option::unwrap_or_default)
    }

    /// Vouches for the last write, so that damage in it cannot pass for a torn tail.
    pub fn seal(&mut self) -> Result<(), Error> {
        if !self.sealed {
            let written = self.append(&[], false);
            self.files.note_journal_result(written)?;
        }
        Ok(())
    }

    /// Closes the current file early, so that the mover takes what a quiet node has left in it.
    pub fn close_file(&mut self) -> Result<(), Error> {
        // A mover with work to do will be back, and the last spare is kept for entries.
        if self.position > 0 && self.files.closed().is_empty() && self.files.room() == Room::Free {
            let closed = self.next_file();
            self.files.note_journal_result(closed)?;
        }
        Ok(())
    }

    pub fn is_sealed(&self) -> bool {
        self.sealed
    }

    fn try_write(&mut self, frames: &[Frame]) -> Result<Vec<Place>, Error> {
        let Some(first) = frames.first() else { return Ok(Vec::new()) };
        if self.position > 0 && first.length() > self.free_bytes() && !self.next_file()? {
            return Ok(Vec::new());
        }
        let (frames, places) = self.lay_out(frames);
        let frames = &frames[..];
        let needed_bytes = self.position + write::length(frames) as u64 + RESERVED_BYTES;
        if needed_bytes > self.allocated_bytes {
            let needed_bytes = needed_bytes.max(self.files.file_bytes());
            self.file.allocate(needed_bytes)?;
            self.allocated_bytes = needed_bytes;
        }
        let position = self.position;
        let written = self.append(frames, false)?;
        self.files.remember(self.number, position, written);
        Ok(places)
    }

    /// The first frames that fit one write, with padding that keeps others out of a large frame's blocks.
    fn lay_out<'a>(&self, frames: &'a [Frame]) -> (Cow<'a, [Frame]>, Vec<Place>) {
        // A frame larger than a file is written alone, and the file grows for it.
        let limit = write::HEADER_BYTES + self.free_bytes().min(WRITE_BYTES).max(frames[0].length());
        let large_bytes = self.files.large_frame_bytes();
        let (mut used, mut places, mut padded) = (write::HEADER_BYTES, Vec::new(), Vec::new());
        for (number, frame) in frames.iter().enumerate() {
            let is_apart = number > 0 && frame.length().max(frames[number - 1].length()) >= large_bytes;
            let padding = is_apart.then(|| Frame::padding(frame.group, used));
            let start = used + padding.as_ref().map_or(0, Frame::length);
            if start + frame.length() > limit {
                break;
            }
            if padding.is_some() && padded.is_empty() {
                padded.extend_from_slice(&frames[..number]);
            }
            if !padded.is_empty() {
                padded.extend(padding.into_iter().chain([frame.clone()]));
            }
            let position = (self.position as usize + start) as u32;
            places.push(Place { file: self.number, position, length: frame.length() as u32 });
            used = start + frame.length();
        }
        (if padded.is_empty() { frames[..places.len()].into() } else { padded.into() }, places)
    }

    fn free_bytes(&self) -> usize {
        let taken = self.position + RESERVED_BYTES + write::HEADER_BYTES as u64;
        self.files.file_bytes().saturating_sub(taken) as usize
    }

    /// Closes this file and goes on in the next, if there is one.
    fn next_file(&mut self) -> Result<bool, Error> {
        let number = self.number + 1;
        if !self.files.prepare(number)? {
            return Ok(false);
        }
        let next = Self::resume(self.files.clone(), number, 0, true)?;
        self.append(&[], true)?;
        *self = next;
        self.files.begin(number)?;
        Ok(true)
    }

    fn append(&mut self, frames: &[Frame], closes: bool) -> Result<Bytes, Error> {
        let length = write::length(frames);
        if self.buffer.capacity() < length {
            self.buffer = aligned(length.max(BUFFER_BYTES));
        }
        write::encode(self.files.salt(self.number), self.position, frames, closes, &mut self.buffer);
        let bytes = self.buffer.split().freeze();
        self.file.write_at(&bytes, self.position)?;
        self.file.sync()?;
        self.position += length as u64;
        self.sealed = frames.is_empty();
        Ok(bytes)
    }
}
