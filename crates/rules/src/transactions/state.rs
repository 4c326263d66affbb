//! What a shard stores about its transactional ids, and the facts that change it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::TransactionalId;
use crate::{ProducerEpoch, ProducerId, partition::TransactionSerial};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProducerIdentity {
    pub id: ProducerId,
    pub epoch: ProducerEpoch,
}

impl ProducerIdentity {
    /// The one epoch after this is kept for the markers that fence it.
    pub(super) fn is_exhausted(self) -> bool {
        self.epoch >= ProducerEpoch::MAX - 1
    }

    pub(super) fn raised(self) -> Self {
        Self { epoch: self.epoch + 1, ..self }
    }
}

/// Whatever gets a marker when the transaction ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Participant {
    Partition { topic: Uuid, index: i32 },
    Offsets { shard: u16 },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    Empty,
    Ongoing { started_ms: i64 },
    Ending { commit: bool, marker: ProducerIdentity },
    Ended { commit: bool },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transaction {
    pub producer: ProducerIdentity,
    /// Who may still ask for `producer`, because it may have missed the reply that carried it.
    pub previous: Option<ProducerIdentity>,
    pub timeout_ms: i32,
    pub phase: Phase,
    pub participants: BTreeSet<Participant>,
    pub serial: TransactionSerial,
    pub changed_ms: i64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TransactionFact {
    pub id: TransactionalId,
    pub at_ms: i64,
    pub change: Change,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    Initialized {
        producer: ProducerIdentity,
        previous: Option<ProducerIdentity>,
        timeout_ms: i32,
    },
    /// Opens a transaction if none is open.
    Added(Vec<Participant>),
    /// Final. `next` differs from the current identity if the epoch was raised.
    Decided {
        commit: bool,
        next: ProducerIdentity,
    },
    /// Every marker has landed.
    Completed,
    Expired,
    /// The previous identity may no longer ask for the current one.
    Fenced,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transactions {
    by_id: BTreeMap<TransactionalId, Transaction>,
    last_serial: TransactionSerial,
    pub(super) last_producer_id: ProducerId,
}

impl Transactions {
    pub fn get(&self, id: &str) -> Option<&Transaction> {
        self.by_id.get(id)
    }

    pub(super) fn count(&self) -> usize {
        self.by_id.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&TransactionalId, &Transaction)> {
        self.by_id.iter()
    }

    pub fn apply(&mut self, TransactionFact { id, at_ms, change }: &TransactionFact) {
        if let Change::Initialized { producer, previous, timeout_ms } = *change {
            let (phase, participants, changed_ms) = (Phase::Empty, BTreeSet::new(), *at_ms);
            let fresh = Transaction { producer, previous, timeout_ms, phase, participants, serial: 0, changed_ms };
            self.by_id.insert(id.clone(), fresh);
        }
        let transaction = self.by_id.get_mut(id).expect("a transactional id is initialized first");
        transaction.changed_ms = *at_ms;
        match (change, transaction.phase) {
            (Change::Initialized { .. }, _) => {}
            (Change::Added(participants), phase) => {
                if !matches!(phase, Phase::Ongoing { .. }) {
                    self.last_serial += 1;
                    transaction.serial = self.last_serial;
                    transaction.phase = Phase::Ongoing { started_ms: *at_ms };
                }
                transaction.participants.extend(participants);
            }
            (&Change::Decided { commit, next }, _) => {
                let mut marker = transaction.producer;
                if next != marker {
                    transaction.previous = Some(marker);
                    marker = marker.raised();
                }
                transaction.producer = next;
                transaction.phase = Phase::Ending { commit, marker };
            }
            (Change::Completed, Phase::Ending { commit, .. }) => {
                transaction.phase = Phase::Ended { commit };
                transaction.participants.clear();
            }
            (Change::Completed, phase) => panic!("a transaction was completed in {phase:?}"),
            (Change::Fenced, _) => transaction.previous = None,
            (Change::Expired, _) => return drop(self.by_id.remove(id)),
        }
        self.last_producer_id = self.last_producer_id.max(transaction.producer.id);
    }
}
