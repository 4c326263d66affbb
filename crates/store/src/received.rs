//! Writes the files of a snapshot as they arrive, beside the log that they are to replace.
//!
//! No manifest names them before [`crate::Log::replace_all`] and a handover, so recovery removes them.

use crate::{
    disk::Access,
    entries::{SegmentEntries, SegmentOutline},
    error::Error,
    frame::GroupId,
    ids::{ReceivedIds, RunPlace, StoredIds},
    log::LogName,
    mover::FileId,
    rewriter::Rewriter,
    segment::{self, SegmentFile, SegmentId, SegmentWriter},
};

#[derive(Debug)]
pub struct ReceivedLog {
    group: GroupId,
    name: LogName,
    revision: u32,
    pub(crate) files: Vec<SegmentFile>,
    pub(crate) ids: ReceivedIds,
}

impl ReceivedLog {
    /// `revision` must differ from that of every file that the log has.
    pub fn new(group: GroupId, name: LogName, revision: u32, ids: StoredIds) -> Self {
        Self { group, name, revision, files: Vec::new(), ids: ReceivedIds::new(ids, u64::from(revision) << 32) }
    }

    pub fn file_ids(&self) -> Vec<FileId> {
        self.files.iter().map(|file| file.id.into()).chain(self.ids.run_ids().map(FileId::from)).collect()
    }

    /// None once it has all of the message ids.
    pub fn next_ids(&self) -> Option<RunPlace> {
        self.ids.next_place()
    }

    /// After the last batch.
    pub fn end_offset(&self) -> Option<i64> {
        self.files.last().map(|file| file.span.end_offset)
    }
}

impl Rewriter {
    /// Takes the blocks at [`ReceivedLog::next_ids`].
    pub fn receive_ids(&self, log: &mut ReceivedLog, blocks: &[u8]) -> Result<(), Error> {
        log.ids.write(&self.directory, blocks)
    }

    /// Appends durably. After an error, the log still names every file that it may have made.
    pub fn receive(&self, log: &mut ReceivedLog, entries: &SegmentEntries) -> Result<(), Error> {
        let SegmentOutline { base_offset, first_append_ms, last_append_ms } = entries.outline;
        let id = SegmentId { log: log.name, base_offset, revision: log.revision };
        if log.files.last().is_none_or(|file| file.id != id) {
            // Marks that an earlier attempt left would pass their checksums.
            id.remove_files(&self.directory)?;
            log.files.push(SegmentFile::empty(id));
        }
        let file = log.files.last_mut().expect("there is one for this segment");
        let mut writer = SegmentWriter::open(&self.directory, log.group, *file, segment::write_buffer())?;
        entries.frames.iter().try_for_each(|frame| writer.push_new(frame))?;
        let grown = writer.finish()?;
        self.directory.open(&id.data_name(), Access::Blocks)?.sync()?;
        if file.length == 0 {
            self.directory.sync_folder(segment::FOLDER)?;
        }
        *file = SegmentFile { first_append_ms, last_append_ms, ..grown };
        Ok(())
    }
}
