//! Empties closed journal files into segments, and deletes segments that are no longer needed.
//!
//! The order is what makes it safe: write segments, sync them, commit the manifest, tell the
//! groups, and only then free the journal files. An entry that is not applied yet cannot go into a
//! segment, so it is carried in the manifest, and stays readable in memory by its old place.

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use bytes::{Bytes, BytesMut};

use crate::{
    bulk::{self, Adopted, Keeper},
    disk::{Access, Directory},
    error::Error,
    frame::{FrameView, GroupId},
    ids::RunId,
    journal::{Images, JournalFiles, Place},
    log::{Extent, LogHandover, StoredLog},
    manifest::{Checkpoint, Contents, Manifest, Record},
    segment::{self, SegmentFile, SegmentId, SegmentWriter},
};

/// Message ids go into the manifest itself while they fit in one block, or in this part of a journal file.
const MOST_LOOSE_IDS: usize = 127;
const JOURNAL_BYTES_PER_LOOSE_ID: usize = 8 << 10;
/// From this much of a segment in each journal file, a direct write costs less than the page cache.
const THICK_RUN_BYTES: u64 = 64 << 10;
/// A scattered move holds this many journal files in memory, since each turn opens every segment.
const SCATTERED_FILES_PER_TURN: u64 = 4;

/// Something that a log keeps on the disk.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileId {
    Segment(SegmentId),
    Ids(RunId),
}

impl From<SegmentId> for FileId {
    fn from(id: SegmentId) -> Self {
        Self::Segment(id)
    }
}

impl From<RunId> for FileId {
    fn from(id: RunId) -> Self {
        Self::Ids(id)
    }
}

impl FileId {
    pub(crate) fn names(self) -> Vec<String> {
        match self {
            Self::Segment(id) => vec![id.data_name(), id.index_name()],
            Self::Ids(id) => vec![id.name()],
        }
    }
}

/// Everything that takes the place of some closed journal files.
#[derive(Default)]
pub struct Handover {
    /// Each group that has a frame in them, or segments that were replaced.
    pub groups: Vec<GroupHandover>,
    /// Groups that were deleted.
    pub forgotten: Vec<GroupId>,
}

impl Handover {
    fn grown_segments(&self) -> impl Iterator<Item = &(SegmentFile, Vec<Extent>)> {
        let segments = self.groups.iter().flat_map(|group| &group.log).flat_map(|log| &log.segments);
        segments.filter(|(_, extents)| !extents.is_empty())
    }
}

pub struct GroupHandover {
    pub group: GroupId,
    /// Covers all of the group's frames in those files, and maybe later ones.
    pub state: Bytes,
    /// How much of the state that the manifest holds stays, with `state` after it.
    pub kept_bytes: usize,
    pub log: Option<LogHandover>,
    /// The durable entries in those files or earlier ones that `state` does not cover, by index.
    pub unapplied: Vec<(u64, Place)>,
    /// The group's frames up to here belong to an earlier life, and recovery skips them.
    pub void_through: Option<Place>,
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
    pub(crate) deleting: Directory,
    manifest: Manifest,
    keeper: Keeper,
    buffer: BytesMut,
    /// What the manifest carries for each group.
    carried: BTreeMap<GroupId, Vec<Place>>,
}

type Carried = BTreeMap<GroupId, Vec<(Place, Bytes)>>;

impl Mover {
    pub(crate) fn new(journal: Arc<JournalFiles>, manifest: Manifest, keeper: Keeper, carried: Carried) -> Self {
        let deleting = journal.directory.clone();
        let mut mover =
            Self { journal, deleting, manifest, keeper, buffer: segment::write_buffer(), carried: BTreeMap::new() };
        mover.carry(carried);
        mover
    }

    /// Replaces these groups' carried frames, and returns the places that are no longer among them.
    fn carry(&mut self, carried: Carried) -> Vec<Place> {
        let mut needless = Vec::new();
        for (group, frames) in carried {
            let places: Vec<_> = frames.iter().map(|(place, _)| *place).collect();
            let earlier = self.carried.remove(&group).unwrap_or_default();
            needless.extend(earlier.into_iter().filter(|place| places.binary_search(place).is_err()));
            if !places.is_empty() {
                self.journal.tail().carried.extend(frames);
                self.carried.insert(group, places);
            }
        }
        needless
    }

    fn directory(&self) -> &Directory {
        &self.journal.directory
    }

    /// Moves `files`, which must start at the oldest and may be none. `announce` is called before they are reused.
    ///
    /// Returns false if the disk is full: try again later, with a new handover.
    pub fn run(&mut self, files: Range<u64>, handover: Handover, announce: impl FnOnce(Moved)) -> Result<bool, Error> {
        let mut adopted = Adopted::new(&self.journal);
        let moved = self.store(files.clone(), handover, &mut adopted);
        let Some((moved, carried)) = self.journal.note_mover_result(moved)? else {
            return adopted.give_up(self.directory()).map(|()| false);
        };
        self.keeper.take_over(adopted);
        let needless = self.carry(carried);
        announce(moved);
        for place in needless {
            self.journal.tail().carried.remove(&place);
        }
        for number in files {
            self.journal.recycle(number)?;
        }
        Ok(true)
    }

    /// Needs no room on the disk: the entry that made them needless is durable, and recovery
    /// applies it again before it reads any segment.
    pub fn delete(&mut self, files: &[impl Into<FileId> + Copy]) -> Result<(), Error> {
        files.iter().map(|id| (*id).into()).try_for_each(|id| {
            if let FileId::Segment(segment) = id {
                self.keeper.segment_is_deleted(segment);
            }
            id.names().iter().try_for_each(|name| self.deleting.remove(name))
        })
    }

    /// Frees some of the space that starts, moves and deletions leave in bulk files. Call again while it returns true.
    pub fn free_some(&mut self) -> Result<bool, Error> {
        self.keeper.free_some(&self.deleting)
    }

    fn store(
        &mut self,
        files: Range<u64>,
        mut handover: Handover,
        adopted: &mut Adopted,
    ) -> Result<(Moved, Carried), Error> {
        adopted.adopt(&self.journal, files.clone(), handover.grown_segments().flat_map(|(_, extents)| extents))?;
        let mut carried: Carried = handover.forgotten.iter().map(|group| (*group, Vec::new())).collect();
        let journal = self.journal.clone();
        let thick_runs = handover.grown_segments().filter(|(_, extents)| is_thick(extents, |_| true)).count();
        journal.note_move(thick_runs, handover.grown_segments().count());
        let per_turn = if journal.is_scattered() { SCATTERED_FILES_PER_TURN } else { 1 };
        self.copy(&Images::carried(&journal, files.start), &mut handover, &mut carried, adopted)?;
        for first in files.clone().step_by(per_turn as usize) {
            let images = Images::load(&journal, first..files.end.min(first + per_turn))?;
            self.copy(&images, &mut handover, &mut carried, adopted)?;
        }
        let mut written = adopted.write_owners(self.directory())?;
        written.extend(handover.grown_segments().map(|(file, _)| file.id.data_name()));
        self.directory().sync_files(&written)?;
        let mut change = Contents { oldest_journal_file: files.end, ..Contents::default() };
        for GroupHandover { group, state, kept_bytes, log, void_through, .. } in handover.groups {
            let checkpoint = Checkpoint { state, log: log.map(|log| self.store_log(log)).transpose()?, kept_bytes };
            let carried = carried.entry(group).or_default().clone();
            change.groups.insert(group, Record { checkpoint, void_through, carried });
        }
        self.directory().sync_folder(segment::FOLDER)?;
        self.manifest.commit(&change, &handover.forgotten)?;
        let groups = change.groups.into_iter().map(|(group, record)| (group, record.checkpoint.log)).collect();
        Ok((Moved { through_journal_file: files.end - 1, groups, forgotten: handover.forgotten }, carried))
    }

    fn copy(
        &mut self,
        images: &Images<'_>,
        handover: &mut Handover,
        carried: &mut Carried,
        adopted: &mut Adopted,
    ) -> Result<(), Error> {
        let (journal, numbers) = (&self.journal, &images.numbers);
        for GroupHandover { group, log, unapplied, .. } in &mut handover.groups {
            for (file, extents) in log.iter_mut().flat_map(|log| &mut log.segments) {
                let start = extents.partition_point(|extent| extent.place.file < numbers.start);
                let end = extents.partition_point(|extent| extent.place.file < numbers.end);
                if start == end {
                    continue;
                }
                // The page cache joins the thin runs of several journal files, and writes many segments at once.
                let access =
                    if is_thick(extents, |extent| !adopted.keeps(extent)) { Access::Blocks } else { Access::Bytes };
                let mut writer = SegmentWriter::open_for(access, &journal.directory, *group, *file, &mut self.buffer)?;
                for extent in &extents[start..end] {
                    let bytes = images.frame(*group, extent.index, extent.place)?;
                    let frame = FrameView::trusted(&bytes).expect("the image checked it");
                    if adopted.keeps(extent) {
                        adopted.refer(file.id, extent.place);
                        writer.push_new(&bulk::reference_to(&frame, extent.place))?;
                    } else {
                        writer.push(&frame)?;
                    }
                }
                *file = if access == Access::Bytes && end < extents.len() { writer.pause() } else { writer.finish() }?;
            }
            for &(index, place) in unapplied.iter().filter(|(_, place)| numbers.contains(&place.file)) {
                // A copy, since the image is mostly other frames.
                let frame = Bytes::copy_from_slice(&images.frame(*group, index, place)?);
                carried.entry(*group).or_default().push((place, frame));
            }
        }
        Ok(())
    }

    fn store_log(&self, log: LogHandover) -> Result<StoredLog, Error> {
        let last_moved_index = log.segments.iter().rev().find_map(|(_, extents)| Some(extents.last()?.index));
        let files = log.segments.into_iter().map(|(file, _)| file).filter(|file| file.length > 0).collect();
        let most_loose = MOST_LOOSE_IDS.min(self.journal.in_flight_bytes() / JOURNAL_BYTES_PER_LOOSE_ID);
        Ok(StoredLog { files, last_moved_index, ids: log.ids.store(self.directory(), most_loose)? })
    }
}

/// Whether those of a segment's extents that count come to much in each journal file.
fn is_thick(extents: &[Extent], counts: impl Fn(&Extent) -> bool) -> bool {
    let files = extents.chunk_by(|one, next| one.place.file == next.place.file).count() as u64;
    let bytes: u64 = extents.iter().filter(|extent| counts(extent)).map(|extent| u64::from(extent.place.length)).sum();
    bytes >= THICK_RUN_BYTES * files
}
