//! One coordinator shard: the transactions and the groups whose ids hash to it.
//!
//! The two meet where offsets are staged, and there the shard is a participant like any partition.

use std::{collections::BTreeMap, mem, sync::Arc};

use serde::{Deserialize, Serialize};
use wire::messages::txn_offset_commit::{TxnOffsetCommitRequest, TxnOffsetCommitResponse};

use crate::{
    ProducerEpoch, ProducerId,
    groups::{GroupCoordinator, GroupFact, GroupSettings, Groups, RequestContext},
    partition::{Marker, TransactionSerial},
    settings::Settings,
    transactions::{Change, ConnectionId, TransactionCoordinator, TransactionFact, Transactions},
};

const MAX_STAGING_CONNECTIONS: usize = 1 << 16;

/// The transaction in which each producer has staged offsets.
type Staged = BTreeMap<ProducerId, TransactionSerial>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum ShardFact {
    Transaction(TransactionFact),
    Group(GroupFact),
    Staged(ProducerId, TransactionSerial),
    Unstaged(ProducerId),
    /// The transactions' participants exist in the catalog with this many changes of topics, or were deleted before.
    TopicsSeen(u64),
}

impl ShardFact {
    /// No reply rests on a completion: if it is lost, the markers are sent again and change nothing.
    pub fn can_wait(&self) -> bool {
        matches!(self, Self::Transaction(TransactionFact { change: Change::Completed, .. }))
    }
}

/// What has committed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    transactions: Transactions,
    groups: Groups,
    staged: Staged,
    topics_seen: u64,
}

impl Shard {
    pub fn transactions(&self) -> &Transactions {
        &self.transactions
    }

    pub fn groups(&self) -> &Groups {
        &self.groups
    }

    pub fn apply(&mut self, fact: &ShardFact) {
        match fact {
            ShardFact::Transaction(fact) => self.transactions.apply(fact),
            ShardFact::Group(fact) => self.groups.apply(fact),
            ShardFact::Staged(producer_id, serial) => drop(self.staged.insert(*producer_id, *serial)),
            ShardFact::Unstaged(producer_id) => drop(self.staged.remove(producer_id)),
            ShardFact::TopicsSeen(changes) => self.topics_seen = *changes,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Staging {
    Answered(TxnOffsetCommitResponse),
    /// It may hold an offset that a later request has replaced, so its connection is to be closed.
    FromOlderConnection,
}

/// Lives for one term.
pub struct ShardLeader {
    pub transactions: TransactionCoordinator,
    pub groups: GroupCoordinator,
    staged: Staged,
    /// The newest over which each producer has staged offsets. These requests have no sequence, so
    /// within one epoch nothing else tells a late one from the next.
    staging_connections: BTreeMap<ProducerId, (ProducerEpoch, ConnectionId)>,
    /// The producers that had staged offsets under an earlier leader, and the first connection that is newer than those.
    inherited: (Staged, ConnectionId),
    topics_seen: u64,
    facts: Vec<ShardFact>,
}

impl ShardLeader {
    pub fn new(committed: &Shard, settings: &Arc<Settings>, number: u16, epoch: i32, now_ms: i64, seed: u64) -> Self {
        let Shard { transactions, groups, staged, topics_seen } = committed.clone();
        Self {
            transactions: TransactionCoordinator::new(transactions, settings.clone(), number, epoch, now_ms),
            groups: GroupCoordinator::new(groups, GroupSettings::from(&**settings), now_ms, seed),
            staged,
            staging_connections: BTreeMap::new(),
            inherited: Default::default(),
            topics_seen,
            facts: Vec::new(),
        }
    }

    /// For a leader that follows one on another node. What an older connection sends about a
    /// transaction that is open now may have been overtaken there.
    pub fn distrust_connections_before(&mut self, first_trusted: ConnectionId) {
        self.transactions.distrust_connections_before(first_trusted);
        self.inherited = (self.staged.clone(), first_trusted);
    }

    /// A catalog with fewer changes of topics cannot tell a deleted participant from a new one.
    pub fn topics_seen(&self) -> u64 {
        self.topics_seen
    }

    /// Like [`Self::take_facts`], and records the catalog that added participants come from.
    pub fn take_facts_under(&mut self, topic_changes: u64) -> impl Iterator<Item = ShardFact> + use<> {
        if topic_changes > self.topics_seen && self.transactions.has_added() {
            self.topics_seen = topic_changes;
            self.facts.push(ShardFact::TopicsSeen(topic_changes));
        }
        self.take_facts()
    }

    /// To be proposed as one entry.
    pub fn take_facts(&mut self) -> impl Iterator<Item = ShardFact> + use<> {
        let transactions = self.transactions.take_facts().into_iter().map(ShardFact::Transaction);
        let groups = self.groups.take_facts().into_iter().map(ShardFact::Group);
        transactions.chain(groups).chain(mem::take(&mut self.facts))
    }

    /// TxnOffsetCommit, once the producer's coordinator has vouched for transaction `serial`.
    pub fn stage_offsets(
        &mut self,
        cx: &RequestContext,
        request: &TxnOffsetCommitRequest,
        serial: TransactionSerial,
        connection: ConnectionId,
    ) -> Staging {
        let (producer_id, source) = (request.producer_id, (request.producer_epoch, connection));
        let may_be_overtaken = connection < self.inherited.1 && self.inherited.0.get(&producer_id) == Some(&serial);
        if may_be_overtaken || self.staging_connections.get(&producer_id).is_some_and(|newest| source < *newest) {
            return Staging::FromOlderConnection;
        }
        if self.staging_connections.len() == MAX_STAGING_CONNECTIONS {
            self.staging_connections.pop_first();
        }
        self.staging_connections.insert(producer_id, source);
        let response = self.groups.txn_offset_commit(cx, request);
        if self.groups.has_staged(producer_id) && self.staged.insert(producer_id, serial) != Some(serial) {
            self.facts.push(ShardFact::Staged(producer_id, serial));
        }
        Staging::Answered(response)
    }

    /// A marker of an earlier transaction leaves the staged offsets alone.
    pub fn mark(&mut self, &Marker { producer_id, serial, commit, .. }: &Marker) {
        if self.staged.get(&producer_id) == Some(&serial) {
            self.staged.remove(&producer_id);
            self.facts.push(ShardFact::Unstaged(producer_id));
            self.groups.end_transaction(producer_id, commit);
        }
    }
}
