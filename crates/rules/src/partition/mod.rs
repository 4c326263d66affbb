//! One partition's offsets, producers and transactions. Its records are the store's.

mod aborted;
pub mod compaction;
mod epochs;
mod gaps;
mod head;
mod leader;
mod producer;
pub mod retention;
mod succession;

use std::collections::BTreeMap;

pub use aborted::{AbortedTransaction, AbortedTransactions};
pub use epochs::LeaderEpochs;
pub use gaps::Gaps;
use head::Head;
pub use leader::{Appended, Decision, Marker, PartitionLeader, Write, ended_while_verified};
pub use producer::Producer;
use serde::{Deserialize, Serialize};
pub use succession::Succession;
use wire::batch::BatchHeader;

use crate::ProducerId;

/// Numbers a coordinator shard's transactions from 1. Unlike an epoch it differs between two
/// transactions under either protocol version, so a late marker can never end the wrong one.
pub type TransactionSerial = u64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum PartitionFact {
    /// Comes with a record batch, whose header tells the rest.
    Appended(Append),
    StartAdvanced(i64),
    ProducersExpired {
        idle_since_ms: i64,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Append {
    pub at_ms: i64,
    pub starts_segment: bool,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Plain,
    InTransaction(TransactionSerial),
    Marker { serial: TransactionSerial, commit: bool },
}

/// What has committed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Partition {
    head: Head,
    producers: BTreeMap<ProducerId, Producer>,
    /// By first offset.
    open_transactions: BTreeMap<i64, ProducerId>,
    aborted: AbortedTransactions,
    epochs: LeaderEpochs,
    /// Like the start of `aborted`, it describes this replica's own segments and travels with them.
    compaction: compaction::Progress,
}

impl Partition {
    pub fn begin_epoch(&mut self, leader_epoch: i32) {
        self.epochs.begin(leader_epoch, self.head.end);
    }

    pub fn apply(&mut self, fact: &PartitionFact, batch: Option<&BatchHeader>) {
        match *fact {
            PartitionFact::Appended(append) => self.append(&append, batch.expect("an append comes with its batch")),
            PartitionFact::StartAdvanced(offset) => {
                self.head.advance_start(offset);
                self.aborted.forget_ended_before(offset);
            }
            PartitionFact::ProducersExpired { idle_since_ms } => {
                self.producers.retain(|_, producer| !producer.is_idle_since(idle_since_ms));
            }
        }
    }

    fn append(&mut self, append: &Append, batch: &BatchHeader) {
        self.head.append(append, batch);
        let producer_id = batch.producer_id;
        if producer_id < 0 {
            return;
        }
        let producer = self.producers.entry(producer_id).or_default();
        let was_open = producer.open_since();
        producer.apply(append, batch);
        match (was_open, producer.open_since()) {
            (None, Some(first_offset)) => drop(self.open_transactions.insert(first_offset, producer_id)),
            (Some(first_offset), None) => {
                self.open_transactions.remove(&first_offset);
                if matches!(append.role, Role::Marker { commit: false, .. }) {
                    let transaction = AbortedTransaction { producer_id, first_offset };
                    self.aborted.add(transaction, batch.base_offset, self.first_open_or_end());
                }
            }
            _ => {}
        }
    }

    /// Call in the same step as the rewritten segments take the place of the old ones.
    pub fn compacted(&mut self, milestone: compaction::Milestone) {
        self.compaction = milestone.progress;
        self.aborted.forget_ended_before(milestone.rewritten_until);
    }

    fn first_open_or_end(&self) -> i64 {
        self.open_transactions.first_key_value().map_or(self.head.end, |(first_offset, _)| *first_offset)
    }

    pub fn start_offset(&self) -> i64 {
        self.head.start
    }

    pub fn high_watermark(&self) -> i64 {
        self.head.end
    }

    pub fn last_stable_offset(&self) -> i64 {
        self.first_open_or_end().max(self.head.start)
    }

    pub fn aborted(&self) -> &AbortedTransactions {
        &self.aborted
    }

    pub fn epochs(&self) -> &LeaderEpochs {
        &self.epochs
    }

    pub fn producers(&self) -> &BTreeMap<ProducerId, Producer> {
        &self.producers
    }
}
