//! Empties closed journal files into segments, and deletes segments that are no longer needed.
//!
//! The order is what makes it safe: write segments, sync them, commit the manifest, tell the
//! groups, and only then free the journal files.

use std::{ops::Range, sync::Arc};

use bytes::{Bytes, BytesMut};

use crate::{
    disk::{Access, Directory},
    error::Error,
    frame::{FrameView, GroupId},
    journal::{self, JournalFiles, Tail},
    log::{Extent, LogHandover, StoredLog},
    manifest::{Checkpoint, Contents, Manifest},
    segment::{self, SegmentId, SegmentWriter},
};

/// Everything that takes the place of some closed journal files.
#[derive(Default)]
pub struct Handover {
    /// Each group that has a frame in them, or segments that were replaced.
    pub groups: Vec<GroupHandover>,
    /// Groups that were deleted.
    pub forgotten: Vec<GroupId>,
}

pub struct GroupHandover {
    pub group: GroupId,
    /// Covers all of the group's frames in those files, and maybe later ones.
    pub state: Bytes,
    pub log: Option<LogHandover>,
}

/// A handover that is durable.
#[derive(Debug)]
pub struct Moved {
    pub through_journal_file: u64,
    pub groups: Vec<(GroupId, Option<StoredLog>)>,
    pub forgotten: Vec<GroupId>,
}

pub struct Mover {
    journal: Arc<JournalFiles>,
    manifest: Manifest,
    buffer: BytesMut,
}

impl Mover {
    pub(crate) fn new(journal: Arc<JournalFiles>, manifest: Manifest) -> Self {
        Self { journal, manifest, buffer: segment::write_buffer() }
    }

    fn directory(&self) -> &Directory {
        &self.journal.directory
    }

    /// Moves `files`, which must start at the oldest and may be none. `announce` is called before they are reused.
    ///
    /// Returns false if the disk is full: try again later, with a new handover.
    pub fn run(&mut self, files: Range<u64>, handover: Handover, announce: impl FnOnce(Moved)) -> Result<bool, Error> {
        let moved = self.store(files.clone(), handover);
        let Some(moved) = self.journal.note_mover_result(moved)? else { return Ok(false) };
        announce(moved);
        for number in files {
            self.journal.recycle(number)?;
        }
        Ok(true)
    }

    /// Needs no room on the disk: the entry that made them needless is durable, and recovery
    /// applies it again before it reads any segment.
    pub fn delete(&self, segments: &[SegmentId]) -> Result<(), Error> {
        segments.iter().try_for_each(|id| id.remove_files(self.directory()))
    }

    fn store(&mut self, files: Range<u64>, mut handover: Handover) -> Result<Moved, Error> {
        for number in files.clone() {
            self.copy(number, &mut handover)?;
        }
        let mut change = Contents { oldest_journal_file: files.end, ..Contents::default() };
        for GroupHandover { group, state, log } in handover.groups {
            let log = log.map(|log| self.sync(log)).transpose()?;
            change.checkpoints.insert(group, Checkpoint { state, log });
        }
        self.directory().sync_folder(segment::FOLDER)?;
        self.manifest.commit(&change, &handover.forgotten)?;
        Ok(Moved {
            through_journal_file: files.end - 1,
            groups: change.checkpoints.into_iter().map(|(group, checkpoint)| (group, checkpoint.log)).collect(),
            forgotten: handover.forgotten,
        })
    }

    fn copy(&mut self, number: u64, handover: &mut Handover) -> Result<(), Error> {
        let directory = &self.journal.directory;
        let image = Image::load(&self.journal, number)?;
        for GroupHandover { group, log, .. } in &mut handover.groups {
            for (file, extents) in log.iter_mut().flat_map(|log| &mut log.0) {
                let start = extents.partition_point(|extent| extent.place.file < number);
                let end = extents.partition_point(|extent| extent.place.file <= number);
                if start == end {
                    continue;
                }
                let mut writer = SegmentWriter::open(directory, *group, *file, &mut self.buffer)?;
                for extent in &extents[start..end] {
                    let bytes = image.frame(*group, extent).ok_or_else(|| {
                        let position = extent.place.range().start;
                        directory.damage(&journal::file_name(number), position, "a frame does not match its checksum")
                    })?;
                    writer.push(&FrameView::trusted(&bytes).expect("the image checked it"))?;
                }
                *file = writer.finish()?;
            }
        }
        Ok(())
    }

    fn sync(&self, log: LogHandover) -> Result<StoredLog, Error> {
        for (file, _) in log.0.iter().filter(|(_, extents)| !extents.is_empty()) {
            self.directory().open(&file.id.data_name(), Access::Blocks)?.sync()?;
        }
        Ok(StoredLog(log.0.into_iter().map(|(file, _)| file).filter(|file| file.length > 0).collect()))
    }
}

/// A closed journal file in memory.
enum Image {
    AsWritten(Tail),
    ReadBack(Bytes),
}

impl Image {
    fn load(journal: &JournalFiles, number: u64) -> Result<Self, Error> {
        if let Some(writes) = journal.tail().whole_file(number) {
            return Ok(Self::AsWritten(writes));
        }
        let file = journal.directory.open(&journal::file_name(number), Access::Blocks)?;
        Ok(Self::ReadBack(file.read(0..file.length()?)?))
    }

    fn frame(&self, group: GroupId, extent: &Extent) -> Option<Bytes> {
        match self {
            Self::AsWritten(writes) => writes.frame(extent.place),
            Self::ReadBack(bytes) => FrameView::verified(bytes.get(extent.place.position as usize..)?)
                .filter(|frame| (frame.group, frame.index) == (group, extent.index))
                .map(|frame| bytes.slice_ref(frame.bytes)),
        }
    }
}
