//! Opens a data directory, setting it up if it is new, and returns what each group had stored.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    sync::Arc,
};

use bytes::Bytes;

use crate::{
    aside,
    bulk::Keeper,
    disk::{Directory, Disk},
    error::Error,
    frame::{Frame, FrameView, GroupId, Kind, Payload},
    identity::{self, FORMAT_VERSION, Identity},
    journal::{self, Journal, JournalFiles, Place},
    kafka_data,
    manifest::{self, Checkpoint, Contents, Manifest, Record},
    mover::{FileId, Mover},
    reader::Reader,
    segment,
};

const FIRST_JOURNAL_FILE: u64 = 1;

pub struct RecoveredEntry {
    pub term: u64,
    pub index: u64,
    pub place: Place,
    /// Without its records, which stay on the disk, unless it may yet have to be replicated.
    pub payload: Payload,
}

#[derive(Default)]
pub struct RecoveredGroup {
    pub checkpoint: Option<Checkpoint>,
    /// The latest term and vote in the journal.
    pub vote: Option<(u64, u64)>,
    /// The highest index that the journal says is committed.
    pub commit: u64,
    /// As the latest handover gave it.
    pub void_through: Option<Place>,
    /// What was carried, then what the journal holds. The checkpoint's state may cover the first of them already.
    pub entries: Vec<RecoveredEntry>,
    /// The oldest and the newest journal file with a frame of the group.
    pub journal_files: Option<(u64, u64)>,
}

impl RecoveredGroup {
    fn new(Record { checkpoint, void_through, carried }: &Record) -> Self {
        let entries = carried.iter().map(|(place, bytes)| {
            let frame = FrameView::trusted(bytes).expect("the manifest's checksum covers it");
            let Frame { term, index, payload, .. } = frame.to_frame(bytes);
            RecoveredEntry { term, index, place: *place, payload }
        });
        let (checkpoint, void_through) = (Some(checkpoint.clone()), *void_through);
        Self { checkpoint, void_through, entries: entries.collect(), ..Self::default() }
    }

    fn replay(&mut self, place: Place, frame: FrameView<'_>, keeps_uncommitted_records: bool) {
        self.journal_files.get_or_insert((place.file, place.file)).1 = place.file;
        let FrameView { term, index, .. } = frame;
        match frame.kind {
            _ if Some(place) <= self.void_through => {}
            Kind::Vote => self.vote = Some((term, index)),
            Kind::Commit => {
                let first = self.entries.partition_point(|entry| entry.index <= self.commit);
                self.commit = self.commit.max(index);
                let committed = self.entries[first..].iter_mut().take_while(|entry| entry.index <= index);
                committed.for_each(|entry| entry.payload.body = Bytes::new());
            }
            _ => {
                let mut payload = frame.payload_head();
                if keeps_uncommitted_records && index > self.commit {
                    payload.body = frame.payload_body();
                }
                // As in Raft's log, an entry replaces those at its index and after.
                self.entries.truncate(self.entries.partition_point(|entry| entry.index < index));
                self.entries.push(RecoveredEntry { term, index, place, payload });
            }
        }
    }
}

/// The parts of an open store, each for the thread that drives it.
pub struct Store {
    pub identity: Identity,
    pub journal: Journal,
    pub files: Arc<JournalFiles>,
    pub mover: Mover,
    pub reader: Reader,
    pub groups: BTreeMap<GroupId, RecoveredGroup>,
}

impl Store {
    /// A new directory takes the identity `fresh`. An old one must agree with its node id.
    pub fn open(disk: Arc<dyn Disk>, fresh: Identity, journal_bytes: u64) -> Result<Self, Error> {
        Self::recover(Directory(disk), fresh, journal_bytes, false)
    }

    /// Like `open`, but entries that are not known to be committed keep their records, for a leader to send.
    pub fn open_replicated(disk: Arc<dyn Disk>, fresh: Identity, journal_bytes: u64) -> Result<Self, Error> {
        Self::recover(Directory(disk), fresh, journal_bytes, true)
    }

    /// Whose directory it is, or `None` if `open` would set it up. Changes nothing.
    pub fn peek(disk: Arc<dyn Disk>) -> Result<Option<Identity>, Error> {
        let directory = Directory(disk);
        if is_empty(&directory)? { Ok(None) } else { Ok(Some(Identity::read(&directory)?.0)) }
    }

    /// Moves what the directory holds into a folder within it, so that `open` starts afresh.
    pub fn set_aside(disk: Arc<dyn Disk>) -> Result<PathBuf, Error> {
        aside::set_aside(&Directory(disk))
    }

    fn recover(directory: Directory, fresh: Identity, journal_bytes: u64, is_replicated: bool) -> Result<Self, Error> {
        let manifest_slack_bytes = journal_bytes / 64;
        if is_empty(&directory)? {
            set_up(&directory, fresh, journal_bytes)?;
        }
        let (identity, format) = Identity::read(&directory)?;
        if identity.node_id != fresh.node_id {
            return Err(Error::WrongNode { dir: directory.path(""), stored: identity.node_id, asked: fresh.node_id });
        }
        // A process that was killed may have renamed a file without syncing the folder.
        directory.sync_folder("")?;

        let (manifest, contents) = Manifest::open(&directory, identity.salt, manifest_slack_bytes)?;
        let mut groups: BTreeMap<_, _> =
            contents.groups.iter().map(|(group, record)| (*group, RecoveredGroup::new(record))).collect();
        let (journal, files) =
            journal::replay(&directory, identity.salt, journal_bytes, contents.oldest_journal_file, |place, frame| {
                groups.entry(frame.group).or_default().replay(place, frame, is_replicated);
            })?;
        let keeper = remove_unrecorded_files(&directory, &contents)?;
        // Last, so that a directory which does not open stays as its own release left it.
        if format < FORMAT_VERSION {
            identity.upgrade(&directory)?;
        }
        let carried = contents.groups.into_iter().map(|(group, record)| (group, record.carried)).collect();
        let (mover, reader) =
            (Mover::new(files.clone(), manifest, keeper, carried), Reader { journal: files.clone(), directory });
        Ok(Self { identity, journal, files, mover, reader, groups })
    }

    /// Sends reads, rewrites and deletions through a wrapper of the disk. The journal and the moves stay on the disk itself.
    pub fn wrap_background(&mut self, wrap: impl FnOnce(Arc<dyn Disk>) -> Arc<dyn Disk>) {
        self.reader.directory = Directory(wrap(self.files.directory.0.clone()));
        self.mover.deleting = self.reader.directory.clone();
    }
}

/// Whether it holds no data, or only what an interrupted `set_up` or `set_aside` has left.
fn is_empty(directory: &Directory) -> Result<bool, Error> {
    let names = directory.list("")?;
    let holds = |wanted: &str| names.iter().any(|name| name == wanted);
    let has_data = [manifest::NAME, journal::FOLDER, segment::FOLDER].into_iter().any(holds);
    let is_empty = holds(aside::GATHERING) || (!holds(identity::NAME) && (holds(identity::DRAFT) || !has_data));
    if is_empty && kafka_data::is_among(&names, directory) {
        return Err(Error::KafkaData { dir: directory.path("") });
    }
    Ok(is_empty)
}

fn set_up(directory: &Directory, identity: Identity, journal_bytes: u64) -> Result<(), Error> {
    // A process that was killed may have finished setting aside without syncing the folder.
    directory.sync_folder("")?;
    if directory.list("")?.iter().any(|name| name == aside::GATHERING) {
        aside::set_aside(directory)?;
    }
    identity.write_draft(directory)?;
    directory.create_folder(journal::FOLDER)?;
    directory.create_folder(segment::FOLDER)?;
    let none = FIRST_JOURNAL_FILE..FIRST_JOURNAL_FILE;
    let files = JournalFiles::new(directory.clone(), identity.salt, journal_bytes, none);
    // With fewer than two files the journal could never go on to another.
    files.create(FIRST_JOURNAL_FILE)?;
    files.create(FIRST_JOURNAL_FILE + 1)?;
    let contents = Contents { oldest_journal_file: FIRST_JOURNAL_FILE, ..Contents::default() };
    Manifest::create(directory, identity.salt, 0, &contents)?;
    directory.rename(identity::DRAFT, identity::NAME)
}

/// Removes what an unfinished move wrote, and what a crash kept from being deleted.
fn remove_unrecorded_files(directory: &Directory, manifest: &Contents) -> Result<Keeper, Error> {
    let logs = manifest.groups.values().filter_map(|record| record.checkpoint.log.as_ref());
    let recorded: BTreeSet<String> = logs.clone().flat_map(|log| log.file_ids()).flat_map(FileId::names).collect();
    let stored = directory.list(segment::FOLDER)?.into_iter().map(|name| format!("{}/{name}", segment::FOLDER));
    let stored = Vec::from_iter(stored);
    for name in &stored {
        let is_ours = [".segment", ".index", ".ids"].iter().any(|extension| name.ends_with(extension));
        if is_ours && !recorded.contains(name) {
            directory.remove(name)?;
        }
    }
    Keeper::recover(directory, &stored, manifest.oldest_journal_file, logs.flat_map(|log| log.segment_ids()))
}
