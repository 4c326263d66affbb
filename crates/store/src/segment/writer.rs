//! Appends frames to a segment in large aligned writes.

use bytes::{BufMut, BytesMut};

use super::{SegmentFile, index::NewMarks};
use crate::{
    blocks::{aligned, whole_blocks},
    disk::{Access, Directory, OpenFile},
    error::Error,
    frame::{self, Frame, FrameView, GroupId, Kind},
};

const WRITE_BYTES: usize = 2 << 20;

pub fn write_buffer() -> BytesMut {
    aligned(WRITE_BYTES)
}

/// One run of frames. It ends on a block boundary, so that no later run rewrites a durable block.
pub struct SegmentWriter<'a> {
    directory: &'a Directory,
    group: GroupId,
    segment: &'a mut SegmentFile,
    file: OpenFile,
    marks: NewMarks,
    buffer: &'a mut BytesMut,
    written: u64,
}

impl<'a> SegmentWriter<'a> {
    pub fn open(
        directory: &'a Directory,
        group: GroupId,
        segment: &'a mut SegmentFile,
        buffer: &'a mut BytesMut,
    ) -> Result<Self, Error> {
        let file = directory.open_or_create(&segment.id.data_name(), Access::Blocks)?;
        buffer.clear();
        Ok(Self { directory, group, marks: NewMarks::after(segment), written: segment.length, segment, file, buffer })
    }

    pub fn push(&mut self, frame: &FrameView<'_>) -> Result<(), Error> {
        self.marks.add_frame(self.segment, frame);
        let mut rest = frame.bytes;
        while !rest.is_empty() {
            let (now, later) = rest.split_at(rest.len().min(WRITE_BYTES - self.buffer.len()));
            self.buffer.put_slice(now);
            rest = later;
            if self.buffer.len() == WRITE_BYTES {
                self.flush()?;
            }
        }
        Ok(())
    }

    pub fn push_new(&mut self, frame: &Frame) -> Result<(), Error> {
        let mut encoded = BytesMut::with_capacity(frame.length());
        frame.encode(&mut encoded);
        self.push(&FrameView::trusted(&encoded).expect("a frame parses as it was encoded"))
    }

    /// Writes what is left. Syncing is the caller's, once for many runs.
    pub fn finish(mut self) -> Result<(), Error> {
        // Padding is a frame like any other, so that zeroed blocks are known for damage.
        let used = self.buffer.len() + frame::HEADER_BYTES;
        let zeros = vec![0; whole_blocks(used) - used];
        self.push_new(&Frame::raw(Kind::Padding, self.group, 0, zeros.into()))?;
        self.flush()?;
        self.marks.write(self.directory, self.segment.id)
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.file.write_at(self.buffer, self.written)?;
        self.written += self.buffer.len() as u64;
        self.buffer.clear();
        Ok(())
    }
}
