//! Turns what Raft has ready into frames, and holds back the messages that rest on them.

use std::collections::VecDeque;

use raft::eraftpb::{Entry, EntryType, HardState, Message};
use rules::controller::ReplicaId;
use store::{Frame, GroupId, Kind, Payload, Place};

use super::{Consensus, RaftMessage, message::payload_of};

/// When the journal is told how far the group has committed.
///
/// A change of members always waits for that, or a restart would bring back voters that are gone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Recording {
    ForMembersOnly,
    /// At no extra sync. Recovery then keeps in memory only the records that a new leader may have to send.
    /// Only a fact without records, which may delete segments, waits as for `BeforeApplying`.
    WithEntries,
    /// For a group whose state deletes files: after a restart it must know all that it has acted on.
    BeforeApplying,
}

enum Written {
    Vote,
    Commit(u64),
    /// With its index and term.
    Entry(u64, u64),
    /// An entry at this index that was replaced on its way.
    Truncated(u64),
}

/// A frame on its way to the disk.
struct Unpersisted {
    written: Written,
    /// The latest of Raft's batches that is whole once this frame is durable.
    completes_ready: u64,
}

pub struct Persistence {
    recording: Recording,
    recorded_commit: u64,
    durable_commit: u64,
    unpersisted: VecDeque<Unpersisted>,
    unpersisted_votes: usize,
    persisted_ready: u64,
    /// By the batch that must be durable first.
    withheld: VecDeque<(u64, Message)>,
}

impl Persistence {
    pub fn new(recording: Recording, commit: u64) -> Self {
        Self {
            recording,
            recorded_commit: commit,
            durable_commit: commit,
            unpersisted: VecDeque::new(),
            unpersisted_votes: 0,
            persisted_ready: 0,
            withheld: VecDeque::new(),
        }
    }

    fn may_delete(&self, entry: &Entry) -> bool {
        match self.recording {
            Recording::ForMembersOnly => false,
            Recording::WithEntries => !entry.context.is_empty() && entry.data.is_empty(),
            Recording::BeforeApplying => true,
        }
    }

    pub fn shrink(&mut self) {
        self.unpersisted.shrink_to_fit();
        self.withheld.shrink_to_fit();
    }

    fn queue(&mut self, written: Written) {
        let completes_ready = self.unpersisted.back().map_or(self.persisted_ready, |last| last.completes_ready);
        self.unpersisted.push_back(Unpersisted { written, completes_ready });
    }

    fn record_commit(&mut self, group: GroupId, index: u64, frames: &mut Vec<Frame>) {
        if index > self.recorded_commit {
            self.recorded_commit = index;
            frames.push(Frame { kind: Kind::Commit, group, term: 0, index, payload: Payload::default() });
            self.queue(Written::Commit(index));
        }
    }

    fn truncate(&mut self, from_index: u64) {
        for frame in &mut self.unpersisted {
            if let Written::Entry(index, _) = frame.written
                && index >= from_index
            {
                frame.written = Written::Truncated(index);
            }
        }
    }
}

impl Consensus {
    pub fn recording(&self) -> Recording {
        self.persistence.recording
    }

    pub(super) fn may_apply(&self, entry: &Entry) -> bool {
        let changes_members = entry.entry_type == EntryType::EntryConfChange;
        let needs_record = changes_members || (self.persistence.may_delete(entry) && !self.is_alone());
        !needs_record || entry.index <= self.persistence.durable_commit
    }

    pub fn is_durable(&self) -> bool {
        self.persistence.unpersisted.is_empty() && self.member.raft.raft_log.persisted == self.last_index()
    }

    /// Reports the oldest frame that was on its way as durable.
    pub fn persisted(&mut self, place: Place) {
        let (applied, persistence) = (self.applied_index(), &mut self.persistence);
        let Unpersisted { written, completes_ready } = persistence.unpersisted.pop_front().expect("a frame was sent");
        if let Written::Entry(index, _) | Written::Truncated(index) = written {
            self.places.truncate((index - applied - 1) as usize);
            self.places.push_back(place);
        }
        match written {
            Written::Vote => persistence.unpersisted_votes -= 1,
            Written::Commit(index) => persistence.durable_commit = index,
            // Entry by entry, so that a closed journal file seldom holds one that cannot be applied yet.
            Written::Entry(index, term) => {
                self.durable_index = index;
                self.member.raft.on_persist_entries(index, term);
            }
            Written::Truncated(_) => {}
        }
        persistence.persisted_ready = completes_ready;
        self.member.on_persist_ready(completes_ready);
    }

    /// Adds what is to be made durable to `frames`, and learns what has committed.
    /// Returns the messages that may leave, each with its receiver and its term.
    pub fn advance(
        &mut self,
        group: GroupId,
        frames: &mut Vec<Frame>,
    ) -> impl Iterator<Item = (ReplicaId, u64, RaftMessage)> + use<> {
        if std::mem::take(&mut self.has_unsent) && self.is_leader() {
            self.member.raft.bcast_append();
        }
        let mut leaving = if self.member.has_ready() { self.take_ready(group, frames) } else { Vec::new() };
        let mut committed = self.member.store().unapplied().take_while(|entry| entry.index <= self.committed_index);
        if committed.any(|entry| !self.may_apply(entry)) {
            self.persistence.record_commit(group, self.committed_index, frames);
        }
        let Persistence { withheld, persisted_ready, .. } = &mut self.persistence;
        let released = withheld.partition_point(|(ready, _)| ready <= persisted_ready);
        leaving.splice(..0, withheld.drain(..released).map(|(_, message)| message));
        leaving.into_iter().map(|message| (ReplicaId(message.to), message.term, RaftMessage::from_raft(message)))
    }

    fn take_ready(&mut self, group: GroupId, frames: &mut Vec<Frame>) -> Vec<Message> {
        let mut ready = self.member.ready();
        let (number, committed) = (ready.number(), self.member.raft.raft_log.committed);
        let (window, persistence) = (self.member.mut_store(), &mut self.persistence);
        if let Some(&HardState { term, vote, .. }) = ready.hs()
            && (term, vote) != (window.standing.term, window.standing.vote)
        {
            (window.standing.term, window.standing.vote) = (term, vote);
            frames.push(Frame { kind: Kind::Vote, group, term, index: vote, payload: Payload::default() });
            persistence.unpersisted_votes += 1;
            persistence.queue(Written::Vote);
        }
        if let Some(first) = ready.entries().first() {
            if window.holds(first.index) {
                self.durable_index = self.durable_index.min(first.index - 1);
                persistence.truncate(first.index);
            }
            if persistence.recording == Recording::WithEntries {
                persistence.record_commit(group, committed.min(first.index - 1), frames);
            }
        }
        for entry in ready.take_entries() {
            let (term, index) = (entry.term, entry.index);
            frames.push(Frame { kind: Kind::Entry, group, term, index, payload: payload_of(&entry) });
            persistence.queue(Written::Entry(index, term));
            window.append(entry);
        }
        self.committed_index = ready.committed_entries().last().map_or(self.committed_index, |entry| entry.index);
        for read in ready.read_states() {
            let round = read.request_ctx.first_chunk().map_or(0, |round| u64::from_le_bytes(*round));
            self.confirmed_round = self.confirmed_round.max(round);
        }
        let mut leaving = ready.take_messages();
        // A sole voter leads before its vote is durable. After a crash it would fill the same term anew.
        if persistence.unpersisted_votes > 0 {
            persistence.withheld.extend(leaving.drain(..).map(|message| (number, message)));
        }
        persistence.withheld.extend(ready.take_persisted_messages().into_iter().map(|message| (number, message)));
        self.member.advance_append_async(ready);
        match persistence.unpersisted.back_mut() {
            Some(last) => last.completes_ready = number,
            None => {
                persistence.persisted_ready = number;
                self.member.on_persist_ready(number);
            }
        }
        leaving
    }
}
