//! What a partition remembers of one producer, and the sequence check that rests on it.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};
use wire::batch::BatchHeader;

use super::{Append, Role, TransactionSerial};
use crate::{ProducerEpoch, ProducerId};

/// As many as a client may have in flight.
const REMEMBERED_BATCHES: usize = 5;

/// Not `Ord`: sequences wrap, so the larger one is not always the later one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sequence(pub i32);

impl Sequence {
    pub const ZERO: Self = Self(0);

    /// Zero follows `i32::MAX`, as Kafka's clients count.
    pub fn advance(self, records: i32) -> Self {
        Self(self.0.wrapping_add(records) & i32::MAX)
    }

    pub fn is_after(self, other: Self) -> bool {
        (1..=i32::MAX / 2).contains(&(self.0.wrapping_sub(other.0) & i32::MAX))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct RememberedBatch {
    first: Sequence,
    offsets: i32,
    pub base_offset: i64,
    pub max_timestamp: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Append,
    Duplicate(RememberedBatch),
    StaleEpoch,
    OutOfOrder { expected: Sequence },
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Producer {
    epoch: ProducerEpoch,
    /// Oldest first, all of this epoch.
    batches: Vec<RememberedBatch>,
    /// By the leader's clock, because a record's own time may be years old.
    last_write_ms: i64,
    /// Of its latest batch or marker.
    last_base_offset: i64,
    /// The latest transaction that wrote or ended here.
    serial: TransactionSerial,
    open_since: Option<i64>,
}

/// What DescribeProducers tells of one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProducerSummary {
    pub id: ProducerId,
    pub epoch: ProducerEpoch,
    pub last_sequence: Option<i32>,
    /// The time in its latest batch or marker.
    pub last_timestamp: i64,
    pub open_since: Option<i64>,
}

impl Producer {
    pub fn summary(&self, id: ProducerId) -> ProducerSummary {
        let last = self.batches.last();
        let unless_marked = last.filter(|batch| batch.base_offset == self.last_base_offset);
        ProducerSummary {
            id,
            epoch: self.epoch,
            last_sequence: last.map(|batch| batch.first.advance(batch.offsets - 1).0),
            last_timestamp: unless_marked.map_or(self.last_write_ms, |batch| batch.max_timestamp),
            open_since: self.open_since,
        }
    }

    pub(super) fn judge(&self, batch: &BatchHeader) -> Verdict {
        let first = Sequence(batch.base_sequence);
        let expected = match batch.producer_epoch.cmp(&self.epoch) {
            Ordering::Less => return Verdict::StaleEpoch,
            Ordering::Greater => Sequence::ZERO,
            Ordering::Equal => {
                let same = |known: &&RememberedBatch| (known.first, known.offsets) == (first, offsets_in(batch));
                // The producer may have missed our reply, so it gets the same offset again.
                if let Some(known) = self.batches.iter().find(same) {
                    return Verdict::Duplicate(*known);
                }
                self.batches.last().map_or(Sequence::ZERO, |last| last.first.advance(last.offsets))
            }
        };
        if first == expected { Verdict::Append } else { Verdict::OutOfOrder { expected } }
    }

    pub(super) fn apply(&mut self, append: &Append, batch: &BatchHeader) {
        if batch.producer_epoch > self.epoch {
            self.epoch = batch.producer_epoch;
            self.batches.clear();
        }
        self.last_write_ms = append.at_ms;
        self.last_base_offset = batch.base_offset;
        match append.role {
            Role::Plain => self.remember(batch),
            Role::InTransaction(serial) => {
                self.remember(batch);
                self.serial = serial;
                self.open_since.get_or_insert(batch.base_offset);
            }
            Role::Marker { serial, .. } => {
                self.serial = serial;
                self.open_since = None;
            }
        }
    }

    fn remember(&mut self, batch: &BatchHeader) {
        if self.batches.len() == REMEMBERED_BATCHES {
            self.batches.remove(0);
        }
        self.batches.reserve_exact(1);
        self.batches.push(RememberedBatch {
            first: Sequence(batch.base_sequence),
            offsets: offsets_in(batch),
            base_offset: batch.base_offset,
            max_timestamp: batch.max_timestamp,
        });
    }

    pub fn epoch(&self) -> ProducerEpoch {
        self.epoch
    }

    /// The first offset of its open transaction.
    pub fn open_since(&self) -> Option<i64> {
        self.open_since
    }

    pub(super) fn open_transaction(&self) -> Option<TransactionSerial> {
        self.open_since.map(|_| self.serial)
    }

    pub(super) fn has_ended(&self, serial: TransactionSerial) -> bool {
        serial < self.serial || (serial == self.serial && self.open_since.is_none())
    }

    pub(super) fn last_base_offset(&self) -> i64 {
        self.last_base_offset
    }

    pub(super) fn is_idle_since(&self, time_ms: i64) -> bool {
        self.open_since.is_none() && self.last_write_ms <= time_ms
    }
}

fn offsets_in(batch: &BatchHeader) -> i32 {
    batch.last_offset_delta + 1
}
