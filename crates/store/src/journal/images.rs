//! Closed journal files in memory, for the mover to take frames from.

use std::{collections::BTreeMap, ops::Range};

use bytes::Bytes;

use super::{JournalFiles, Place, Tail, file_name};
use crate::{
    disk::Access,
    error::Error,
    frame::{self, FrameView, GroupId},
};

enum Image {
    AsWritten(Tail),
    ReadBack(Bytes),
}

pub struct Images<'a> {
    journal: &'a JournalFiles,
    /// The files whose frames are to be had.
    pub numbers: Range<u64>,
    loaded: BTreeMap<u64, Image>,
}

impl<'a> Images<'a> {
    /// What was carried out of the files before `oldest`, which are freed.
    pub fn carried(journal: &'a JournalFiles, oldest: u64) -> Self {
        Self { journal, numbers: 0..oldest, loaded: BTreeMap::new() }
    }

    pub fn load(journal: &'a JournalFiles, numbers: Range<u64>) -> Result<Self, Error> {
        let load = |number| {
            if let Some(writes) = journal.tail().whole_file(number) {
                return Ok((number, Image::AsWritten(writes)));
            }
            let file = journal.directory.open(&file_name(number), Access::Blocks)?;
            Ok((number, Image::ReadBack(file.read(0..file.length()?)?)))
        };
        Ok(Self { journal, loaded: numbers.clone().map(load).collect::<Result<_, Error>>()?, numbers })
    }

    pub fn frame(&self, group: GroupId, index: u64, place: Place) -> Result<Bytes, Error> {
        let frame = match self.loaded.get(&place.file) {
            Some(Image::AsWritten(writes)) => writes.frame(place),
            Some(Image::ReadBack(bytes)) => (bytes.get(place.position as usize..).and_then(FrameView::verified))
                .filter(|frame| (frame.group, frame.index) == (group, index))
                .map(|frame| bytes.slice_ref(frame.bytes)),
            None => {
                let frame = self.journal.tail().frame(place);
                assert!(frame.is_some(), "entry {index} of group {} at {place:?} was not carried", group.0);
                frame
            }
        };
        frame.ok_or_else(|| self.journal.directory.damage(&file_name(place.file), place.range().start, frame::MISMATCH))
    }
}
