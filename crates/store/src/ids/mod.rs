//! A set of digests that outgrows memory: one partition's message ids.
//!
//! New entries gather in a table. Each handover has the mover write them as a sorted, immutable run,
//! of which memory keeps only a filter. Neighbouring runs are merged, but never into more than a
//! quarter of the whole, so that old entries go by deleting files. [`IdIndex`] itself does no IO.

mod blocks;
mod copying;
mod entry;
mod filter;
mod handover;
mod merge;
mod run;
mod search;
mod table;

use std::{collections::BTreeSet, mem, sync::Arc};

pub(crate) use copying::ReceivedIds;
pub use copying::{RunPart, RunPlace};
use entry::Fates;
pub use entry::IdEntry;
use handover::Handed;
pub(crate) use handover::IdHandover;
pub use handover::StoredIds;
pub use merge::{Merge, Merged};
use run::Run;
pub use run::{RunFailure, RunId};
pub use search::{Findings, Search};
use table::Table;

use crate::log::LogName;

pub struct IdIndex {
    name: LogName,
    active: Table,
    /// Tables that a handover has taken, oldest first. They stay until it is durable.
    frozen: Vec<Arc<Table>>,
    /// Oldest first.
    runs: Vec<Run>,
    fates: Fates,
    /// Files that are no longer used, but that the manifest may still name.
    replaced: Vec<RunId>,
    handed: Option<Handed>,
    next_number: u64,
}

impl IdIndex {
    pub(crate) fn new(name: LogName, stored: StoredIds) -> Self {
        Self {
            name,
            active: Table::default(),
            frozen: Vec::from_iter(stored.loose_table()),
            runs: stored.runs.into_iter().map(Run::new).collect(),
            fates: stored.fates,
            replaced: Vec::new(),
            handed: None,
            next_number: 0,
        }
    }

    /// Give it a random number, so that its files' names differ from those of every earlier life.
    pub fn number_files_from(&mut self, number: u64) {
        self.next_number = number;
    }

    fn new_run_id(&mut self) -> RunId {
        self.next_number = self.next_number.wrapping_add(1);
        RunId { log: self.name, number: self.next_number }
    }

    /// With a ticket, the entries are provisional. None of the digests may be in the set.
    pub fn insert(&mut self, entries: impl Iterator<Item = (u128, i64)>, ticket: Option<i64>) {
        self.active.extend(entries.map(|(digest, offset)| IdEntry::new(digest, offset, ticket)));
    }

    /// The ticket's entries count from `since` on, or else are withdrawn.
    pub fn resolve(&mut self, ticket: i64, since: Option<i64>) {
        self.fates.outcomes.insert(ticket, since);
    }

    /// Forgets the entries that count from below `offset`.
    pub fn forget_below(&mut self, offset: i64) {
        self.fates.forgotten_below = offset;
    }

    /// Gives up the runs in which nothing counts. Returns whether there were any, which a handover would now free.
    pub fn retire_spent_runs(&mut self) -> bool {
        let before = self.replaced.len();
        let spent = self.runs.extract_if(.., |run| run.file.is_spent(&self.fates));
        self.replaced.extend(spent.map(|run| run.file.id));
        self.replaced.len() > before
    }

    fn tables(&self) -> impl Iterator<Item = &Table> {
        self.frozen.iter().map(|table| &**table).chain([&self.active])
    }

    fn forget_unused_outcomes(&mut self) {
        let in_runs = self.runs.iter().flat_map(|run| &run.file.tickets);
        let used: BTreeSet<i64> = self.tables().flat_map(Table::tickets).chain(in_runs).copied().collect();
        self.fates.outcomes.retain(|ticket, _| used.contains(ticket));
    }

    /// Only a leader searches. The filters are read again when they are needed.
    pub fn drop_filters(&mut self) {
        self.runs.iter_mut().for_each(Run::drop_filter);
    }

    /// Whether a search or a merge that began now could still lead to this file.
    pub fn holds(&self, id: RunId) -> bool {
        self.runs.iter().any(|run| run.file.id == id)
    }

    /// Keeps the file out of merges. Returns whether this is news.
    pub fn note_damage(&mut self, id: RunId) -> bool {
        self.runs.iter_mut().any(|run| run.file.id == id && !mem::replace(&mut run.is_damaged, true))
    }

    pub fn is_damaged(&self) -> bool {
        self.runs.iter().any(|run| run.is_damaged)
    }

    pub(crate) fn has_replaced(&self) -> bool {
        !self.replaced.is_empty()
    }

    /// Returns for deletion the replaced files that the latest manifest does without.
    pub fn release_replaced(&mut self, stored: &StoredIds) -> Vec<RunId> {
        self.replaced.extract_if(.., |id| stored.run_ids().all(|named| named != *id)).collect()
    }

    /// Every file that it has, or that the mover may be writing for it.
    pub fn files(&self) -> Vec<RunId> {
        let runs = self.runs.iter().map(|run| run.file.id);
        runs.chain(self.replaced.iter().copied()).chain(self.handed.map(|handed| handed.run)).collect()
    }

    /// Swaps everything for a snapshot's entries.
    pub(crate) fn replace_all(&mut self, received: StoredIds) {
        *self = Self { replaced: self.files(), next_number: self.next_number, ..Self::new(self.name, received) };
    }
}
