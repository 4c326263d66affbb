//! Where one partition's applied entries lie: in segment files, and the newest still in the journal.
//!
//! Does no IO. Segments begin where the leader said so, whatever the mover has done, which lets
//! retention work on records that have not left the journal yet.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use uuid::Uuid;
use wire::batch::BatchHeader;

use crate::{
    frame::GroupId,
    journal::Place,
    reader::Source,
    segment::{SegmentFile, SegmentId, Span},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LogName {
    pub topic_id: Uuid,
    pub partition: i32,
}

/// One entry in the journal.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Extent {
    pub index: u64,
    pub place: Place,
    pub end_offset: i64,
    /// Zero for an entry without records.
    pub batch_bytes: u32,
}

struct Segment {
    file: SegmentFile,
    journal: VecDeque<Extent>,
    /// Of file and journal together.
    span: Span,
    last_append_ms: i64,
}

impl Segment {
    fn new(file: SegmentFile) -> Self {
        Self { file, journal: VecDeque::new(), span: file.span, last_append_ms: file.last_append_ms }
    }

    fn extents_through(&self, journal_file: u64) -> usize {
        self.journal.partition_point(|extent| extent.place.file <= journal_file)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SegmentSummary {
    pub base_offset: i64,
    pub end_offset: i64,
    pub max_timestamp: i64,
    pub last_append_ms: i64,
    pub batch_bytes: u64,
}

/// The segment files of one log, as the manifest records them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct StoredLog(pub(crate) Vec<SegmentFile>);

impl StoredLog {
    pub fn segment_ids(&self) -> impl Iterator<Item = SegmentId> {
        self.0.iter().map(|file| file.id)
    }
}

/// Each segment's file with the entries that the mover is to append to it.
pub struct LogHandover(pub(crate) Vec<(SegmentFile, Vec<Extent>)>);

/// Where to read within one segment. It may go stale, which the read then finds out.
#[derive(Debug, Clone)]
pub struct ReadPlan {
    pub(crate) group: GroupId,
    pub(crate) from_offset: i64,
    pub(crate) until_offset: i64,
    pub(crate) file: Option<SegmentFile>,
    pub(crate) journal: Vec<Extent>,
    /// About how much the plan holds.
    pub batch_bytes: u64,
    /// Records follow that the plan does not hold.
    pub has_more: bool,
}

pub struct Log {
    group: GroupId,
    name: LogName,
    segments: VecDeque<Segment>,
}

impl Log {
    pub fn new(group: GroupId, name: LogName, stored: StoredLog) -> Self {
        Self { group, name, segments: stored.0.into_iter().map(Segment::new).collect() }
    }

    pub fn start_segment(&mut self, base_offset: i64) {
        let id = SegmentId { log: self.name, base_offset, revision: 0 };
        self.segments.push_back(Segment::new(SegmentFile::empty(id)));
    }

    /// Adds an entry, and for one with records their header and the time they were appended.
    /// With no segment the entry lies before all that is retained, and is dropped.
    pub fn append(&mut self, index: u64, place: Place, batch: Option<(&BatchHeader, i64)>) {
        let Some(segment) = self.segments.back_mut() else { return };
        let mut batch_bytes = 0;
        if let Some((header, appended_ms)) = batch {
            segment.span.extend(Span::of(header));
            segment.last_append_ms = segment.last_append_ms.max(appended_ms);
            batch_bytes = header.total_bytes() as u32;
        }
        segment.journal.push_back(Extent { index, place, end_offset: segment.span.end_offset, batch_bytes });
    }

    /// Drops the segments that lie wholly below `offset`, and returns them for deletion.
    pub fn drop_below(&mut self, offset: i64) -> Vec<SegmentId> {
        let count = self.segments.partition_point(|segment| segment.span.end_offset <= offset);
        self.segments.drain(..count).map(|segment| segment.file.id).collect()
    }

    pub fn segments(&self) -> impl DoubleEndedIterator<Item = SegmentSummary> + Clone {
        self.segments.iter().map(|segment| SegmentSummary {
            base_offset: segment.file.id.base_offset,
            end_offset: segment.span.end_offset,
            max_timestamp: segment.span.max_timestamp,
            last_append_ms: segment.last_append_ms,
            batch_bytes: segment.span.batch_bytes,
        })
    }

    /// Plans to read about `max_bytes`, and at least one batch, of `from_offset..until_offset`.
    pub fn plan(&self, from_offset: i64, until_offset: i64, max_bytes: usize) -> Option<ReadPlan> {
        let number = self.segments.partition_point(|segment| segment.span.end_offset <= from_offset);
        let segment = self.segments.get(number).filter(|_| from_offset < until_offset)?;
        let file = Some(segment.file).filter(|file| file.length > 0 && from_offset < file.span.end_offset);
        let mut batch_bytes = file.map_or(0, |file| share_of(&file, from_offset, until_offset));
        let mut end_offset = file.map_or(from_offset, |file| file.span.end_offset);
        let mut journal = Vec::new();
        let first = segment.journal.partition_point(|extent| extent.end_offset <= from_offset);
        for extent in segment.journal.range(first..).filter(|extent| extent.batch_bytes > 0) {
            let grown = batch_bytes + u64::from(extent.batch_bytes);
            if extent.end_offset > until_offset || (batch_bytes > 0 && grown > max_bytes as u64) {
                break;
            }
            (batch_bytes, end_offset) = (grown, extent.end_offset);
            journal.push(*extent);
        }
        let has_more = end_offset < until_offset;
        (batch_bytes > 0).then_some(ReadPlan {
            group: self.group,
            from_offset,
            until_offset,
            file,
            journal,
            batch_bytes,
            has_more,
        })
    }

    /// Whether a plan made now could still lead to `source`.
    pub fn holds(&self, source: Source) -> bool {
        self.segments.iter().any(|segment| match source {
            Source::Segment(id) => segment.file.id == id,
            Source::Journal(place) => segment.journal.iter().any(|extent| extent.place == place),
        })
    }

    pub fn hand_over(&self, through_journal_file: u64) -> LogHandover {
        let segments = self.segments.iter().map(|segment| {
            let extents = segment.journal.range(..segment.extents_through(through_journal_file));
            (SegmentFile { last_append_ms: segment.last_append_ms, ..segment.file }, extents.copied().collect())
        });
        LogHandover(segments.collect())
    }

    pub fn moved(&mut self, through_journal_file: u64, stored: &StoredLog) {
        for segment in &mut self.segments {
            let count = segment.extents_through(through_journal_file);
            if count > 0 {
                let found = stored.0.binary_search_by_key(&segment.file.id, |file| file.id);
                segment.file = stored.0[found.expect("the mover stores every segment it is handed")];
                segment.journal.drain(..count);
                segment.journal.shrink_to(2 * segment.journal.len());
            }
        }
    }
}

/// Estimates the bytes between two offsets, as if all records were of one size.
fn share_of(file: &SegmentFile, from_offset: i64, until_offset: i64) -> u64 {
    let (base, end) = (file.id.base_offset, file.span.end_offset);
    let wanted = (until_offset.min(end) - from_offset.max(base)).max(0) as u128;
    ((u128::from(file.span.batch_bytes) * wanted / (end - base).max(1) as u128) as u64).max(1)
}
