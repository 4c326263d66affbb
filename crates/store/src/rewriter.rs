//! Writes new segments out of what its caller keeps of old ones.
//!
//! A new segment lies beside those it replaces, and is synced before [`crate::Log::replace`] takes
//! it in. The old ones go only once a manifest without them is durable, and recovery removes
//! whichever side the manifest does not name.

use bytes::{Bytes, BytesMut};
use wire::batch::BatchHeader;

use crate::{
    bulk,
    disk::{Access, Directory},
    error::Error,
    frame::{Frame, FrameView, GroupId, Kind, Payload},
    log::SegmentSummary,
    segment::{self, Frames, SegmentFile, SegmentId, SegmentWriter},
};

/// A segment that takes no more entries, and has none left in the journal.
#[derive(Debug, Clone, Copy)]
pub struct SettledSegment {
    pub(crate) group: GroupId,
    pub(crate) file: SegmentFile,
    pub summary: SegmentSummary,
}

impl SettledSegment {
    pub fn id(&self) -> SegmentId {
        self.file.id
    }
}

/// An entry of a segment that carries records.
pub struct StoredBatch {
    pub header: BatchHeader,
    pub bytes: Bytes,
    frame: Bytes,
}

impl StoredBatch {
    fn frame(&self) -> FrameView<'_> {
        FrameView::trusted(&self.frame).expect("it was verified when it was read")
    }
}

/// A segment's batches in order.
pub struct StoredBatches(Frames, Directory);

impl StoredBatches {
    pub fn read_next(&mut self) -> Result<Option<StoredBatch>, Error> {
        while let Some(frame) = self.0.read_next()? {
            let mut whole = vec![frame];
            bulk::resolve(&self.1, &mut whole)?;
            let frame = whole.remove(0);
            if let Some((header, batch)) = FrameView::trusted(&frame).and_then(|frame| frame.batch()) {
                return Ok(Some(StoredBatch { header, bytes: frame.slice_ref(batch), frame }));
            }
        }
        Ok(None)
    }
}

/// A durable file that stands for a run of segments.
#[derive(Debug)]
pub struct Replacement {
    pub(crate) file: SegmentFile,
    /// The newest of those it stands for.
    pub(crate) last: SegmentId,
}

impl Replacement {
    pub fn id(&self) -> SegmentId {
        self.file.id
    }
}

#[derive(Clone)]
pub struct Rewriter {
    pub(crate) directory: Directory,
}

impl Rewriter {
    pub fn read(&self, segment: &SettledSegment) -> Result<StoredBatches, Error> {
        Frames::open(&self.directory, segment.group, &segment.file)
            .map(|frames| StoredBatches(frames, self.directory.clone()))
    }

    /// Starts the replacement of a run of segments that begins with `first`.
    pub fn draft(&self, first: &SettledSegment) -> Result<Draft, Error> {
        let id = SegmentId { revision: first.id().revision.wrapping_add(1).max(1), ..first.id() };
        // Marks that an earlier attempt left would pass their checksums.
        id.remove_files(&self.directory)?;
        let file = SegmentFile { first_append_ms: first.file.first_append_ms, ..SegmentFile::empty(id) };
        let writer = SegmentWriter::open(&self.directory, first.group, file, segment::write_buffer())?;
        Ok(Draft { writer, files: Unfinished { directory: self.directory.clone(), id: Some(id) } })
    }
}

/// A replacement in the making. Dropping it frees its space.
pub struct Draft {
    writer: SegmentWriter<BytesMut>,
    files: Unfinished,
}

impl Draft {
    pub fn batch_bytes(&self) -> u64 {
        self.writer.segment().span.batch_bytes
    }

    /// After the last batch that it was given.
    pub fn end_offset(&self) -> i64 {
        self.writer.segment().span.end_offset
    }

    pub fn keep(&mut self, stored: &StoredBatch) -> Result<(), Error> {
        self.writer.push(&stored.frame())
    }

    /// Writes `batch` where `stored` was. The entry's fact was about the old one, and is left out.
    pub fn substitute(&mut self, stored: &StoredBatch, batch: Bytes) -> Result<(), Error> {
        let FrameView { group, term, index, .. } = stored.frame();
        let payload = Payload { body: batch, ..Payload::new(&[], None) };
        self.writer.push_new(&Frame { kind: Kind::Entry, group, term, index, payload })
    }

    /// The run ends with `last`. So must the draft's batches, because reads rely on it that a
    /// segment has a batch at or after each of its offsets.
    pub fn finish(mut self, last: &SettledSegment) -> Result<Replacement, Error> {
        assert_eq!(self.end_offset(), last.file.span.end_offset, "a replacement ends where its run does");
        let file = SegmentFile { last_append_ms: last.file.last_append_ms, ..self.writer.finish()? };
        self.files.directory.open(&file.id.data_name(), Access::Blocks)?.sync()?;
        self.files.directory.sync_folder(segment::FOLDER)?;
        self.files.id = None;
        Ok(Replacement { file, last: last.id() })
    }
}

struct Unfinished {
    directory: Directory,
    id: Option<SegmentId>,
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.id.map(|id| id.remove_files(&self.directory)) {
            tracing::warn!("{error}. The next start removes it");
        }
    }
}
