//! The leader's view of a shard's transactions: the stored state run ahead, its deadlines, and the
//! markers that have yet to land.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    sync::Arc,
};

use super::{
    Change, ConnectionId, Participant, Phase, ProducerIdentity, Transaction, TransactionFact, TransactionalId,
    Transactions,
};
use crate::{
    ProducerId,
    partition::{Marker, TransactionSerial},
    settings::Settings,
};

const MARKER_RETRY_MS: i64 = 250;
/// Each shard has a range of producer ids to itself, above the controller's, so it never waits for one.
const PRODUCER_ID_RANGE_BITS: u32 = 40;

/// The shard that gave out this id, unless the controller did.
pub fn shard_of_producer(id: ProducerId) -> Option<u16> {
    u16::try_from((id >> PRODUCER_ID_RANGE_BITS) - 1).ok()
}

/// A marker for the host to carry. It is offered again until it is reported as landed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Delivery {
    pub id: TransactionalId,
    pub to: Participant,
    pub marker: Marker,
}

struct Landing {
    missing: BTreeSet<Participant>,
    retry_ms: i64,
    /// Of the transaction. A coordinator that inherits it knows only when it was decided.
    started_ms: i64,
}

impl Landing {
    fn new(transaction: &Transaction) -> Self {
        let started_ms = match transaction.phase {
            Phase::Ongoing { started_ms } => started_ms,
            _ => transaction.changed_ms,
        };
        Self { missing: transaction.participants.clone(), retry_ms: 0, started_ms }
    }
}

/// Lives for one term.
pub struct TransactionCoordinator {
    pub(super) state: Transactions,
    pub(super) settings: Arc<Settings>,
    /// The newest that has added to each open transaction, under the first version.
    pub(super) added_by: BTreeMap<TransactionalId, ConnectionId>,
    shard: u16,
    epoch: i32,
    landings: BTreeMap<TransactionalId, Landing>,
    deadlines: BTreeSet<(i64, TransactionalId)>,
    facts: Vec<TransactionFact>,
    deliveries: Vec<Delivery>,
}

impl TransactionCoordinator {
    pub fn new(state: Transactions, settings: Arc<Settings>, shard: u16, epoch: i32, now_ms: i64) -> Self {
        let ids: Vec<_> = state.iter().map(|(id, _)| id.clone()).collect();
        let mut coordinator = Self {
            state,
            settings,
            added_by: BTreeMap::new(),
            shard,
            epoch,
            landings: BTreeMap::new(),
            deadlines: BTreeSet::new(),
            facts: Vec::new(),
            deliveries: Vec::new(),
        };
        for id in ids {
            coordinator.follow_up(&id, now_ms);
        }
        coordinator
    }

    /// Includes the facts that are still in flight.
    pub fn state(&self) -> &Transactions {
        &self.state
    }

    pub fn take_facts(&mut self) -> Vec<TransactionFact> {
        mem::take(&mut self.facts)
    }

    /// Whether a fact that is yet to be taken adds participants.
    pub(crate) fn has_added(&self) -> bool {
        self.facts.iter().any(|fact| matches!(fact.change, Change::Added(_)))
    }

    pub(crate) fn distrust_connections_before(&mut self, first_trusted: ConnectionId) {
        let open = self.state.iter().filter(|(_, transaction)| matches!(transaction.phase, Phase::Ongoing { .. }));
        self.added_by.extend(open.map(|(id, _)| (id.clone(), first_trusted)));
    }

    /// No marker may become durable unless the facts taken so far do.
    pub fn take_deliveries(&mut self) -> Vec<Delivery> {
        mem::take(&mut self.deliveries)
    }

    pub fn is_ending(&self, id: &str) -> bool {
        self.landings.contains_key(id)
    }

    /// When the transaction began, until its markers have landed.
    pub fn started_ms(&self, id: &str) -> Option<i64> {
        match self.state.get(id)?.phase {
            Phase::Ongoing { started_ms } => Some(started_ms),
            _ => self.landings.get(id).map(|landing| landing.started_ms),
        }
    }

    /// The participants of an ending transaction that still lack their marker.
    pub(super) fn unmarked(&self, id: &str) -> Option<&BTreeSet<Participant>> {
        self.landings.get(id).map(|landing| &landing.missing)
    }

    /// Call when a marker has committed, or its participant was deleted.
    pub fn landed(&mut self, id: &TransactionalId, serial: TransactionSerial, at: Participant, now_ms: i64) {
        let is_current = self.state.get(id).is_some_and(|transaction| transaction.serial == serial);
        if let Some(landing) = self.landings.get_mut(id).filter(|_| is_current) {
            landing.missing.remove(&at);
            if landing.missing.is_empty() {
                self.record(id, Change::Completed, now_ms);
            }
        }
    }

    pub fn next_deadline(&self) -> Option<i64> {
        self.deadlines.first().map(|(due_ms, _)| *due_ms)
    }

    pub fn tick(&mut self, now_ms: i64) {
        while self.next_deadline().is_some_and(|due_ms| due_ms <= now_ms)
            && let Some((_, id)) = self.deadlines.pop_first()
        {
            let transaction = self.state.get(&id).expect("only known ids have deadlines");
            match transaction.phase {
                Phase::Ongoing { .. } => self.decide_and_raise(&id, transaction.producer, false, now_ms),
                Phase::Ending { .. } => self.follow_up(&id, now_ms),
                Phase::Empty | Phase::Ended { .. } => self.record(&id, Change::Expired, now_ms),
            }
        }
    }

    pub(super) fn decide_and_raise(&mut self, id: &TransactionalId, by: ProducerIdentity, commit: bool, now_ms: i64) {
        self.record(id, Change::Decided { commit, next: self.successor(by) }, now_ms);
    }

    pub(super) fn successor(&self, producer: ProducerIdentity) -> ProducerIdentity {
        if producer.is_exhausted() { self.new_producer() } else { producer.raised() }
    }

    /// It is used up once a fact names it.
    pub(super) fn new_producer(&self) -> ProducerIdentity {
        let range_start = (ProducerId::from(self.shard) + 1) << PRODUCER_ID_RANGE_BITS;
        ProducerIdentity { id: range_start.max(self.state.last_producer_id + 1), epoch: 0 }
    }

    pub(super) fn record(&mut self, id: &TransactionalId, change: Change, now_ms: i64) {
        if let Some(due_ms) = self.deadline_of(id) {
            self.deadlines.remove(&(due_ms, id.clone()));
        }
        match change {
            Change::Decided { .. } => {
                self.added_by.remove(id);
                if let Some(transaction) = self.state.get(id) {
                    self.landings.insert(id.clone(), Landing::new(transaction));
                }
            }
            Change::Completed => drop(self.landings.remove(id)),
            _ => {}
        }
        let fact = TransactionFact { id: id.clone(), at_ms: now_ms, change };
        self.state.apply(&fact);
        self.facts.push(fact);
        self.follow_up(id, now_ms);
    }

    /// Offers the markers that are missing, and sets the deadline of an id that has none.
    fn follow_up(&mut self, id: &TransactionalId, now_ms: i64) {
        if let Some(transaction) = self.state.get(id)
            && let Phase::Ending { commit, marker } = transaction.phase
        {
            let landing = self.landings.entry(id.clone()).or_insert_with(|| Landing::new(transaction));
            if landing.missing.is_empty() {
                return self.record(id, Change::Completed, now_ms);
            }
            landing.retry_ms = now_ms + MARKER_RETRY_MS;
            let marker = Marker {
                producer_id: marker.id,
                producer_epoch: marker.epoch,
                serial: transaction.serial,
                commit,
                coordinator_epoch: self.epoch,
            };
            self.deliveries.extend(landing.missing.iter().map(|&to| Delivery { id: id.clone(), to, marker }));
        }
        if let Some(due_ms) = self.deadline_of(id) {
            self.deadlines.insert((due_ms, id.clone()));
        }
    }

    fn deadline_of(&self, id: &str) -> Option<i64> {
        let transaction = self.state.get(id)?;
        Some(match transaction.phase {
            Phase::Ongoing { started_ms } => started_ms + i64::from(transaction.timeout_ms),
            Phase::Ending { .. } => self.landings[id].retry_ms,
            Phase::Empty | Phase::Ended { .. } => {
                transaction.changed_ms + i64::from(self.settings.transactional_id_expiration_ms)
            }
        })
    }
}
