//! What every kind of group has: its Raft member, its checkpoint's envelope, and what waits for a commit.

use std::collections::VecDeque;

use bytes::Bytes;
use rules::controller::ReplicaId;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use store::{GroupId, Place, RecoveredGroup, StoredLog};

use crate::{
    Answer, Command, Fault,
    consensus::{Consensus, DurableEntry, Standing},
};

/// An idle group's checkpoint is never rewritten, so each names its own layout.
#[derive(Serialize, Deserialize)]
enum Checkpoint<State> {
    First(Standing, State),
}

pub enum Outgoing {
    Answer(Answer),
    Message(GroupId, Command),
}

/// What a group had stored, beside what its replica takes.
pub struct Restored<State> {
    pub state: State,
    pub log: StoredLog,
    /// Still in the journal, but covered by the state.
    pub covered: Vec<DurableEntry>,
}

pub struct Replica {
    pub id: GroupId,
    pub consensus: Consensus,
    /// By the index that must be applied first.
    waiting: VecDeque<(u64, Outgoing)>,
    /// The oldest and the newest journal file that may hold a frame of the group.
    journal_files: Option<(u64, u64)>,
}

impl Replica {
    /// Starts a group from what it stored, which for a new one is nothing.
    pub fn restore<State: Default + DeserializeOwned>(
        id: GroupId,
        me: ReplicaId,
        stored: RecoveredGroup,
    ) -> Result<(Self, Restored<State>), Fault> {
        let RecoveredGroup { checkpoint, vote, mut entries, journal_files, .. } = stored;
        let Checkpoint::First(mut standing, state) = match &checkpoint {
            Some(checkpoint) => {
                postcard::from_bytes(&checkpoint.state).map_err(|cause| Fault::BadCheckpoint { group: id.0, cause })?
            }
            None => Checkpoint::First(Standing { voters: vec![me], ..Standing::default() }, State::default()),
        };
        (standing.term, standing.vote) = vote.unwrap_or_default().max((standing.term, standing.vote));
        let unapplied = entries.split_off(entries.partition_point(|entry| entry.index <= standing.applied_index));
        let mut expected = (standing.applied_index + 1..).zip(&unapplied);
        if let Some((expected, entry)) = expected.find(|(index, entry)| entry.index != *index) {
            return Err(Fault::MissingEntries { group: id.0, expected, found: entry.index });
        }
        let consensus = Consensus::new(me, standing, unapplied);
        let log = checkpoint.and_then(|checkpoint| checkpoint.log).unwrap_or_default();
        Ok((Self { id, consensus, waiting: VecDeque::new(), journal_files }, Restored { state, log, covered: entries }))
    }

    pub fn checkpoint(&self, state: &impl Serialize) -> Bytes {
        let checkpoint = Checkpoint::First(self.consensus.standing().clone(), state);
        postcard::to_stdvec(&checkpoint).expect("a checkpoint encodes").into()
    }

    pub fn send_after(&mut self, index: u64, outgoing: Outgoing) {
        let position = self.waiting.partition_point(|(earlier, _)| *earlier <= index);
        self.waiting.insert(position, (index, outgoing));
    }

    pub fn next_released(&mut self) -> Option<Outgoing> {
        let applied = self.consensus.standing().applied_index;
        self.waiting.pop_front_if(|(index, _)| *index <= applied).map(|(_, outgoing)| outgoing)
    }

    pub fn persisted(&mut self, place: Place) {
        self.journal_files.get_or_insert((place.file, place.file)).1 = place.file;
        self.consensus.persisted(place);
    }

    pub fn has_frames_through(&self, journal_file: u64) -> bool {
        self.journal_files.is_some_and(|(oldest, _)| oldest <= journal_file)
    }

    pub fn moved(&mut self, through_journal_file: u64) {
        let later = self.journal_files.filter(|(_, newest)| *newest > through_journal_file);
        self.journal_files = later.map(|(_, newest)| (through_journal_file + 1, newest));
    }
}

/// None for a new leader's first entry.
pub fn fact_of<Fact: DeserializeOwned>(entry: &DurableEntry) -> Option<Fact> {
    entry.payload.fact().map(|fact| postcard::from_bytes(fact).expect("a fact that matches its checksum decodes"))
}
