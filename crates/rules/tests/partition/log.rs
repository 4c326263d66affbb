//! A leader with the state that it has committed, and short ways to write to it.

use semel_rules::{Refusal, partition::*, settings::Settings};
use wire::{
    ErrorCode,
    batch::{BatchBuilder, BatchHeader, HEADER_BYTES, ValidBatch},
};

pub const PRODUCER: i64 = 7;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Stored(i64),
    Duplicate(i64),
    AskCoordinator,
    Refused(ErrorCode),
}

pub const OUT_OF_ORDER: Answer = Answer::Refused(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER);
pub const STALE_EPOCH: Answer = Answer::Refused(ErrorCode::INVALID_PRODUCER_EPOCH);
pub const WRONG_STATE: Answer = Answer::Refused(ErrorCode::INVALID_TXN_STATE);

#[derive(Debug, Clone, Default)]
pub struct Batch {
    pub producer: i64,
    pub epoch: i16,
    pub sequence: i32,
    pub records: i32,
    pub timestamp: i64,
    pub transactional: bool,
    pub starts_at_zero: bool,
    pub vouched: Option<TransactionSerial>,
    pub behind: Option<Refusal>,
}

pub fn batch(epoch: i16, sequence: i32, records: i32) -> Batch {
    Batch { producer: PRODUCER, epoch, sequence, records, ..Batch::default() }
}

pub fn anonymous(records: i32) -> Batch {
    batch(-1, -1, records).by(-1)
}

impl Batch {
    pub fn by(self, producer: i64) -> Self {
        Self { producer, ..self }
    }

    pub fn unvouched(self) -> Self {
        Self { transactional: true, ..self }
    }

    pub fn vouched(self, serial: TransactionSerial) -> Self {
        Self { vouched: Some(serial), ..self.unvouched() }
    }

    pub fn build(&self) -> ValidBatch {
        let mut builder =
            BatchBuilder::new().producer(self.producer, self.epoch, self.sequence).transactional(self.transactional);
        for _ in 0..self.records {
            builder.push(self.timestamp, None, Some(b"value"), &[]);
        }
        let bytes = builder.finish();
        ValidBatch { header: BatchHeader::parse(&bytes).unwrap(), body: bytes.slice(HEADER_BYTES..) }
    }
}

/// What happens to each fact once it is decided. No answer may depend on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    StaysInFlight,
    CommitsOneBehind,
    Commits,
    CommitsAndRestarts,
}

pub struct Log {
    pub committed: Partition,
    pub leader: PartitionLeader,
    pub settings: Settings,
    pub now_ms: i64,
    pub pace: Pace,
    in_flight: Vec<(PartitionFact, Option<BatchHeader>)>,
}

pub fn at_every_pace(story: impl Fn(&mut Log)) {
    for pace in [Pace::StaysInFlight, Pace::CommitsOneBehind, Pace::Commits, Pace::CommitsAndRestarts] {
        story(&mut Log::new(pace));
    }
}

impl Log {
    pub fn new(pace: Pace) -> Self {
        let committed = Partition::default();
        let leader = PartitionLeader::new(&committed, 0);
        let mut log = Self { committed, leader, settings: Settings::default(), now_ms: 0, pace, in_flight: Vec::new() };
        log.restart();
        log
    }

    /// Through a checkpoint, and without what was in flight.
    pub fn restart(&mut self) {
        self.in_flight.clear();
        self.committed = postcard::from_bytes(&postcard::to_stdvec(&self.committed).unwrap()).unwrap();
        let epoch = self.leader.epoch() + 1;
        self.committed.begin_epoch(epoch);
        self.leader = PartitionLeader::new(&self.committed, epoch);
    }

    pub fn propose(&mut self, fact: PartitionFact, batch: Option<BatchHeader>) {
        self.in_flight.push((fact, batch));
        self.commit_all_but(match self.pace {
            Pace::StaysInFlight => self.in_flight.len(),
            Pace::CommitsOneBehind => 1,
            Pace::Commits | Pace::CommitsAndRestarts => 0,
        });
        if self.pace == Pace::CommitsAndRestarts {
            self.restart();
        }
    }

    pub fn commit_all_but(&mut self, latest: usize) {
        for (fact, batch) in self.in_flight.drain(..self.in_flight.len() - latest) {
            self.committed.apply(&fact, batch.as_ref());
            batch.iter().for_each(|batch| self.leader.settle(batch));
        }
    }

    pub fn decide(&mut self, batch: Batch) -> Decision {
        let Batch { starts_at_zero, vouched, .. } = batch;
        let write = Write { batch: &batch.build(), starts_at_zero, vouched, behind: batch.behind };
        let decision = self.leader.write(&self.committed, write, &self.settings, self.now_ms);
        if let Decision::Append(fact, header, _) = decision.clone() {
            self.propose(fact, Some(header));
        }
        decision
    }

    pub fn write(&mut self, batch: Batch) -> Answer {
        match self.decide(batch) {
            Decision::Append(_, _, appended) => Answer::Stored(appended.base_offset),
            Decision::Duplicate(appended) => Answer::Duplicate(appended.base_offset),
            Decision::NeedsVouching => Answer::AskCoordinator,
            Decision::Refused(refusal) | Decision::PastLimit(refusal) => Answer::Refused(refusal.code),
        }
    }

    #[track_caller]
    pub fn expect(&mut self, rows: impl IntoIterator<Item = (Batch, Answer)>) {
        for (batch, expected) in rows {
            assert_eq!(self.write(batch.clone()), expected, "{batch:?} at pace {:?}", self.pace);
        }
    }

    /// The marker's offset, unless it was there already.
    pub fn mark(&mut self, producer_id: i64, producer_epoch: i16, serial: u64, commit: bool) -> Option<i64> {
        let marker = Marker { producer_id, producer_epoch, serial, commit, coordinator_epoch: 1 };
        let (fact, batch) = self.leader.mark(&self.committed, &marker, &self.settings, self.now_ms)?;
        self.propose(fact, Some(batch.header));
        Some(batch.header.base_offset)
    }

    /// The start offset that results.
    pub fn delete_records(&mut self, offset: Option<i64>) -> Result<i64, ErrorCode> {
        let decided = self.leader.delete_records(&self.committed, offset, self.settings.cleanup_policy);
        let (fact, start) = decided.map_err(|refusal| refusal.code)?;
        fact.into_iter().for_each(|fact| self.propose(fact, None));
        Ok(start)
    }

    /// The producers that remain.
    pub fn expire_producers_at(&mut self, now_ms: i64) -> Vec<i64> {
        self.now_ms = now_ms;
        if let Some(fact) = self.leader.expire_producers(&self.committed, &self.settings, now_ms) {
            self.propose(fact, None);
        }
        self.committed.producers().keys().copied().collect()
    }
}
