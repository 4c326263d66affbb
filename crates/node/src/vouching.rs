//! Holds a producer's requests in a participant while its coordinator is asked about the first.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    mem,
};

use rules::{
    NodeId, ProducerId, Refusal,
    partition::{Marker, TransactionSerial, ended_while_verified},
    transactions::{Participant, ProducerIdentity, TransactionalId},
};
use serde::{Deserialize, Serialize};
use store::GroupId;
use wire::ErrorCode;

use crate::{
    context::Context,
    note::{Addressed, Note},
    shard::HOLD_MS,
};

/// Longer than the coordinator holds a request, so that its own answer comes first.
const TIMEOUT_MS: i64 = HOLD_MS + 150;

/// The transaction that a request says it belongs to.
#[derive(Clone)]
pub struct InTransaction {
    pub id: TransactionalId,
    /// Under the second version of the protocol a write adds its own partition.
    pub adds_itself: bool,
}

/// A participant's question to a coordinator.
#[derive(Clone, Serialize, Deserialize)]
pub struct Vouch {
    pub(crate) id: TransactionalId,
    pub(crate) producer: ProducerIdentity,
    pub(crate) participant: Participant,
    pub(crate) adds_itself: bool,
    from: (NodeId, GroupId),
    attempt: u64,
}

impl Vouch {
    pub(crate) fn answer(&self, outcome: Result<TransactionSerial, Refusal>) -> Addressed {
        Note::Vouched(Vouched { producer_id: self.producer.id, attempt: self.attempt, outcome }).to(self.from)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Vouched {
    producer_id: ProducerId,
    attempt: u64,
    outcome: Result<TransactionSerial, Refusal>,
}

/// Goes back to the coordinator once a marker has committed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Receipt {
    pub(crate) coordinator: (NodeId, GroupId),
    pub(crate) id: TransactionalId,
    pub(crate) serial: TransactionSerial,
    pub(crate) participant: Participant,
}

impl Receipt {
    pub(crate) fn send_after_commit(self, cx: &mut Context) {
        let coordinator = self.coordinator;
        cx.send_after_commit(Note::Landed(self).to(coordinator));
    }
}

pub fn coordinator_is_silent() -> Refusal {
    Refusal::new(ErrorCode::COORDINATOR_NOT_AVAILABLE, "the transaction's coordinator did not answer")
}

struct Attempt<Request> {
    number: u64,
    deadline_ms: i64,
    /// The latest transaction whose marker has come meanwhile. A yes for it is stale.
    ended: TransactionSerial,
    first: Request,
    behind: VecDeque<Request>,
}

/// The coordinator's word on `first`, and the same producer's requests that came after it.
pub struct Released<Request> {
    pub outcome: Result<TransactionSerial, Refusal>,
    pub first: Request,
    pub behind: VecDeque<Request>,
}

pub struct Vouching<Request> {
    participant: Participant,
    attempts: BTreeMap<ProducerId, Attempt<Request>>,
    deadlines: BTreeSet<(i64, ProducerId)>,
}

impl<Request> Vouching<Request> {
    pub fn new(participant: Participant) -> Self {
        Self { participant, attempts: BTreeMap::new(), deadlines: BTreeSet::new() }
    }

    /// The queue to join, if the producer has a request waiting.
    pub fn queue_of(&mut self, producer_id: ProducerId) -> Option<&mut VecDeque<Request>> {
        self.attempts.get_mut(&producer_id).map(|attempt| &mut attempt.behind)
    }

    pub fn ask(
        &mut self,
        cx: &mut Context,
        InTransaction { id, adds_itself }: InTransaction,
        producer: ProducerIdentity,
        first: Request,
    ) {
        // Random, since an answer may reach a later leader.
        let (number, deadline_ms) = (cx.node.random.u64(..), cx.node.now_ms + TIMEOUT_MS);
        self.attempts.insert(producer.id, Attempt { number, deadline_ms, ended: 0, first, behind: VecDeque::new() });
        self.deadlines.insert((deadline_ms, producer.id));
        let coordinator = cx.node.view.coordinator_of(&id);
        let vouch =
            Vouch { id, producer, participant: self.participant, adds_itself, from: cx.address(), attempt: number };
        cx.node.outbox.push(Note::Vouch(vouch).for_leader(coordinator));
    }

    /// All that wait, each producer's in order.
    pub fn take_all(&mut self) -> impl Iterator<Item = Request> + use<Request> {
        self.deadlines.clear();
        mem::take(&mut self.attempts)
            .into_values()
            .flat_map(|attempt| [attempt.first].into_iter().chain(attempt.behind))
    }

    pub fn marked(&mut self, marker: &Marker) {
        if let Some(attempt) = self.attempts.get_mut(&marker.producer_id) {
            attempt.ended = attempt.ended.max(marker.serial);
        }
    }

    /// None if the attempt has timed out. A yes that a marker overtook becomes a refusal.
    pub fn release(&mut self, Vouched { producer_id, attempt, outcome }: Vouched) -> Option<Released<Request>> {
        self.attempts.get(&producer_id).filter(|current| current.number == attempt)?;
        let Attempt { deadline_ms, ended, first, behind, .. } = self.attempts.remove(&producer_id)?;
        self.deadlines.remove(&(deadline_ms, producer_id));
        // An emptied map keeps a node, which is kilobytes for each idle partition.
        if self.attempts.is_empty() {
            *self = Self::new(self.participant);
        }
        let outcome = match outcome {
            Ok(serial) if serial <= ended => Err(ended_while_verified()),
            outcome => outcome,
        };
        Some(Released { outcome, first, behind })
    }

    pub fn next_deadline(&self) -> Option<i64> {
        self.deadlines.first().map(|(deadline_ms, _)| *deadline_ms)
    }

    /// Stands in for the answers that did not come.
    pub fn timed_out(&self, now_ms: i64) -> Vec<Vouched> {
        let late = self.deadlines.range(..=(now_ms, ProducerId::MAX));
        late.map(|&(_, producer_id)| Vouched {
            producer_id,
            attempt: self.attempts[&producer_id].number,
            outcome: Err(coordinator_is_silent()),
        })
        .collect()
    }
}
