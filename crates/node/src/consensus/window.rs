//! The end of a group's log that Raft can see: what is not applied, and what a follower may still need.

use std::collections::VecDeque;

use raft::{
    GetEntriesContext, RaftState, Storage, StorageError,
    eraftpb::{ConfState, Entry, HardState, Snapshot},
};

use super::{Members, Standing, message::payload_of};

/// What an entry takes beside its payload.
const ENTRY_BYTES: usize = size_of::<Entry>();

pub struct Window {
    pub standing: Standing,
    /// Known when the member started.
    pub first_commit: u64,
    entries: VecDeque<Entry>,
    /// The index and term before the first entry.
    base: (u64, u64),
    /// Of the entries that are applied and still here.
    pub kept_bytes: usize,
}

fn bytes_of(entry: &Entry) -> usize {
    ENTRY_BYTES + entry.context.len() + entry.data.len()
}

impl Window {
    pub fn new(standing: Standing, unapplied: VecDeque<Entry>) -> Self {
        let base = (standing.applied_index, standing.applied_term);
        Self { standing, first_commit: base.0, entries: unapplied, base, kept_bytes: 0 }
    }

    pub fn first(&self) -> u64 {
        self.base.0 + 1
    }

    fn position_of(&self, index: u64) -> usize {
        (index - self.first()) as usize
    }

    pub fn holds(&self, index: u64) -> bool {
        self.position_of(index) < self.entries.len()
    }

    /// Replaces any at its index and after.
    pub fn append(&mut self, entry: Entry) {
        self.entries.truncate(self.position_of(entry.index));
        self.entries.push_back(entry);
    }

    pub fn unapplied(&self) -> impl Iterator<Item = &Entry> {
        self.entries.range(self.position_of(self.standing.applied_index + 1)..)
    }

    /// With their indexes.
    pub fn unapplied_members(&self) -> impl Iterator<Item = (u64, Members)> {
        self.unapplied().filter_map(|entry| Some((entry.index, Members::in_payload(&payload_of(entry))?)))
    }

    pub fn apply_next(&mut self) -> &Entry {
        let entry = &self.entries[self.position_of(self.standing.applied_index + 1)];
        (self.standing.applied_index, self.standing.applied_term) = (entry.index, entry.term);
        self.kept_bytes += bytes_of(entry);
        entry
    }

    /// Drops applied entries up to `index`, and more while they take over `max_bytes`.
    pub fn trim(&mut self, index: u64, max_bytes: usize) {
        while self.kept_bytes > 0 && (self.first() <= index || self.kept_bytes > max_bytes) {
            let entry = self.entries.pop_front().expect("kept bytes are of entries");
            self.kept_bytes -= bytes_of(&entry);
            self.base = (entry.index, entry.term);
        }
    }

    pub fn shrink(&mut self) {
        self.entries.shrink_to_fit();
    }
}

impl Storage for Window {
    fn initial_state(&self) -> raft::Result<RaftState> {
        let Standing { term, vote, members: Members { voters, learners, .. }, .. } = &self.standing;
        let hard_state = HardState { term: *term, vote: *vote, commit: self.first_commit, ..HardState::default() };
        let ids = (voters.iter().map(|voter| voter.0), learners.iter().map(|learner| learner.0));
        Ok(RaftState::new(hard_state, ConfState::from(ids)))
    }

    fn entries(
        &self,
        low: u64,
        high: u64,
        max_bytes: impl Into<Option<u64>>,
        _: GetEntriesContext,
    ) -> raft::Result<Vec<Entry>> {
        if low < self.first() {
            return Err(StorageError::Compacted.into());
        }
        let (max_bytes, mut bytes) = (max_bytes.into().unwrap_or(u64::MAX), 0);
        let fitting = self.entries.range(self.position_of(low)..self.position_of(high)).take_while(|entry| {
            bytes += bytes_of(entry) as u64;
            entry.index == low || bytes <= max_bytes
        });
        Ok(fitting.cloned().collect())
    }

    fn term(&self, index: u64) -> raft::Result<u64> {
        match index.checked_sub(self.base.0).ok_or(StorageError::Compacted)? {
            0 => Ok(self.base.1),
            ahead => Ok(self.entries.get(ahead as usize - 1).ok_or(StorageError::Unavailable)?.term),
        }
    }

    fn first_index(&self) -> raft::Result<u64> {
        Ok(self.first())
    }

    fn last_index(&self) -> raft::Result<u64> {
        Ok(self.base.0 + self.entries.len() as u64)
    }

    /// A follower that is behind the window is fed from the disk, by its group.
    fn snapshot(&self, _: u64, _: u64) -> raft::Result<Snapshot> {
        Err(StorageError::SnapshotTemporarilyUnavailable.into())
    }
}
