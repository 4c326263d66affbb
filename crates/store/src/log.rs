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
    ids::{IdHandover, IdIndex, StoredIds},
    journal::Place,
    mover::FileId,
    reader::Source,
    received::ReceivedLog,
    rewriter::{Replacement, SettledSegment},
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

pub(crate) struct Segment {
    pub file: SegmentFile,
    pub journal: VecDeque<Extent>,
    /// Of file and journal together.
    pub span: Span,
    pub last_append_ms: i64,
}

impl Segment {
    fn new(file: SegmentFile) -> Self {
        Self { file, journal: VecDeque::new(), span: file.span, last_append_ms: file.last_append_ms }
    }

    fn summary(&self) -> SegmentSummary {
        SegmentSummary {
            base_offset: self.file.id.base_offset,
            end_offset: self.span.end_offset,
            max_timestamp: self.span.max_timestamp,
            first_append_ms: self.file.first_append_ms,
            last_append_ms: self.last_append_ms,
            batch_bytes: self.span.batch_bytes,
        }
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
    pub first_append_ms: i64,
    pub last_append_ms: i64,
    pub batch_bytes: u64,
}

/// The files of one log, as the manifest records them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct StoredLog {
    pub(crate) files: Vec<SegmentFile>,
    /// The last entry that the move took. One applied since then was carried, and is still an extent.
    #[serde(skip)]
    pub(crate) last_moved_index: Option<u64>,
    pub ids: StoredIds,
}

impl StoredLog {
    pub fn segment_ids(&self) -> impl Iterator<Item = SegmentId> {
        self.files.iter().map(|file| file.id)
    }

    pub fn file_ids(&self) -> impl Iterator<Item = FileId> {
        self.segment_ids().map(FileId::from).chain(self.ids.run_ids().map(FileId::from))
    }

    fn find(&self, id: SegmentId) -> Option<SegmentFile> {
        self.files.binary_search_by_key(&id, |file| file.id).ok().map(|position| self.files[position])
    }
}

pub struct LogHandover {
    /// Each one's file, with the entries that the mover is to append to it.
    pub(crate) segments: Vec<(SegmentFile, Vec<Extent>)>,
    pub(crate) ids: IdHandover,
}

/// Where to read within one segment. It may go stale, which the read then finds out.
#[derive(Debug, Clone)]
pub struct ReadPlan {
    pub(crate) group: GroupId,
    pub(crate) from_offset: i64,
    pub until_offset: i64,
    pub(crate) file: Option<SegmentFile>,
    pub(crate) journal: Vec<Extent>,
    /// About how much the plan holds.
    pub batch_bytes: u64,
    /// Records follow that the plan does not hold.
    pub has_more: bool,
}

impl ReadPlan {
    /// The file and the offset at which it starts, unless it lies wholly in the journal.
    pub fn start_in_segment(&self) -> Option<(SegmentId, i64)> {
        self.file.map(|file| (file.id, self.from_offset))
    }

    /// What is left of its segment's file once a read has got to `offset`.
    pub fn rest_of_file(&self, offset: i64) -> Option<Self> {
        let file = self.file.filter(|file| offset < file.span.end_offset.min(self.until_offset))?;
        let batch_bytes = share_of(&file, offset, self.until_offset);
        Some(Self { from_offset: offset, journal: Vec::new(), batch_bytes, ..*self })
    }
}

pub struct Log {
    pub(crate) group: GroupId,
    name: LogName,
    pub(crate) segments: VecDeque<Segment>,
    /// Files that were replaced, but that the manifest may still name.
    replaced: Vec<SegmentFile>,
    pub ids: IdIndex,
    /// Since this value was made, whatever has been deleted.
    pub appended_bytes: u64,
}

impl Log {
    pub fn new(group: GroupId, name: LogName, stored: StoredLog) -> Self {
        let segments = stored.files.into_iter().map(Segment::new).collect();
        Self { group, name, segments, replaced: Vec::new(), ids: IdIndex::new(name, stored.ids), appended_bytes: 0 }
    }

    pub fn name(&self) -> LogName {
        self.name
    }

    pub fn start_segment(&mut self, base_offset: i64) {
        let id = SegmentId { log: self.name, base_offset, revision: 0 };
        self.segments.push_back(Segment::new(SegmentFile::empty(id)));
    }

    /// Adds an entry, and for one with records their header and the time they were appended.
    /// With no segment the entry lies before all that is retained, and is dropped.
    pub fn append(&mut self, index: u64, place: Place, batch: Option<(&BatchHeader, i64)>) {
        let Some(segment) = self.segments.back_mut() else { return };
        self.appended_bytes += u64::from(place.length);
        let mut batch_bytes = 0;
        if let Some((header, appended_ms)) = batch {
            if segment.span.batch_bytes == 0 {
                segment.file.first_append_ms = appended_ms;
            }
            segment.span.extend(Span::of(header));
            segment.last_append_ms = segment.last_append_ms.max(appended_ms);
            batch_bytes = header.total_bytes() as u32;
        }
        segment.journal.push_back(Extent { index, place, end_offset: segment.span.end_offset, batch_bytes });
    }

    /// Drops the segments that lie wholly below `offset`, and returns them for deletion.
    pub fn drop_below(&mut self, offset: i64) -> Vec<SegmentId> {
        let count = self.segments.partition_point(|segment| segment.span.end_offset <= offset);
        let replaced = self.replaced.extract_if(.., |file| file.span.end_offset <= offset);
        self.segments.drain(..count).map(|segment| segment.file).chain(replaced).map(|file| file.id).collect()
    }

    pub fn segments(&self) -> impl DoubleEndedIterator<Item = SegmentSummary> + Clone {
        self.segments.iter().map(Segment::summary)
    }

    /// The oldest segments, as far as they can be rewritten.
    pub fn settled(&self) -> impl Iterator<Item = SettledSegment> {
        let closed = self.segments.range(..self.segments.len().saturating_sub(1));
        closed.take_while(|segment| segment.journal.is_empty()).map(|segment| SettledSegment {
            group: self.group,
            file: segment.file,
            summary: segment.summary(),
        })
    }

    /// Swaps a run of segments, or what retention has left of it, for its replacement. The next
    /// handover makes that durable. If nothing is left, the replacement is returned for deletion.
    pub fn replace(&mut self, replacement: Replacement) -> Result<(), SegmentId> {
        let Replacement { file, last } = replacement;
        let last = self.segments.binary_search_by_key(&last, |segment| segment.file.id).map_err(|_| file.id)?;
        let first = self.segments.partition_point(|segment| segment.file.id.base_offset < file.id.base_offset);
        self.replaced.extend(self.segments.drain(first..=last).map(|segment| segment.file));
        self.segments.insert(first, Segment::new(file));
        Ok(())
    }

    /// Swaps everything for a snapshot's files. The next handover makes that durable.
    pub fn replace_all(&mut self, received: ReceivedLog) {
        self.replaced.extend(self.segments.drain(..).map(|segment| segment.file));
        // Until then recovery knows nothing of the snapshot, so its retention must not free the old files.
        self.replaced.iter_mut().for_each(|file| file.span.end_offset = i64::MAX);
        self.segments.extend(received.files.into_iter().map(Segment::new));
        self.ids.replace_all(received.ids.finish());
    }

    /// Whether replaced files wait for a handover to free them.
    pub fn has_replaced(&self) -> bool {
        !self.replaced.is_empty() || self.ids.has_replaced()
    }

    /// Returns for deletion the replaced files that the latest manifest does without.
    pub fn release_replaced(&mut self, stored: &StoredLog) -> Vec<SegmentId> {
        self.replaced.extract_if(.., |file| stored.find(file.id).is_none()).map(|file| file.id).collect()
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

    pub fn hand_over(&mut self, through_journal_file: u64) -> LogHandover {
        let segments = self.segments.iter().map(|segment| {
            let extents = segment.journal.range(..segment.extents_through(through_journal_file));
            (SegmentFile { last_append_ms: segment.last_append_ms, ..segment.file }, extents.copied().collect())
        });
        LogHandover { segments: segments.collect(), ids: self.ids.hand_over() }
    }

    pub fn moved(&mut self, through_journal_file: u64, stored: &StoredLog) {
        self.ids.moved(&stored.ids);
        for segment in &mut self.segments {
            let count = segment.journal.partition_point(|extent| Some(extent.index) <= stored.last_moved_index);
            let count = count.min(segment.extents_through(through_journal_file));
            if count > 0 {
                segment.file = stored.find(segment.file.id).expect("the mover stores every segment it is handed");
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
