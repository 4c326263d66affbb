//! What every kind of group has: its Raft member, where it should be, and what waits for a commit.

use rules::controller::ReplicaId;
use serde::de::DeserializeOwned;
use store::{GroupId, Payload, RecoveredGroup, StoredLog};

use crate::{
    Fault,
    checkpoint::{Checkpoint, Kept, Trail},
    consensus::{Consensus, DurableEntry, Members, Recording, Standing},
    context::Surroundings,
    footprint::Footprint,
    packet::Message,
    seat::Seat,
    waiting::Waiting,
};

/// What a group had stored, beside what its replica takes.
pub struct Restored<State> {
    pub state: State,
    pub log: StoredLog,
    /// Still in the journal, but covered by the state.
    pub covered: Vec<DurableEntry>,
}

/// What a group starts from.
pub struct Origin {
    pub id: GroupId,
    pub me: ReplicaId,
    /// None if this member was added later, and so is blank until it has a snapshot.
    pub first_voters: Option<Vec<ReplicaId>>,
    pub seat: Seat,
    pub recording: Recording,
}

pub struct Replica {
    pub id: GroupId,
    pub consensus: Consensus,
    pub seat: Seat,
    /// Voters that are up and keep up, while this member leads.
    pub in_sync: Vec<ReplicaId>,
    pub waiting: Waiting,
    pub footprint: Footprint,
    pub trail: Trail,
}

impl Replica {
    /// Starts a group from what it stored, which for a new one is nothing.
    pub fn restore<State: Kept>(
        Origin { id, me, first_voters, seat, recording }: Origin,
        mut stored: RecoveredGroup,
    ) -> Result<(Self, Restored<State>), Fault> {
        let bad_checkpoint = |cause| Fault::BadCheckpoint { group: id.0, cause };
        let (mut standing, state, trail) = match (&stored.checkpoint, first_voters) {
            (Some(checkpoint), _) => {
                Checkpoint::open(&checkpoint.state).and_then(Checkpoint::restore).map_err(bad_checkpoint)?
            }
            (None, Some(voters)) => (
                Standing { members: Members { voters, ..Members::default() }, ..Standing::default() },
                State::default(),
                Trail::default(),
            ),
            (None, None) => {
                stored = RecoveredGroup::default();
                Default::default()
            }
        };
        let RecoveredGroup { checkpoint, vote, mut entries, journal_files, commit, void_through } = stored;
        let footprint = Footprint::recovered(journal_files, entries.first().map(|entry| entry.index), void_through);
        (standing.term, standing.vote) = vote.unwrap_or_default().max((standing.term, standing.vote));
        let unapplied = entries.split_off(entries.partition_point(|entry| entry.index <= standing.applied_index));
        let mut expected = (standing.applied_index + 1..).zip(&unapplied);
        if let Some((expected, entry)) = expected.find(|(index, entry)| entry.index != *index) {
            return Err(Fault::MissingEntries { group: id.0, expected, found: entry.index });
        }
        let consensus = Consensus::new(me, standing, unapplied, commit, recording);
        let log = checkpoint.and_then(|checkpoint| checkpoint.log).unwrap_or_default();
        let replica = Self { id, consensus, seat, in_sync: Vec::new(), waiting: Waiting::default(), footprint, trail };
        Ok((replica, Restored { state, log, covered: entries }))
    }

    pub fn me(&self) -> ReplicaId {
        self.consensus.me()
    }

    pub fn send(&self, node: &mut Surroundings, to: ReplicaId, message: Message) {
        node.send_letter(self.id, self.me(), to, self.consensus.term(), message);
    }
}

/// None for a new leader's first entry, and for a change of members.
pub fn fact_of<Fact: DeserializeOwned>(entry: &DurableEntry) -> Option<Fact> {
    fact_in(&entry.payload)
}

pub fn fact_in<Fact: DeserializeOwned>(payload: &Payload) -> Option<Fact> {
    let fact = payload.fact().filter(|_| Members::in_payload(payload).is_none())?;
    Some(postcard::from_bytes(fact).expect("a fact that matches its checksum decodes"))
}
