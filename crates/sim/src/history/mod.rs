//! What clients have asked and been told. Each new answer must agree with all earlier ones.
//!
//! Knows nothing of the node's insides, and predicts no answer.

mod batches;
mod message_ids;
mod pages;
mod producers;
mod survivors;
mod topics;
mod transactions;

use std::collections::BTreeMap;

pub use batches::{BatchId, SentBatch, SentRecord};
pub use pages::{Consumed, Extent, Page};
pub use producers::Producers;
use rules::{NodeId, groups::Partition};
use store::GroupId;
use topics::KnownTopic;
pub use topics::Policy;
pub use transactions::{TransactionId, Transactions};
use uuid::Uuid;

use crate::invariant::{Checked, require};

#[derive(Clone, Default)]
pub struct History {
    pub producers: Producers,
    pub transactions: Transactions,
    pub deduplicates: bool,
    topics: BTreeMap<Uuid, KnownTopic>,
    logs: BTreeMap<Partition, KnownLog>,
    batches: Vec<SentBatch>,
    /// By group and leader epoch.
    leaders: BTreeMap<(GroupId, i32), NodeId>,
}

impl History {
    pub fn leader_seen(&mut self, group: GroupId, epoch: i32, node: NodeId) -> Checked {
        let first = *self.leaders.entry((group, epoch)).or_insert(node);
        require!(OneLeaderPerEpoch, first == node, "nodes {first} and {node} both lead {group:?} in epoch {epoch}");
        Ok(())
    }
}

#[derive(Clone, Default)]
struct KnownLog {
    extent: Extent,
    /// By base offset.
    placed: BTreeMap<i64, Occupant>,
    /// The highest offset that DeleteRecords was asked for.
    deletable_below: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Occupant {
    Batch(BatchId),
    Marker { producer_id: i64, commit: bool },
}
