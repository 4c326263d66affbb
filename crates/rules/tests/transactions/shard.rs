//! A leading coordinator with one transactional id, and a follower that applies its facts.

use std::sync::Arc;

use semel_rules::{partition::Marker, settings::Settings, transactions::*};
use uuid::Uuid;
use wire::ErrorCode;

pub const ID: &str = "writer";
pub const TIMEOUT_MS: i64 = 1000;
pub const COMMIT: bool = true;
pub const ABORT: bool = false;
/// As the host answers a request that it has held for too long.
pub const BUSY: ErrorCode = ErrorCode::CONCURRENT_TRANSACTIONS;
pub const FENCED: ErrorCode = ErrorCode::PRODUCER_FENCED;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Version {
    First,
    Second,
}

pub fn partition(index: i32) -> Participant {
    Participant::Partition { topic: Uuid::nil(), index }
}

pub fn with_epoch(producer: ProducerIdentity, epoch: i16) -> ProducerIdentity {
    ProducerIdentity { epoch, ..producer }
}

pub struct Shard {
    pub leader: TransactionCoordinator,
    pub follower: Transactions,
    pub now_ms: i64,
    pub connection: ConnectionId,
    leader_epoch: i32,
    fails_over_after_each_request: bool,
}

/// Once under one leader, and once with a new leader after each request.
pub fn story(tell: impl Fn(&mut Shard)) {
    for fails_over_after_each_request in [false, true] {
        tell(&mut Shard { fails_over_after_each_request, ..Shard::new() });
    }
}

fn lead(state: &Transactions, epoch: i32, now_ms: i64) -> TransactionCoordinator {
    let checkpoint = postcard::from_bytes(&postcard::to_stdvec(state).unwrap()).unwrap();
    TransactionCoordinator::new(checkpoint, Arc::new(Settings::default()), 0, epoch, now_ms)
}

impl Shard {
    pub fn new() -> Self {
        let follower = Transactions::default();
        let leader = lead(&follower, 1, 0);
        Self { leader, follower, now_ms: 0, connection: 0, leader_epoch: 1, fails_over_after_each_request: false }
    }

    /// Skips the thirty thousand transactions that would lead there.
    pub fn start_at_epoch(&mut self, epoch: i16) -> ProducerIdentity {
        let producer = with_epoch(self.initialize(None).unwrap(), epoch);
        let change = Change::Initialized { producer, previous: None, timeout_ms: TIMEOUT_MS as i32 };
        self.follower.apply(&TransactionFact { id: ID.into(), at_ms: self.now_ms, change });
        self.fail_over();
        producer
    }

    pub fn fail_over(&mut self) {
        self.leader_epoch += 1;
        self.leader = lead(&self.follower, self.leader_epoch, self.now_ms);
    }

    pub fn answer<T>(&mut self, outcome: Result<T, Denial>) -> Result<T, ErrorCode> {
        self.leader.take_facts().iter().for_each(|fact| self.follower.apply(fact));
        assert_eq!(&self.follower, self.leader.state());
        if self.fails_over_after_each_request {
            self.fail_over();
        }
        outcome.map_err(|denial| match denial {
            Denial::Busy => BUSY,
            Denial::Refused(refusal) => refusal.code,
        })
    }

    pub fn initialize(&mut self, sent: Option<ProducerIdentity>) -> Result<ProducerIdentity, ErrorCode> {
        let outcome = self.leader.initialize(&ID.into(), sent, TIMEOUT_MS as i32, self.now_ms);
        self.answer(outcome)
    }

    /// Returns the transaction's serial.
    pub fn add(&mut self, producer: ProducerIdentity, index: i32) -> Result<u64, ErrorCode> {
        let outcome = self.leader.add(&ID.into(), producer, vec![partition(index)], Some(self.connection), self.now_ms);
        self.answer(outcome)
    }

    pub fn end(&mut self, version: Version, producer: ProducerIdentity, commit: bool) -> Result<Ending, ErrorCode> {
        let request =
            EndRequest { producer, commit, raises_epoch: version == Version::Second, connection: self.connection };
        let outcome = self.leader.end(&ID.into(), request, self.now_ms);
        self.answer(outcome)
    }

    pub fn tick_at(&mut self, now_ms: i64) {
        self.now_ms = now_ms;
        self.leader.tick(now_ms);
        self.answer(Ok(())).unwrap();
    }

    /// Lands the markers that are on offer, and returns each one's producer and outcome.
    pub fn land(&mut self) -> Vec<(ProducerIdentity, bool)> {
        let landed = self.leader.take_deliveries().into_iter().map(|Delivery { id, to, marker }| {
            let Marker { producer_id, producer_epoch, serial, commit, .. } = marker;
            self.leader.landed(&id, serial, to, self.now_ms);
            (ProducerIdentity { id: producer_id, epoch: producer_epoch }, commit)
        });
        let landed = landed.collect();
        self.answer(Ok(landed)).unwrap()
    }

    pub fn phase(&self) -> Option<Phase> {
        self.follower.get(ID).map(|transaction| transaction.phase)
    }
}
