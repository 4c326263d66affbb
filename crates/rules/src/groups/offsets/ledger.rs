//! One group's stored offsets: those committed, and those staged by open transactions.
//!
//! Of two commits to a partition, the one written later wins, not the one whose transaction ends
//! later. Each write is numbered for that purpose.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::groups::Partition;

/// The accepted part of one request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    /// The producer whose transaction this belongs to.
    pub staged_by: Option<i64>,
    pub at_ms: i64,
    /// OffsetCommit v2 to v4 may choose its own retention.
    pub retention_ms: Option<i64>,
    pub catalog_version: u64,
    pub positions: Vec<(Partition, Position)>,
}

/// Kept as the client sent it, since it is only ever handed back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub offset: i64,
    pub leader_epoch: i32,
    pub metadata: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub position: Position,
    pub at_ms: i64,
    pub retention_ms: Option<i64>,
    write_number: u64,
}

type Entries = BTreeMap<Partition, Entry>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ledger {
    committed: Entries,
    /// By producer id. No producer is listed with nothing.
    staged: BTreeMap<i64, Entries>,
    writes: u64,
}

impl Ledger {
    pub fn write(&mut self, commit: &Commit) {
        self.writes += 1;
        let entries = match commit.staged_by {
            Some(producer_id) => self.staged.entry(producer_id).or_default(),
            None => &mut self.committed,
        };
        for (partition, position) in &commit.positions {
            let entry = Entry {
                position: position.clone(),
                at_ms: commit.at_ms,
                retention_ms: commit.retention_ms,
                write_number: self.writes,
            };
            entries.insert(*partition, entry);
        }
    }

    /// Returns the topics of the offsets that an abort discarded.
    pub fn end_transaction(&mut self, producer_id: i64, committed: bool) -> Vec<Uuid> {
        let staged = self.staged.remove(&producer_id).unwrap_or_default();
        if !committed {
            return topics_of(&staged);
        }
        for (partition, entry) in staged {
            if self.get(&partition).is_none_or(|stored| stored.write_number < entry.write_number) {
                self.committed.insert(partition, entry);
            }
        }
        Vec::new()
    }

    /// Returns the producers that this leaves with nothing staged.
    pub fn delete(&mut self, partitions: &[Partition]) -> Vec<i64> {
        self.edit_all(|entries| {
            for partition in partitions {
                entries.remove(partition);
            }
        })
    }

    /// Returns the producers that this leaves with nothing staged.
    pub fn delete_topic(&mut self, topic: Uuid) -> Vec<i64> {
        self.edit_all(|entries| entries.extract_if(Partition::all_of(topic), |_, _| true).for_each(drop))
    }

    fn edit_all(&mut self, edit: impl Fn(&mut Entries)) -> Vec<i64> {
        edit(&mut self.committed);
        self.staged.values_mut().for_each(edit);
        let emptied = self.staged.extract_if(.., |_, entries| entries.is_empty());
        emptied.map(|(producer_id, _)| producer_id).collect()
    }

    pub fn get(&self, partition: &Partition) -> Option<&Entry> {
        self.committed.get(partition)
    }

    pub fn committed(&self) -> impl Iterator<Item = (&Partition, &Entry)> {
        self.committed.iter()
    }

    pub fn is_staged(&self, partition: &Partition) -> bool {
        self.staged.values().any(|entries| entries.contains_key(partition))
    }

    pub fn is_empty(&self) -> bool {
        self.committed.is_empty() && self.staged.is_empty()
    }

    pub fn has_topic(&self, topic: Uuid) -> bool {
        self.all_entries().any(|entries| entries.range(Partition::all_of(topic)).next().is_some())
    }

    /// May name a topic more than once.
    pub fn topics(&self) -> impl Iterator<Item = Uuid> {
        self.all_entries().flat_map(topics_of)
    }

    pub fn producers(&self) -> impl Iterator<Item = i64> {
        self.staged.keys().copied()
    }

    fn all_entries(&self) -> impl Iterator<Item = &Entries> {
        std::iter::once(&self.committed).chain(self.staged.values())
    }
}

fn topics_of(entries: &Entries) -> Vec<Uuid> {
    let mut topics: Vec<Uuid> = entries.keys().map(|partition| partition.topic).collect();
    topics.dedup();
    topics
}
