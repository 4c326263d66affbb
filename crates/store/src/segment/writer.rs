//! Appends frames to a segment in large aligned writes.

use std::borrow::BorrowMut;

use bytes::{BufMut, BytesMut};

use super::{SegmentFile, index::NewMarks};
use crate::{
    blocks::aligned,
    disk::{Access, Directory, OpenFile},
    error::Error,
    frame::{Frame, FrameView, GroupId},
};

const WRITE_BYTES: usize = 2 << 20;

pub fn write_buffer() -> BytesMut {
    aligned(WRITE_BYTES)
}

/// One run of frames. It ends on a block boundary, so that no later run rewrites a durable block.
pub struct SegmentWriter<Buffer> {
    directory: Directory,
    group: GroupId,
    segment: SegmentFile,
    file: OpenFile,
    marks: NewMarks,
    buffer: Buffer,
    written: u64,
}

impl<Buffer: BorrowMut<BytesMut>> SegmentWriter<Buffer> {
    pub fn open(directory: &Directory, group: GroupId, segment: SegmentFile, buffer: Buffer) -> Result<Self, Error> {
        Self::open_for(Access::Blocks, directory, group, segment, buffer)
    }

    pub fn open_for(
        access: Access,
        directory: &Directory,
        group: GroupId,
        segment: SegmentFile,
        mut buffer: Buffer,
    ) -> Result<Self, Error> {
        let file = directory.open_or_create(&segment.id.data_name(), access)?;
        buffer.borrow_mut().clear();
        let (directory, marks) = (directory.clone(), NewMarks::after(&segment));
        Ok(Self { directory, group, segment, file, marks, buffer, written: segment.length })
    }

    pub fn segment(&self) -> &SegmentFile {
        &self.segment
    }

    pub fn push(&mut self, frame: &FrameView<'_>) -> Result<(), Error> {
        self.marks.add_frame(&mut self.segment, frame);
        let mut rest = frame.bytes;
        while !rest.is_empty() {
            let buffer = self.buffer.borrow_mut();
            let (now, later) = rest.split_at(rest.len().min(WRITE_BYTES - buffer.len()));
            buffer.put_slice(now);
            rest = later;
            if buffer.len() == WRITE_BYTES {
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
    pub fn finish(mut self) -> Result<SegmentFile, Error> {
        // Padding is a frame like any other, so that zeroed blocks are known for damage.
        self.push_new(&Frame::padding(self.group, self.segment.length as usize))?;
        self.pause()
    }

    /// Leaves the run to be continued by another writer. Unless it is finished, both need [`Access::Bytes`].
    pub fn pause(mut self) -> Result<SegmentFile, Error> {
        self.flush()?;
        self.marks.write(&self.directory, self.segment.id)?;
        Ok(self.segment)
    }

    fn flush(&mut self) -> Result<(), Error> {
        let buffer = self.buffer.borrow_mut();
        self.file.write_at(buffer, self.written)?;
        self.written += buffer.len() as u64;
        buffer.clear();
        Ok(())
    }
}
