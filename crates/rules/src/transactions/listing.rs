//! What ListTransactions and DescribeTransactions are told, in Kafka's words.

use std::collections::{BTreeMap, BTreeSet};

use wire::{
    ErrorCode,
    messages::{
        describe_transactions::{self, TopicData},
        list_transactions::{self, ListTransactionsRequest},
    },
};

use super::{Participant, Phase, ProducerIdentity, Transaction, TransactionCoordinator};
use crate::{
    ProducerId,
    groups::{TopicLookup, TopicPattern},
};

/// The last two never occur here, but a filter may name them.
const STATES: [&str; 8] = [
    "Empty",
    "Ongoing",
    "PrepareCommit",
    "PrepareAbort",
    "CompleteCommit",
    "CompleteAbort",
    "PrepareEpochFence",
    "Dead",
];
/// Where Kafka's tools expect a transaction's offsets. Each shard stands for one partition.
const OFFSETS_TOPIC: &str = "__consumer_offsets";

impl Transaction {
    fn state_name(&self) -> &'static str {
        match self.phase {
            Phase::Empty => "Empty",
            Phase::Ongoing { .. } => "Ongoing",
            Phase::Ending { commit: true, .. } => "PrepareCommit",
            Phase::Ending { commit: false, .. } => "PrepareAbort",
            Phase::Ended { commit: true } => "CompleteCommit",
            Phase::Ended { commit: false } => "CompleteAbort",
        }
    }

    /// Until the markers have landed, partitions know no producer id but theirs.
    fn known_as(&self) -> ProducerIdentity {
        if let Phase::Ending { marker, .. } = self.phase { marker } else { self.producer }
    }
}

pub struct ListFilter {
    states: BTreeSet<String>,
    producer_ids: BTreeSet<ProducerId>,
    longer_than_ms: Option<i64>,
    pattern: Option<TopicPattern>,
}

impl ListFilter {
    pub fn new(request: ListTransactionsRequest) -> Result<Self, ErrorCode> {
        let pattern = request.transactional_id_pattern.filter(|pattern| !pattern.is_empty());
        let pattern = pattern.as_deref().map(TopicPattern::compile).transpose();
        Ok(Self {
            states: request.state_filters.into_iter().collect(),
            producer_ids: request.producer_id_filters.into_iter().collect(),
            longer_than_ms: Some(request.duration_filter).filter(|duration_ms| *duration_ms >= 0),
            pattern: pattern.map_err(|_| ErrorCode::INVALID_REGULAR_EXPRESSION)?,
        })
    }

    pub fn unknown_states(&self) -> Vec<String> {
        self.states.iter().filter(|state| !STATES.contains(&state.as_str())).cloned().collect()
    }
}

impl TransactionCoordinator {
    pub fn list(&self, filter: &ListFilter, now_ms: i64) -> Vec<list_transactions::TransactionState> {
        let has_run_for = |id, least_ms| self.started_ms(id).is_some_and(|started_ms| now_ms - started_ms > least_ms);
        let passing = self.state.iter().filter(|(id, transaction)| {
            (filter.states.is_empty() || filter.states.contains(transaction.state_name()))
                && (filter.producer_ids.is_empty() || filter.producer_ids.contains(&transaction.known_as().id))
                && filter.longer_than_ms.is_none_or(|least_ms| has_run_for(&id[..], least_ms))
                && filter.pattern.as_ref().is_none_or(|pattern| pattern.matches(id))
        });
        let listed = passing.map(|(id, transaction)| list_transactions::TransactionState {
            transactional_id: id.to_string(),
            producer_id: transaction.known_as().id,
            transaction_state: transaction.state_name().into(),
        });
        listed.collect()
    }

    pub fn describe(&self, id: String, topics: &dyn TopicLookup) -> describe_transactions::TransactionState {
        let Some(transaction) = self.state.get(&id) else {
            let error_code =
                if id.is_empty() { ErrorCode::INVALID_REQUEST } else { ErrorCode::TRANSACTIONAL_ID_NOT_FOUND };
            return describe_transactions::TransactionState { error_code, transactional_id: id, ..Default::default() };
        };
        let mut by_topic: BTreeMap<&str, Vec<i32>> = BTreeMap::new();
        for participant in self.unmarked(&id).unwrap_or(&transaction.participants) {
            let (name, index) = match *participant {
                Participant::Partition { topic, index } => (topics.name_of(topic), index),
                Participant::Offsets { shard } => (Some(OFFSETS_TOPIC), shard.into()),
            };
            if let Some(name) = name {
                by_topic.entry(name).or_default().push(index);
            }
        }
        describe_transactions::TransactionState {
            error_code: ErrorCode::NONE,
            transaction_state: transaction.state_name().into(),
            transaction_timeout_ms: transaction.timeout_ms,
            transaction_start_time_ms: self.started_ms(&id).unwrap_or(-1),
            producer_id: transaction.known_as().id,
            producer_epoch: transaction.known_as().epoch,
            topics: by_topic
                .into_iter()
                .map(|(name, partitions)| TopicData { topic: name.into(), partitions })
                .collect(),
            transactional_id: id,
        }
    }
}
