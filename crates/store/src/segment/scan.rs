//! Walks a segment's frames and verifies each.

use std::ops::{ControlFlow, Range};

use bytes::Bytes;

use super::SegmentFile;
use crate::{
    disk::{Access, Directory, OpenFile},
    error::Error,
    frame::{self, FrameView, GroupId},
};

const WINDOW_BYTES: u64 = 1 << 20;

fn verify<'a>(file: &OpenFile, group: GroupId, bytes: &'a [u8], position: u64) -> Result<FrameView<'a>, Error> {
    FrameView::verified(bytes)
        .filter(|frame| frame.group == group)
        .ok_or_else(|| file.damage(position, "a frame does not match its checksum"))
}

/// Visits the whole frames in `buffer`, which was read from `position` in `file`.
pub fn visit_frames(
    file: &OpenFile,
    group: GroupId,
    position: u64,
    buffer: &[u8],
    mut visit: impl FnMut(FrameView<'_>) -> ControlFlow<()>,
) -> Result<(), Error> {
    let mut used = 0;
    while used < buffer.len() {
        let frame = verify(file, group, &buffer[used..], position + used as u64)?;
        used += frame.bytes.len();
        if visit(frame).is_break() {
            break;
        }
    }
    Ok(())
}

/// All frames of a segment, read without the index's help and in bounded memory.
pub struct Frames {
    file: OpenFile,
    group: GroupId,
    unread: Range<u64>,
    /// The start of what is unread.
    window: Bytes,
}

impl Frames {
    pub fn open(directory: &Directory, group: GroupId, segment: &SegmentFile) -> Result<Self, Error> {
        let file = directory.open(&segment.id.data_name(), Access::Blocks)?;
        Ok(Self { file, group, unread: 0..segment.length, window: Bytes::new() })
    }

    /// The bytes of one verified frame.
    pub fn read_next(&mut self) -> Result<Option<Bytes>, Error> {
        if self.unread.is_empty() {
            return Ok(None);
        }
        let Range { start, end } = self.unread;
        // The first read may only bring the header, and with it the length.
        for _ in 0..2 {
            let claimed = self.window.first_chunk().map_or(frame::HEADER_BYTES, FrameView::claimed_length);
            if self.window.len() < claimed {
                self.window = self.file.read(start..end.min(start + WINDOW_BYTES.max(claimed as u64)))?;
            }
        }
        let length = verify(&self.file, self.group, &self.window, start)?.bytes.len();
        self.unread.start += length as u64;
        Ok(Some(self.window.split_to(length)))
    }
}
