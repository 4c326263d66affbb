//! Walks a segment's frames and verifies each.

use std::ops::ControlFlow;

use bytes::Bytes;

use super::SegmentFile;
use crate::{
    disk::{Access, Directory, OpenFile},
    error::Error,
    frame::{self, FrameView, GroupId},
    window::Window,
};

fn verify<'a>(file: &OpenFile, group: GroupId, bytes: &'a [u8], position: u64) -> Result<FrameView<'a>, Error> {
    FrameView::verified(bytes)
        .filter(|frame| frame.group == group)
        .ok_or_else(|| file.damage(position, frame::MISMATCH))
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
    position: u64,
    window: Window,
}

impl Frames {
    pub fn open(directory: &Directory, group: GroupId, segment: &SegmentFile) -> Result<Self, Error> {
        let file = directory.open(&segment.id.data_name(), Access::Blocks)?;
        Ok(Self { file, group, position: 0, window: Window::up_to(segment.length) })
    }

    /// The bytes of one verified frame.
    pub fn read_next(&mut self) -> Result<Option<Bytes>, Error> {
        if self.position == self.window.end {
            return Ok(None);
        }
        let header = self.window.get(&self.file, self.position, frame::HEADER_BYTES)?;
        let claimed = header.first_chunk().map_or(0, FrameView::claimed_length);
        let bytes = self.window.get(&self.file, self.position, claimed)?;
        self.position += verify(&self.file, self.group, &bytes, self.position)?.bytes.len() as u64;
        Ok(Some(bytes))
    }
}
