//! The newest entries, in memory.

use std::collections::BTreeSet;

use hashbrown::HashTable;

use super::IdEntry;

/// Digests are their own hashes, so the order of its entries is the same in every run of the program.
#[derive(Default)]
pub struct Table {
    entries: HashTable<IdEntry>,
    tickets: BTreeSet<i64>,
    /// Room to take with the first entry, which saves growing step by step.
    expected: usize,
}

impl Table {
    pub fn successor(&self) -> Self {
        Self { expected: self.entries.len(), ..Self::default() }
    }

    /// An entry that this replaces no longer counted.
    pub fn extend(&mut self, entries: impl Iterator<Item = IdEntry>) {
        let hash = |entry: &IdEntry| entry.digest as u64;
        self.entries.reserve(std::mem::take(&mut self.expected), hash);
        for entry in entries {
            self.entries.entry(hash(&entry), |known| known.digest == entry.digest, hash).insert(entry);
            self.tickets.extend(entry.ticket());
        }
    }

    pub fn get(&self, digest: u128) -> Option<IdEntry> {
        self.entries.find(digest as u64, |known| known.digest == digest).copied()
    }

    pub fn entries(&self) -> impl ExactSizeIterator<Item = IdEntry> {
        self.entries.iter().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn tickets(&self) -> &BTreeSet<i64> {
        &self.tickets
    }
}
