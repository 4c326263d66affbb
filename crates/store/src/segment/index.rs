//! A segment's sparse index: a mark about every 64 KiB, searched in place.
//!
//! New marks are not synced. They follow from the segment alone, so one that is missing or fails
//! its checksum is made again.

use std::ops::Range;

use bytes::{Buf, BufMut};
use crc_fast::crc32_iscsi;

use super::{Frames, SegmentFile, SegmentId, Span};
use crate::{
    disk::{Access, Directory, OpenFile},
    error::Error,
    frame::{FrameView, GroupId, Kind},
};

const SPACING_BYTES: u64 = 64 << 10;
const MARK_BYTES: usize = 36;
/// Read at once, which saves the last steps of a search their system calls.
const PAGE_BYTES: usize = 128 * MARK_BYTES;

/// The start of a frame, and what lies before it in the segment.
#[derive(Debug, Clone, Copy)]
pub struct Mark {
    position: u64,
    entry_index: u64,
    pub end_offset_before: i64,
    max_timestamp_before: i64,
}

impl Mark {
    fn before(file: &SegmentFile, entry_index: u64) -> Self {
        let Span { end_offset, max_timestamp, .. } = file.span;
        Self { position: file.length, entry_index, end_offset_before: end_offset, max_timestamp_before: max_timestamp }
    }

    fn encode(&self, out: &mut Vec<u8>) {
        let start = out.len();
        out.put_u64_le(self.position);
        out.put_u64_le(self.entry_index);
        out.put_i64_le(self.end_offset_before);
        out.put_i64_le(self.max_timestamp_before);
        out.put_u32_le(crc32_iscsi(&out[start..]));
    }

    fn decode(bytes: &[u8; MARK_BYTES]) -> Option<Self> {
        let (mut fields, mut checksum) = bytes.split_at(MARK_BYTES - 4);
        (crc32_iscsi(fields) == checksum.get_u32_le()).then(|| Self {
            position: fields.get_u64_le(),
            entry_index: fields.get_u64_le(),
            end_offset_before: fields.get_i64_le(),
            max_timestamp_before: fields.get_i64_le(),
        })
    }
}

/// Marks that are yet to be written, from the `first` of a segment's marks on.
pub struct NewMarks {
    first: u32,
    encoded: Vec<u8>,
}

impl NewMarks {
    pub fn after(file: &SegmentFile) -> Self {
        Self { first: file.marks, encoded: Vec::new() }
    }

    /// Counts a frame as appended to `file`.
    pub fn add_frame(&mut self, file: &mut SegmentFile, frame: &FrameView<'_>) {
        if let Some(header) = frame.batch_header() {
            // A reference stands for about as much as lies between two marks, or more.
            let spacing_bytes = if frame.kind == Kind::Reference { 1 } else { SPACING_BYTES };
            if file.length - file.last_mark_position >= spacing_bytes {
                Mark::before(file, frame.index).encode(&mut self.encoded);
                file.marks += 1;
                file.last_mark_position = file.length;
            }
            file.span.extend(Span::of(&header));
        }
        file.length += frame.bytes.len() as u64;
    }

    pub fn write(&self, directory: &Directory, id: SegmentId) -> Result<(), Error> {
        if self.encoded.is_empty() {
            return Ok(());
        }
        let file = directory.open_or_create(&id.index_name(), Access::Bytes)?;
        let position = u64::from(self.first) * MARK_BYTES as u64;
        let replaces_marks = file.length()? > position;
        file.write_at(&self.encoded, position)?;
        // A move that failed may have laid the frames out otherwise, and its marks would pass their checksums.
        if replaces_marks { file.sync() } else { Ok(()) }
    }
}

pub struct Index<'a> {
    directory: &'a Directory,
    group: GroupId,
    segment: &'a SegmentFile,
    stored: Option<OpenFile>,
    /// The latest that was read, with its position.
    page: Option<(usize, Vec<u8>)>,
    rebuilt: Option<NewMarks>,
}

impl<'a> Index<'a> {
    pub fn open(directory: &'a Directory, group: GroupId, segment: &'a SegmentFile) -> Self {
        let stored = (segment.marks > 0).then(|| directory.open(&segment.id.index_name(), Access::Bytes).ok());
        Self { directory, group, segment, stored: stored.flatten(), page: None, rebuilt: None }
    }

    /// Whole frames that hold the batch at `offset` and about `bytes` from there on, and the
    /// offset of the first mark after that batch.
    pub fn range(&mut self, offset: i64, bytes: usize) -> Result<(Range<u64>, i64), Error> {
        let first = self.last_where(0..self.segment.marks, |mark| mark.end_offset_before <= offset)?;
        let (start, next) = (self.mark(first)?, self.mark(first + 1)?);
        let latest_start = if start.end_offset_before == offset { start.position } else { next.position };
        let limit = latest_start.saturating_add(bytes as u64);
        let most_marks = (bytes as u64 / SPACING_BYTES + 1).min((self.segment.marks - first).into()) as u32;
        let last = self.last_where(first + 1..first + 1 + most_marks, |mark| mark.position <= limit)?;
        Ok((start.position..self.mark(last)?.position, next.end_offset_before))
    }

    /// Whole frames that hold the first entry after `index`, if there is one, and about `bytes` more.
    pub fn range_after_entry(&mut self, index: u64, bytes: usize) -> Result<Range<u64>, Error> {
        let first = self.last_where(0..self.segment.marks, |mark| mark.entry_index <= index.saturating_add(1))?;
        let start = self.mark(first)?.position;
        // Where compaction has left a hole, that entry may be the one at the next mark.
        let limit = start.saturating_add(bytes as u64);
        let furthest = (u64::from(first) + 2 + bytes as u64 / SPACING_BYTES).min(u64::from(self.segment.marks) + 1);
        let last = self.last_where(first + 2..furthest as u32, |mark| mark.position <= limit)?;
        Ok(start..self.mark(last)?.position)
    }

    /// An offset below which no record is as late as `timestamp`.
    pub fn offset_before_time(&mut self, timestamp: i64) -> Result<i64, Error> {
        let number = self.last_where(0..self.segment.marks, |mark| mark.max_timestamp_before < timestamp)?;
        Ok(self.mark(number)?.end_offset_before)
    }

    /// Searches `numbers.start..=numbers.end`, and takes the first as holding.
    fn last_where(&mut self, numbers: Range<u32>, holds: impl Fn(&Mark) -> bool) -> Result<u32, Error> {
        let Range { start: mut low, end: mut high } = numbers;
        while low < high {
            let middle = high - (high - low) / 2;
            if holds(&self.mark(middle)?) { low = middle } else { high = middle - 1 }
        }
        Ok(low)
    }

    /// Number 0 is the segment's start, and the one after the stored marks is its end.
    fn mark(&mut self, number: u32) -> Result<Mark, Error> {
        if number == 0 {
            return Ok(Mark::before(&SegmentFile::empty(self.segment.id), 0));
        }
        if number > self.segment.marks {
            return Ok(Mark::before(self.segment, 0));
        }
        let position = (number as usize - 1) * MARK_BYTES;
        if let Some(mark) = self.stored_mark(position) {
            return Ok(mark);
        }
        if self.rebuilt.is_none() {
            self.rebuilt = Some(self.rebuild()?);
        }
        let rebuilt = self.rebuilt.as_ref().and_then(|marks| marks.encoded.get(position..)?.first_chunk());
        rebuilt.and_then(Mark::decode).ok_or_else(|| {
            self.directory.damage(&self.segment.id.data_name(), 0, "it holds less than the manifest records")
        })
    }

    fn stored_mark(&mut self, position: usize) -> Option<Mark> {
        let page_start = position - position % PAGE_BYTES;
        if self.page.as_ref().is_none_or(|(start, _)| *start != page_start) {
            let mut bytes = vec![0; PAGE_BYTES.min(self.segment.marks as usize * MARK_BYTES - page_start)];
            self.stored.as_ref()?.read_exact_at(&mut bytes, page_start as u64).ok()?;
            self.page = Some((page_start, bytes));
        }
        Mark::decode(self.page.as_ref()?.1[position - page_start..].first_chunk()?)
    }

    fn rebuild(&self) -> Result<NewMarks, Error> {
        let id = self.segment.id;
        tracing::info!(file = %self.directory.path(&id.index_name()).display(), "rebuilding an index");
        let mut seen = SegmentFile::empty(id);
        let mut marks = NewMarks::after(&seen);
        let mut frames = Frames::open(self.directory, self.group, self.segment)?;
        while let Some(frame) = frames.read_next()? {
            marks.add_frame(&mut seen, &FrameView::trusted(&frame).expect("it was verified when it was read"));
        }
        // A full disk must not stop reads, which can use the marks from memory.
        if let Err(error) = marks.write(self.directory, id) {
            tracing::warn!("{error}");
        }
        Ok(marks)
    }
}
