//! Reads a log as Raft entries, for a follower that is behind what its leader keeps in memory.

use std::ops::{ControlFlow, RangeInclusive};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::{
    bulk,
    disk::Access,
    error::Error,
    frame::{Frame, FrameView, GroupId, Kind},
    log::{Extent, Log, Segment},
    reader::{ReadFailure, Reader, segment_failure},
    segment::{self, Index, SegmentFile},
};

/// What a copy of a segment needs beside its entries.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct SegmentOutline {
    pub base_offset: i64,
    pub first_append_ms: i64,
    pub last_append_ms: i64,
}

/// Entries of one segment in log order. Compaction and retention leave holes in their indexes.
#[derive(Debug, Clone)]
pub struct SegmentEntries {
    pub outline: SegmentOutline,
    pub frames: Vec<Frame>,
}

/// Where to look for the next entries. It may go stale, as a [`crate::ReadPlan`] may.
#[derive(Debug, Clone)]
pub struct EntryPlan {
    group: GroupId,
    indexes: RangeInclusive<u64>,
    max_bytes: usize,
    /// A file may end in entries without records, and only reading it tells. So there can be several.
    candidates: Vec<Candidate>,
    /// About how much it will read.
    pub bytes: usize,
    /// How much the log has grown since this follower's last run was planned.
    pub grown_bytes: usize,
}

impl EntryPlan {
    /// To this much beyond twice the log's growth, so that even a follower whose turns are rare gains on its leader.
    pub fn shorten(&mut self, piece_bytes: usize) {
        let max_bytes = piece_bytes.saturating_add(2 * self.grown_bytes);
        (self.max_bytes, self.bytes) = (self.max_bytes.min(max_bytes), self.bytes.min(max_bytes));
        for Candidate { journal, .. } in &mut self.candidates {
            *journal = fitting(journal.iter(), max_bytes);
        }
    }
}

#[derive(Debug, Clone)]
struct Candidate {
    outline: SegmentOutline,
    file: Option<SegmentFile>,
    journal: Vec<Extent>,
}

impl Candidate {
    fn new(segment: &Segment, indexes: &RangeInclusive<u64>, max_bytes: usize) -> Self {
        let Segment { file, ref journal, last_append_ms, .. } = *segment;
        let is_past_file = journal.front().is_some_and(|extent| extent.index <= *indexes.start());
        let from_start = journal.range(journal.partition_point(|extent| extent.index < *indexes.start())..);
        let wanted = from_start.take_while(|extent| indexes.contains(&extent.index));
        let (base_offset, first_append_ms) = (file.id.base_offset, file.first_append_ms);
        Self {
            outline: SegmentOutline { base_offset, first_append_ms, last_append_ms },
            file: Some(file).filter(|file| file.length > 0 && !is_past_file),
            journal: fitting(wanted, max_bytes),
        }
    }

    fn bytes(&self) -> usize {
        let in_journal: usize = self.journal.iter().map(|extent| extent.place.length as usize).sum();
        in_journal + self.file.map_or(0, |file| file.length.max(file.span.batch_bytes) as usize)
    }
}

/// The first extents, at least one.
fn fitting<'a>(extents: impl Iterator<Item = &'a Extent>, max_bytes: usize) -> Vec<Extent> {
    let mut bytes = 0;
    let fits = |extent: &Extent| {
        let is_first = bytes == 0;
        bytes += extent.place.length as usize;
        is_first || bytes <= max_bytes
    };
    extents.copied().take_while(fits).collect()
}

impl Log {
    /// Plans for a follower that holds the entries through `after_index` and the batches below `end_offset`.
    pub fn plan_entries(&self, after_index: u64, end_offset: i64, through_index: u64, max_bytes: usize) -> EntryPlan {
        let indexes = after_index + 1..=through_index;
        let first = self.segments.partition_point(|segment| segment.span.end_offset < end_offset);
        let with_next_batch = self.segments.partition_point(|segment| segment.span.end_offset <= end_offset);
        let segments = self.segments.range(first..self.segments.len().min(with_next_batch + 1));
        let candidates: Vec<_> = segments.map(|segment| Candidate::new(segment, &indexes, max_bytes)).collect();
        let bytes = candidates.iter().map(Candidate::bytes).max().unwrap_or(0).min(max_bytes);
        EntryPlan { group: self.group, indexes, max_bytes, candidates, bytes, grown_bytes: 0 }
    }
}

impl Reader {
    /// The next entries, at least one and all of one segment, or `None` if the log has none.
    pub fn read_entries(&self, plan: &EntryPlan) -> Result<Option<SegmentEntries>, ReadFailure> {
        for Candidate { outline, file, journal } in &plan.candidates {
            let mut frames = match file {
                Some(file) => self.entries_in(file, plan).map_err(segment_failure(file, file.span.end_offset))?,
                None => Vec::new(),
            };
            if frames.is_empty() {
                self.visit_journal(plan.group, journal, |bytes| frames.push(entry_in(&bytes)))?;
            }
            if !frames.is_empty() {
                return Ok(Some(SegmentEntries { outline: *outline, frames }));
            }
        }
        Ok(None)
    }

    fn entries_in(&self, file: &SegmentFile, plan: &EntryPlan) -> Result<Vec<Frame>, Error> {
        let mut index = Index::open(self.directory(), plan.group, file);
        let range = index.range_after_entry(plan.indexes.start() - 1, plan.max_bytes)?;
        let opened = self.directory().open(&file.id.data_name(), Access::Blocks)?;
        let buffer = opened.read(range.clone())?;
        let (mut frames, mut bytes) = (Vec::new(), 0);
        segment::visit_frames(&opened, plan.group, range.start, &buffer, |frame| {
            if frame.kind != Kind::Padding && frame.index >= *plan.indexes.start() {
                bytes += bulk::whole_length(&frame);
                if frame.index > *plan.indexes.end() || (bytes > plan.max_bytes && !frames.is_empty()) {
                    return ControlFlow::Break(());
                }
                frames.push(buffer.slice_ref(frame.bytes));
            }
            ControlFlow::Continue(())
        })?;
        bulk::resolve(self.directory(), &mut frames)?;
        Ok(frames.iter().map(entry_in).collect())
    }
}

fn entry_in(bytes: &Bytes) -> Frame {
    FrameView::trusted(bytes).expect("it was verified, or never left memory").to_frame(bytes)
}
