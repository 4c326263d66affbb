//! Turns journal files into bulk files, and frees them as their segments go.
//!
//! A bulk file is a second link to its journal file, with a list of whose frames it holds beside it. Both are durable
//! before the manifest names a reference. Nothing is freed on the word of a missing file: only what the manifest
//! lacked at the start, or what was deleted since.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use bytes::BytesMut;

use super::{blocks_of, file_name};
use crate::{
    blocks::whole_blocks,
    disk::{Access, Directory},
    error::Error,
    frame::{self, Frame, FrameView, GroupId, Kind},
    journal::{self, JournalFiles, Place, Room},
    log::Extent,
    segment::{self, SegmentId},
};

/// So that a move never waits long.
const FILES_PER_STEP: usize = 16;

/// The blocks of each segment's frames.
type Owners = BTreeMap<SegmentId, Vec<Range<u64>>>;

fn owners_name(number: u64) -> String {
    format!("{}/{number:012}.owners", segment::FOLDER)
}

/// The journal files that one move keeps.
pub struct Adopted {
    from_bytes: usize,
    files: BTreeMap<u64, Owners>,
}

impl Adopted {
    pub fn new(journal: &JournalFiles) -> Self {
        Self { from_bytes: journal.large_frame_bytes(), files: BTreeMap::new() }
    }

    /// Takes the files that are at least half made of these extents' large frames.
    pub fn adopt<'a>(
        &mut self,
        journal: &JournalFiles,
        files: Range<u64>,
        extents: impl Iterator<Item = &'a Extent>,
    ) -> Result<(), Error> {
        let mut large_bytes = BTreeMap::<u64, usize>::new();
        for Extent { place, .. } in extents.filter(|extent| self.is_large(extent) && files.contains(&extent.place.file))
        {
            *large_bytes.entry(place.file).or_default() += whole_blocks(place.length as usize);
        }
        large_bytes.retain(|_, bytes| 2 * *bytes as u64 >= journal.file_bytes() && journal.room() != Room::DiskFull);
        for number in large_bytes.into_keys() {
            if !journal.directory.link(&journal::file_name(number), &file_name(number))? {
                break;
            }
            self.files.insert(number, Owners::new());
            journal.add_spare()?;
        }
        Ok(())
    }

    fn is_large(&self, extent: &Extent) -> bool {
        extent.batch_bytes > 0 && extent.place.length as usize >= self.from_bytes
    }

    pub fn keeps(&self, extent: &Extent) -> bool {
        self.is_large(extent) && self.files.contains_key(&extent.place.file)
    }

    pub fn refer(&mut self, segment: SegmentId, place: Place) {
        let owners = self.files.get_mut(&place.file).expect("only what is kept is referred to");
        owners.entry(segment).or_default().push(blocks_of(place));
    }

    /// Returns the names to sync.
    pub fn write_owners(&self, directory: &Directory) -> Result<Vec<String>, Error> {
        let write = |(number, owners): (&u64, &Owners)| {
            let (list, mut encoded) = (postcard::to_stdvec(owners).expect("a list encodes"), BytesMut::new());
            Frame::raw(Kind::Owners, GroupId(0), *number, list.into()).encode(&mut encoded);
            directory.create_empty(&owners_name(*number), Access::Bytes)?.write_at(&encoded, 0)?;
            Ok(owners_name(*number))
        };
        self.files.iter().map(write).collect()
    }

    /// After a move that failed. The next syncs the folder before it frees these files.
    pub fn give_up(self, directory: &Directory) -> Result<(), Error> {
        self.files
            .into_keys()
            .flat_map(|number| [file_name(number), owners_name(number)])
            .try_for_each(|name| directory.remove(&name))
    }
}

pub struct Keeper {
    /// Every segment that may refer to a bulk file, with those of its files whose lists have been read.
    live: BTreeMap<SegmentId, BTreeSet<u64>>,
    /// With the segments that have left each. None stands for all that no live segment owns.
    due: BTreeMap<u64, Option<Vec<SegmentId>>>,
    /// Freeing a part of these needed space, which the next deletion may bring.
    put_off: BTreeSet<u64>,
    /// Of the latest move. Freeing must keep ahead of that.
    adopted_files: usize,
}

impl Keeper {
    /// Removes what an unfinished move left among `names`. The lists are read later, so that a start takes no longer for them.
    pub fn recover(
        directory: &Directory,
        names: &[String],
        oldest_journal_file: u64,
        recorded: impl Iterator<Item = SegmentId>,
    ) -> Result<Self, Error> {
        let mut due = BTreeMap::new();
        for name in names {
            let stem = name.strip_suffix(".bulk").or_else(|| name.strip_suffix(".owners"));
            match stem.and_then(|stem| stem.rsplit_once('/')?.1.parse::<u64>().ok()) {
                Some(number) if number >= oldest_journal_file => directory.remove(name)?,
                Some(number) => drop(due.insert(number, None)),
                None => {}
            }
        }
        let live = recorded.map(|id| (id, BTreeSet::new())).collect();
        Ok(Self { live, due, put_off: BTreeSet::new(), adopted_files: 0 })
    }

    pub fn take_over(&mut self, adopted: Adopted) {
        self.adopted_files = adopted.files.len();
        self.try_again();
        for (number, owners) in adopted.files {
            self.due.insert(number, None);
            owners.into_keys().for_each(|id| _ = self.live.entry(id).or_default());
        }
    }

    fn try_again(&mut self) {
        self.due.extend(std::mem::take(&mut self.put_off).into_iter().map(|number| (number, None)));
    }

    pub fn segment_is_deleted(&mut self, id: SegmentId) {
        self.try_again();
        for number in self.live.remove(&id).unwrap_or_default() {
            self.due.entry(number).or_insert(Some(Vec::new())).iter_mut().for_each(|left| left.push(id));
        }
    }

    /// Frees some of what no segment needs, and returns whether there is more.
    pub fn free_some(&mut self, directory: &Directory) -> Result<bool, Error> {
        let (mut emptied, count) = (Vec::new(), FILES_PER_STEP + 4 * self.adopted_files);
        for (number, left) in Vec::from_iter(std::iter::from_fn(|| self.due.pop_first()).take(count)) {
            match self.free(directory, number, left) {
                Ok(is_empty) => emptied.extend(is_empty.then_some(number)),
                Err(Error::DiskFull { .. }) => drop(self.put_off.insert(number)),
                Err(Error::Damaged(damage)) => tracing::warn!("the space in a bulk file is not freed: {damage}"),
                Err(error) => return Err(error),
            }
        }
        if !emptied.is_empty() {
            // Without its list, a file that came back would stay for ever.
            directory.sync_folder(segment::FOLDER)?;
            emptied.into_iter().try_for_each(|number| directory.remove(&owners_name(number)))?;
        }
        Ok(!self.due.is_empty())
    }

    /// Returns whether the whole file has gone.
    fn free(&mut self, directory: &Directory, number: u64, left: Option<Vec<SegmentId>>) -> Result<bool, Error> {
        let owners = read_owners(directory, number)?;
        let mut needed = Vec::new();
        for (id, blocks) in &owners {
            if let Some(files) = self.live.get_mut(id) {
                files.insert(number);
                needed.extend_from_slice(blocks);
            }
        }
        if needed.is_empty() {
            return directory.remove(&file_name(number)).map(|()| true);
        }
        let file = directory.open(&file_name(number), Access::Blocks)?;
        let length = file.length()?;
        needed.push(length..length);
        needed.sort_by_key(|blocks| blocks.start);
        let released = left.map(|left| Vec::from_iter(left.iter().filter_map(|id| owners.get(id)).flatten()));
        let mut end = 0;
        for blocks in needed {
            let gap = end..blocks.start;
            let is_new =
                |released: &Vec<&Range<u64>>| released.iter().any(|it| it.start < gap.end && gap.start < it.end);
            if !gap.is_empty() && released.as_ref().is_none_or(is_new) {
                file.free(gap)?;
            }
            end = end.max(blocks.end);
        }
        Ok(false)
    }
}

fn read_owners(directory: &Directory, number: u64) -> Result<Owners, Error> {
    let file = directory.open(&owners_name(number), Access::Bytes)?;
    let mut bytes = vec![0; file.length()? as usize];
    file.read_exact_at(&mut bytes, 0)?;
    let frame = FrameView::verified(&bytes).filter(|frame| (frame.kind, frame.index) == (Kind::Owners, number));
    let owners = frame.and_then(|frame| postcard::from_bytes(frame.payload()).ok());
    owners.ok_or_else(|| file.damage(0, frame::MISMATCH))
}
