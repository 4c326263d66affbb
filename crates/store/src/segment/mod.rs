//! One partition's frames in log order, in files that retention deletes whole.

mod index;
mod scan;
mod writer;

use serde::{Deserialize, Serialize};
use wire::batch::BatchHeader;

pub(crate) use index::Index;
pub(crate) use scan::{Frames, visit_frames};
pub(crate) use writer::{SegmentWriter, write_buffer};

use crate::{disk::Directory, error::Error, log::LogName};

pub(crate) const FOLDER: &str = "segments";
/// Below any timestamp that a search can ask for.
const NO_TIMESTAMP: i64 = -1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SegmentId {
    pub log: LogName,
    pub base_offset: i64,
    /// Rises when the segment is rewritten, so that old and new can lie side by side.
    pub revision: u32,
}

impl SegmentId {
    fn name(self, extension: &str) -> String {
        let Self { log: LogName { topic_id, partition }, base_offset, revision } = self;
        format!("{FOLDER}/{}-{partition}-{base_offset:020}-{revision}.{extension}", topic_id.simple())
    }

    pub(crate) fn data_name(self) -> String {
        self.name("segment")
    }

    pub(crate) fn index_name(self) -> String {
        self.name("index")
    }

    pub(crate) fn remove_files(self, directory: &Directory) -> Result<(), Error> {
        directory.remove(&self.data_name())?;
        directory.remove(&self.index_name())
    }
}

/// What a run of entries holds, as far as finding and expiring them goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Span {
    /// After the last batch.
    pub end_offset: i64,
    pub max_timestamp: i64,
    pub batch_bytes: u64,
}

impl Span {
    pub fn empty(end_offset: i64) -> Self {
        Self { end_offset, max_timestamp: NO_TIMESTAMP, batch_bytes: 0 }
    }

    pub fn of(batch: &BatchHeader) -> Self {
        let batch_bytes = batch.total_bytes() as u64;
        Self { end_offset: batch.end_offset(), max_timestamp: batch.max_timestamp, batch_bytes }
    }

    pub fn extend(&mut self, next: Self) {
        self.end_offset = next.end_offset;
        self.max_timestamp = self.max_timestamp.max(next.max_timestamp);
        self.batch_bytes += next.batch_bytes;
    }
}

/// The synced part of a segment's file. Bytes past `length` are leftovers of a crash.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SegmentFile {
    pub id: SegmentId,
    pub length: u64,
    pub span: Span,
    pub first_append_ms: i64,
    /// By the leader's clock. It ages a segment whose records carry no time.
    pub last_append_ms: i64,
    pub marks: u32,
    pub last_mark_position: u64,
}

impl SegmentFile {
    pub fn empty(id: SegmentId) -> Self {
        let span = Span::empty(id.base_offset);
        Self { id, length: 0, span, first_append_ms: 0, last_append_ms: 0, marks: 0, last_mark_position: 0 }
    }
}
