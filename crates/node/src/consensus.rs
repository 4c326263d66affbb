//! One group's Raft member. No other module knows raft-rs.

use std::{collections::VecDeque, sync::LazyLock};

use raft::{
    Config, GetEntriesContext, RaftState, RawNode, Storage, StorageError,
    eraftpb::{ConfState, Entry, HardState, Message, MessageType, Snapshot},
};
use rules::controller::ReplicaId;
use serde::{Deserialize, Serialize};
use store::{Frame, GroupId, Kind, Payload, Place};

/// An entry and its place in the journal.
pub type DurableEntry = store::RecoveredEntry;

static SILENT: LazyLock<slog::Logger> = LazyLock::new(|| slog::Logger::root(slog::Discard, slog::o!()));

/// Raft's part of a checkpoint.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Standing {
    pub term: u64,
    pub vote: u64,
    pub voters: Vec<ReplicaId>,
    pub applied_index: u64,
    pub applied_term: u64,
}

/// The entries that are not applied yet, durable or not.
struct Unapplied {
    standing: Standing,
    entries: VecDeque<Entry>,
}

impl Storage for Unapplied {
    fn initial_state(&self) -> raft::Result<RaftState> {
        let Standing { term, vote, ref voters, .. } = self.standing;
        // A sole voter is its own majority, so whatever it made durable is committed.
        let hard_state = HardState { term, vote, commit: self.last_index()?, ..HardState::default() };
        Ok(RaftState::new(hard_state, ConfState::from((voters.iter().map(|voter| voter.0), []))))
    }

    fn entries(
        &self,
        low: u64,
        high: u64,
        _: impl Into<Option<u64>>,
        _: GetEntriesContext,
    ) -> raft::Result<Vec<Entry>> {
        let first = self.first_index()?;
        let start = low.checked_sub(first).ok_or(StorageError::Compacted)?;
        Ok(self.entries.range(start as usize..(high - first) as usize).cloned().collect())
    }

    fn term(&self, index: u64) -> raft::Result<u64> {
        match index.checked_sub(self.standing.applied_index).ok_or(StorageError::Compacted)? {
            0 => Ok(self.standing.applied_term),
            ahead => Ok(self.entries.get(ahead as usize - 1).ok_or(StorageError::Unavailable)?.term),
        }
    }

    fn first_index(&self) -> raft::Result<u64> {
        Ok(self.standing.applied_index + 1)
    }

    fn last_index(&self) -> raft::Result<u64> {
        Ok(self.standing.applied_index + self.entries.len() as u64)
    }

    fn snapshot(&self, _: u64, _: u64) -> raft::Result<Snapshot> {
        Err(StorageError::SnapshotTemporarilyUnavailable.into())
    }
}

/// A frame on its way to the disk.
struct Unpersisted {
    /// The index and term of an entry.
    entry: Option<(u64, u64)>,
    /// The latest of Raft's batches that is whole once this frame is durable.
    completes_ready: u64,
}

pub struct Consensus {
    member: RawNode<Unapplied>,
    unpersisted: VecDeque<Unpersisted>,
    /// Of the durable entries that are not applied yet.
    places: VecDeque<Place>,
    committed_index: u64,
}

fn to_entry(Payload { head, body }: Payload) -> Entry {
    Entry { context: head, data: body, ..Entry::default() }
}

impl Consensus {
    /// Starts from a checkpoint and the durable entries after it, and stands for election.
    pub fn new(me: ReplicaId, standing: Standing, durable: Vec<DurableEntry>) -> Self {
        assert_eq!(standing.voters, [me], "this node is not the group's only voter");
        let committed_index = standing.applied_index;
        let config = Config { applied: committed_index, pre_vote: true, check_quorum: true, ..Config::new(me.0) };
        let places = durable.iter().map(|entry| entry.place).collect();
        let entries = durable
            .into_iter()
            .map(|DurableEntry { term, index, payload, .. }| Entry { term, index, ..to_entry(payload) })
            .collect();
        let mut member = RawNode::new(&config, Unapplied { standing, entries }, &SILENT).expect("the config is valid");
        member.campaign().expect("a voter can stand");
        Self { member, unpersisted: VecDeque::new(), places, committed_index }
    }

    pub fn standing(&self) -> &Standing {
        &self.member.store().standing
    }

    pub fn term(&self) -> u64 {
        self.member.raft.term
    }

    pub fn last_index(&self) -> u64 {
        self.member.raft.raft_log.last_index()
    }

    pub fn propose(&mut self, payload: Payload) {
        // Unlike `RawNode::propose`, a message takes the records without copying them.
        let (msg_type, from) = (MessageType::MsgPropose, self.member.raft.id);
        let message = Message { msg_type, from, entries: vec![to_entry(payload)].into(), ..Message::default() };
        self.member.raft.step(message).expect("a sole voter stays the leader");
    }

    /// Reports the oldest frame that was on its way as durable.
    pub fn persisted(&mut self, place: Place) {
        let Unpersisted { entry, completes_ready } = self.unpersisted.pop_front().expect("a frame was on its way");
        // Entry by entry, so that a closed journal file never holds one that cannot be applied yet.
        if let Some((index, term)) = entry {
            self.places.push_back(place);
            self.member.raft.on_persist_entries(index, term);
        }
        self.member.on_persist_ready(completes_ready);
    }

    /// Adds what is to be made durable to `frames`, and learns what has committed.
    pub fn advance(&mut self, group: GroupId, frames: &mut Vec<Frame>) {
        if !self.member.has_ready() {
            return;
        }
        let mut ready = self.member.ready();
        let (number, first_frame) = (ready.number(), frames.len());
        let stored = self.member.mut_store();
        if let Some(&HardState { term, vote, .. }) = ready.hs()
            && (term, vote) != (stored.standing.term, stored.standing.vote)
        {
            (stored.standing.term, stored.standing.vote) = (term, vote);
            frames.push(Frame { kind: Kind::Vote, group, term, index: vote, payload: Payload::default() });
        }
        for entry in ready.take_entries() {
            let payload = Payload { head: entry.context.clone(), body: entry.data.clone() };
            frames.push(Frame { kind: Kind::Entry, group, term: entry.term, index: entry.index, payload });
            stored.entries.push_back(entry);
        }
        self.unpersisted.extend(frames.iter().enumerate().skip(first_frame).map(|(position, frame)| Unpersisted {
            entry: (frame.kind == Kind::Entry).then_some((frame.index, frame.term)),
            completes_ready: number - u64::from(position + 1 < frames.len()),
        }));
        self.committed_index = ready.committed_entries().last().map_or(self.committed_index, |entry| entry.index);
        self.member.advance_append_async(ready);
    }

    /// The next committed entry, which counts as applied from now on.
    pub fn next_committed(&mut self) -> Option<DurableEntry> {
        let stored = self.member.mut_store();
        let Entry { term, index, context, data, .. } =
            stored.entries.pop_front_if(|entry| entry.index <= self.committed_index)?;
        (stored.standing.applied_index, stored.standing.applied_term) = (index, term);
        self.member.advance_apply_to(index);
        let place = self.places.pop_front().expect("a committed entry is durable");
        Some(DurableEntry { term, index, place, payload: Payload { head: context, body: data } })
    }

    /// Gives back the room that recovered entries took.
    pub fn shrink(&mut self) {
        self.places.shrink_to_fit();
        self.member.mut_store().entries.shrink_to_fit();
    }
}
