//! One partition's offsets, producers and transactions. Its records are the store's.

mod aborted;
pub mod compaction;
mod epochs;
mod fact;
mod gaps;
mod head;
mod leader;
mod producer;
pub mod retention;
mod screening;
mod succession;

use std::collections::BTreeMap;

pub use aborted::{AbortedTransaction, AbortedTransactions};
pub use epochs::LeaderEpochs;
pub use fact::{Append, Emptied, PartitionFact, Role};
pub use gaps::Gaps;
use head::Head;
pub use leader::{Appended, Decision, Marker, PartitionLeader, Write, ended_while_verified};
pub use producer::{Producer, ProducerSummary, Sequence};
pub use screening::{Dropped, Lookup, Screened, Thinned};
use serde::{Deserialize, Serialize};
pub use succession::Succession;
use wire::batch::BatchHeader;

use crate::{
    ProducerId,
    dedup::{IdChange, Window},
};

/// Numbers a coordinator shard's transactions from 1. Unlike an epoch it differs between two
/// transactions under either protocol version, so a late marker can never end the wrong one.
pub type TransactionSerial = u64;

/// What has committed. An older checkpoint is read as if zeros followed it.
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
    window: Window,
}

impl Partition {
    pub fn begin_epoch(&mut self, leader_epoch: i32) {
        self.epochs.begin(leader_epoch, self.head.end);
    }

    /// Returns what the store's set of message ids must follow.
    pub fn apply(&mut self, fact: &PartitionFact, stored: Option<&BatchHeader>) -> Option<IdChange> {
        if let Some((append, batch)) = fact.append(stored) {
            let ended = self.append(&append, &batch);
            let PartitionFact::AppendedWithIds(_, ids) = fact else { return ended };
            let claim = self.producers.get(&batch.producer_id).and_then(Producer::open_since);
            return (!ids.is_empty()).then(|| self.window.add(ids, batch.base_offset..batch.end_offset(), claim));
        }
        match *fact {
            PartitionFact::StartAdvanced(offset) => {
                self.head.advance_start(offset);
                self.aborted.forget_ended_before(offset);
            }
            PartitionFact::ProducersExpired { idle_since_ms } => {
                self.producers.retain(|_, producer| !producer.is_idle_since(idle_since_ms));
            }
            PartitionFact::Ticked(ref tick) => return self.window.tick(tick),
            PartitionFact::Appended(_) | PartitionFact::AppendedWithIds(..) | PartitionFact::Emptied(..) => {}
        }
        None
    }

    /// Returns the end of a claim, if it is the marker of a transaction with message ids.
    fn append(&mut self, append: &Append, batch: &BatchHeader) -> Option<IdChange> {
        self.head.append(append, batch);
        let producer_id = batch.producer_id;
        if producer_id < 0 {
            return None;
        }
        let producer = self.producers.entry(producer_id).or_default();
        let was_open = producer.open_since();
        producer.apply(append, batch);
        match (was_open, producer.open_since()) {
            (None, Some(first_offset)) => drop(self.open_transactions.insert(first_offset, producer_id)),
            (Some(first_offset), None) => {
                self.open_transactions.remove(&first_offset);
                let is_aborted = matches!(append.role, Role::Marker { commit: false, .. });
                if is_aborted {
                    let transaction = AbortedTransaction { producer_id, first_offset };
                    let (marker_offset, stable_after) = (batch.base_offset, self.first_open_or_end());
                    self.aborted.add(aborted::Entry { marker_offset, transaction, stable_after });
                }
                return self.window.end_transaction(first_offset, (!is_aborted).then_some(batch.base_offset));
            }
            _ => {}
        }
        None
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

    pub fn window(&self) -> &Window {
        &self.window
    }

    pub fn epochs(&self) -> &LeaderEpochs {
        &self.epochs
    }

    pub fn producers(&self) -> &BTreeMap<ProducerId, Producer> {
        &self.producers
    }
}
