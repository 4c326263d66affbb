//! The node-wide record of each group's checkpoint and of how far the journal has been moved.
//!
//! Commits are appended, and the file is rewritten once most of it is outdated.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::{
    blocks::{BLOCK_BYTES, aligned},
    disk::{Access, Directory, OpenFile},
    error::Error,
    frame::{Frame, FrameView, GroupId, Kind},
    journal::Place,
    log::StoredLog,
    write::{self, Salt},
};

pub const NAME: &str = "manifest";
const DRAFT: &str = "manifest.new";
/// Journal files are numbered from 1, so the manifest's writes differ from theirs.
const SALT_FILE: u64 = 0;
const NO_GROUP: GroupId = GroupId(u64::MAX);
/// Stands for the message ids and the kept bytes, which older checkpoints lack. Zeros mean none.
const LATER_FIELDS: [u8; 5] = [0; 5];
const NOWHERE: Place = Place { file: 0, position: 0, length: 0 };

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    /// Whatever the group needs to carry on without the entries it has applied.
    pub state: Bytes,
    pub log: Option<StoredLog>,
    /// How much of the group's former state comes before `state`. Zero once the manifest has been read.
    pub(crate) kept_bytes: usize,
}

impl Checkpoint {
    /// None if `former` has less than is to be kept.
    fn continuing(self, former: Option<Self>) -> Option<Self> {
        if self.kept_bytes == 0 {
            return Some(self);
        }
        let mut state = Vec::from(former.filter(|former| former.state.len() >= self.kept_bytes)?.state);
        state.truncate(self.kept_bytes);
        state.extend_from_slice(&self.state);
        Some(Self { state: state.into(), log: self.log, kept_bytes: 0 })
    }
}

/// All that the manifest holds of one group.
pub struct Record {
    pub checkpoint: Checkpoint,
    /// The group's journal frames up to here belong to an earlier life.
    pub void_through: Option<Place>,
    /// The frames of entries that were not applied when their journal file was freed, in log order.
    pub carried: Vec<(Place, Bytes)>,
}

impl Record {
    fn frames(&self, group: GroupId) -> impl Iterator<Item = Frame> {
        let placed = move |kind, Place { file, position, length }, body| Frame {
            term: file,
            ..Frame::raw(kind, group, u64::from(length) << 32 | u64::from(position), body)
        };
        let encoded = postcard::to_stdvec(&self.checkpoint).expect("a checkpoint encodes");
        let checkpoint = placed(Kind::Checkpoint, self.void_through.unwrap_or(NOWHERE), encoded.into());
        let carried = self.carried.iter().map(move |(place, frame)| placed(Kind::Carried, *place, frame.clone()));
        [checkpoint].into_iter().chain(carried)
    }

    fn bytes(&self) -> usize {
        self.checkpoint.state.len() + self.carried.iter().map(|(_, frame)| frame.len()).sum::<usize>()
    }
}

fn place_in(frame: &FrameView<'_>) -> Place {
    Place { file: frame.term, position: frame.index as u32, length: (frame.index >> 32) as u32 }
}

/// What the manifest says, or one commit's change to it.
#[derive(Default)]
pub struct Contents {
    pub oldest_journal_file: u64,
    pub groups: BTreeMap<GroupId, Record>,
}

impl Contents {
    fn frames(&self) -> Vec<Frame> {
        let records = self.groups.iter().flat_map(|(group, record)| record.frames(*group));
        let start = Frame::raw(Kind::JournalStart, NO_GROUP, self.oldest_journal_file, Bytes::new());
        records.chain([start]).collect()
    }
}

pub struct Manifest {
    directory: Directory,
    file: OpenFile,
    salt: Salt,
    position: u64,
    rewrite_at: u64,
    slack_bytes: u64,
}

impl Manifest {
    /// Replaces any manifest there is. The file may grow by `slack_bytes` between rewrites.
    pub fn create(directory: &Directory, salt: u64, slack_bytes: u64, contents: &Contents) -> Result<Self, Error> {
        let mut manifest = Self::at_start(directory, directory.create_empty(DRAFT, Access::Blocks)?, salt, slack_bytes);
        manifest.append(&contents.frames())?;
        manifest.append(&[])?;
        manifest.rewrite_at += 2 * manifest.position;
        directory.rename(DRAFT, NAME)?;
        manifest.file = directory.open(NAME, Access::Blocks)?;
        Ok(manifest)
    }

    pub fn open(directory: &Directory, salt: u64, slack_bytes: u64) -> Result<(Self, Contents), Error> {
        let mut manifest = Self::at_start(directory, directory.open(NAME, Access::Blocks)?, salt, slack_bytes);
        let contents;
        (contents, manifest.position) = manifest.read()?;
        let live_bytes: usize = contents.groups.values().map(Record::bytes).sum();
        manifest.rewrite_at += 2 * live_bytes as u64;
        Ok((manifest, contents))
    }

    fn at_start(directory: &Directory, file: OpenFile, salt: u64, slack_bytes: u64) -> Self {
        let salt = Salt { directory: salt, file: SALT_FILE };
        Self { directory: directory.clone(), file, salt, position: 0, rewrite_at: slack_bytes, slack_bytes }
    }

    /// Records the change atomically. After an error it is either wholly there or not at all.
    pub fn commit(&mut self, change: &Contents, forgotten: &[GroupId]) -> Result<(), Error> {
        if self.position > self.rewrite_at {
            *self = Self::create(&self.directory, self.salt.directory, self.slack_bytes, &self.read()?.0)?;
        }
        let forgotten = forgotten.iter().map(|group| Frame::raw(Kind::Forget, *group, 0, Bytes::new()));
        let frames: Vec<_> = forgotten.chain(change.frames()).collect();
        // A full disk must not stop it halfway: the next try would overwrite segment blocks that it names.
        self.file.allocate(self.position + (write::length(&frames) + BLOCK_BYTES) as u64)?;
        self.append(&frames)?;
        // Files are freed on the strength of this commit, so damage in it must not look like a tear.
        self.append(&[]).map_err(|error| match error {
            // Where allocating promises nothing. The commit stands, so the move must not be undone and tried again.
            Error::DiskFull { path, cause } => Error::Io { action: "seal", path, cause },
            error => error,
        })
    }

    fn append(&mut self, frames: &[Frame]) -> Result<(), Error> {
        let mut buffer = aligned(write::length(frames));
        write::encode(self.salt, self.position, frames, false, &mut buffer);
        self.file.write_at(&buffer, self.position)?;
        self.file.sync()?;
        self.position += buffer.len() as u64;
        Ok(())
    }

    fn read(&self) -> Result<(Contents, u64), Error> {
        let mut oldest_journal_file = None;
        let mut latest = BTreeMap::<_, (u64, Option<Record>)>::new();
        let end = write::scan(self.salt, &self.file, |position, frame| match frame.kind {
            Kind::JournalStart => oldest_journal_file = Some(frame.index),
            Kind::Checkpoint => {
                let void_through = Some(place_in(&frame)).filter(|place| *place != NOWHERE);
                let record = |checkpoint| Record { checkpoint, void_through, carried: Vec::new() };
                let decoded = postcard::from_bytes::<Checkpoint>(&[frame.payload(), &LATER_FIELDS].concat()).ok();
                let former = latest.remove(&frame.group).and_then(|(_, former)| Some(former?.checkpoint));
                let whole = decoded.and_then(|checkpoint| checkpoint.continuing(former));
                latest.insert(frame.group, (position, whole.map(record)));
            }
            Kind::Carried => {
                if let Some((_, Some(record))) = latest.get_mut(&frame.group) {
                    record.carried.push((place_in(&frame), Bytes::copy_from_slice(frame.payload())));
                }
            }
            Kind::Forget => drop(latest.remove(&frame.group)),
            Kind::Entry | Kind::Vote | Kind::Commit | Kind::Padding | Kind::Reference | Kind::Owners => {}
        })?;
        let oldest_journal_file = oldest_journal_file
            .filter(|_| end.position >= self.position)
            .ok_or_else(|| self.file.damage(end.position, "a synced write is missing"))?;
        let groups = latest
            .into_iter()
            .map(|(group, (position, decoded))| match decoded {
                Some(record) => Ok((group, record)),
                None => Err(self.file.damage(position, "a checkpoint cannot be decoded")),
            })
            .collect::<Result<_, _>>()?;
        Ok((Contents { oldest_journal_file, groups }, end.position))
    }
}
