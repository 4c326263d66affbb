//! Opens a data directory, setting it up if it is new, and returns what each group had stored.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use crate::{
    disk::{Directory, Disk},
    error::Error,
    frame::{FrameView, GroupId, Kind, Payload},
    identity::{self, FORMAT_VERSION, Identity},
    journal::{self, Journal, JournalFiles, Place},
    manifest::{self, Checkpoint, Contents, Manifest},
    mover::Mover,
    reader::Reader,
    segment,
};

const FIRST_JOURNAL_FILE: u64 = 1;

pub struct RecoveredEntry {
    pub term: u64,
    pub index: u64,
    pub place: Place,
    /// Without its records, which stay on the disk.
    pub payload: Payload,
}

#[derive(Default)]
pub struct RecoveredGroup {
    pub checkpoint: Option<Checkpoint>,
    /// The latest term and vote in the journal.
    pub vote: Option<(u64, u64)>,
    /// What the journal holds. The checkpoint's state may cover the first of them already.
    pub entries: Vec<RecoveredEntry>,
    /// The oldest and the newest journal file with a frame of the group.
    pub journal_files: Option<(u64, u64)>,
}

impl RecoveredGroup {
    fn replay(&mut self, place: Place, frame: FrameView<'_>) {
        self.journal_files.get_or_insert((place.file, place.file)).1 = place.file;
        let FrameView { term, index, .. } = frame;
        if frame.kind == Kind::Vote {
            self.vote = Some((term, index));
        } else {
            // As in Raft's log, an entry replaces those at its index and after.
            self.entries.truncate(self.entries.partition_point(|entry| entry.index < index));
            self.entries.push(RecoveredEntry { term, index, place, payload: frame.payload_head() });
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
        let directory = Directory(disk);
        let manifest_slack_bytes = journal_bytes / 64;
        let names = directory.list("")?;
        let holds = |wanted: &str| names.iter().any(|name| name == wanted);
        let has_data = [manifest::NAME, journal::FOLDER, segment::FOLDER].into_iter().any(holds);
        if !holds(identity::NAME) && (holds(identity::DRAFT) || !has_data) {
            if holds("meta.properties") {
                return Err(Error::KafkaData { dir: directory.path("") });
            }
            set_up(&directory, fresh, journal_bytes)?;
        }
        let (identity, format) = Identity::read(&directory)?;
        if identity.node_id != fresh.node_id {
            return Err(Error::WrongNode { dir: directory.path(""), stored: identity.node_id, asked: fresh.node_id });
        }
        // A process that was killed may have renamed a file without syncing the folder.
        directory.sync_folder("")?;

        let (manifest, contents) = Manifest::open(&directory, identity.salt, manifest_slack_bytes)?;
        let mut groups = BTreeMap::<_, RecoveredGroup>::new();
        let (journal, files) =
            journal::replay(&directory, identity.salt, journal_bytes, contents.oldest_journal_file, |place, frame| {
                groups.entry(frame.group).or_default().replay(place, frame);
            })?;
        remove_unrecorded_segments(&directory, &contents)?;
        // Last, so that a directory which does not open stays as its own release left it.
        if format < FORMAT_VERSION {
            identity.upgrade(&directory)?;
        }
        for (group, checkpoint) in contents.checkpoints {
            groups.entry(group).or_default().checkpoint = Some(checkpoint);
        }
        let (mover, reader) = (Mover::new(files.clone(), manifest), Reader { journal: files.clone() });
        Ok(Self { identity, journal, files, mover, reader, groups })
    }
}

fn set_up(directory: &Directory, identity: Identity, journal_bytes: u64) -> Result<(), Error> {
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
fn remove_unrecorded_segments(directory: &Directory, manifest: &Contents) -> Result<(), Error> {
    let logs = manifest.checkpoints.values().filter_map(|checkpoint| checkpoint.log.as_ref());
    let recorded: BTreeSet<String> =
        logs.flat_map(|log| log.segment_ids()).flat_map(|id| [id.data_name(), id.index_name()]).collect();
    let mut stored = directory.list(segment::FOLDER)?.into_iter().map(|name| format!("{}/{name}", segment::FOLDER));
    stored.try_for_each(|name| {
        let is_ours = name.ends_with(".segment") || name.ends_with(".index");
        if is_ours && !recorded.contains(&name) { directory.remove(&name) } else { Ok(()) }
    })
}
