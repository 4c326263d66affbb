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

/// Reads a range of whole frames at once. `visit` also gets the buffer that they lie in.
pub fn visit_frames(
    file: &OpenFile,
    group: GroupId,
    range: Range<u64>,
    mut visit: impl FnMut(&Bytes, FrameView<'_>) -> ControlFlow<()>,
) -> Result<(), Error> {
    let buffer = file.read(range.clone())?;
    let mut used = 0;
    while used < buffer.len() {
        let frame = verify(file, group, &buffer[used..], range.start + used as u64)?;
        used += frame.bytes.len();
        if visit(&buffer, frame).is_break() {
            break;
        }
    }
    Ok(())
}

/// Visits all frames without the index's help, in bounded memory.
pub fn visit_file(
    directory: &Directory,
    group: GroupId,
    segment: &SegmentFile,
    mut visit: impl FnMut(FrameView<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let file = directory.open(&segment.id.data_name(), Access::Blocks)?;
    let claimed = |window: &[u8]| window.first_chunk().map_or(frame::HEADER_BYTES, FrameView::claimed_length);
    let mut window = Bytes::new();
    let mut position = 0;
    while position < segment.length {
        // The first read may only bring the header, and with it the length.
        for _ in 0..2 {
            if window.len() < claimed(&window) {
                let wanted = WINDOW_BYTES.max(claimed(&window) as u64);
                window = file.read(position..segment.length.min(position + wanted))?;
            }
        }
        let frame = verify(&file, group, &window, position)?;
        let length = frame.bytes.len();
        visit(frame)?;
        position += length as u64;
        window = window.slice(length..);
    }
    Ok(())
}
