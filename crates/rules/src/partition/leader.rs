//! Decides a partition's writes, against what has committed and what is still in flight.

use std::{collections::BTreeMap, ops::ControlFlow};

use serde::{Deserialize, Serialize};
use wire::{
    ErrorCode,
    batch::{self, BatchHeader, ValidBatch},
};

use super::{
    Append, Head, Partition, PartitionFact, Producer, Role, TransactionSerial,
    producer::{Sequence, Verdict},
};
use crate::{
    ProducerEpoch, ProducerId, Refusal,
    dedup::InFlight,
    limits::Limit,
    settings::{CleanupPolicy, Settings, TimestampType},
};

/// A client's batch, with what else bears on it.
pub struct Write<'a> {
    pub batch: &'a ValidBatch,
    /// Under the second transaction protocol a producer's sequences always start at 0.
    pub starts_at_zero: bool,
    /// The transaction in which the coordinator has just vouched for this partition.
    pub vouched: Option<TransactionSerial>,
    /// What an earlier batch of this producer was refused with, if this one was sent behind it.
    pub behind: Option<Refusal>,
}

/// Ends a transaction in one of its participants.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Marker {
    pub producer_id: ProducerId,
    pub producer_epoch: ProducerEpoch,
    pub serial: TransactionSerial,
    pub commit: bool,
    pub coordinator_epoch: i32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Appended {
    pub base_offset: i64,
    pub log_append_time: Option<i64>,
    pub start_offset: i64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Decision {
    /// Propose the fact with the batch under this header.
    Append(PartitionFact, BatchHeader, Appended),
    Duplicate(Appended),
    /// The first write of a transaction here: ask its coordinator, then decide again.
    NeedsVouching,
    Refused(Refusal),
    /// It would add to what the partition has no more room for. The client gives the batch up.
    PastLimit(Refusal),
}

/// For a write whose coordinator said yes, when the transaction's marker has come first.
pub fn ended_while_verified() -> Refusal {
    Refusal::new(ErrorCode::INVALID_TXN_STATE, "the transaction ended while this write was being verified")
}

/// Lives for one term. Every fact it returns must be proposed, in order.
pub struct PartitionLeader {
    epoch: i32,
    pub(super) head: Head,
    /// Only those with a write in flight.
    pub(super) producers: BTreeMap<ProducerId, Producer>,
    pub(super) ids: InFlight,
}

impl PartitionLeader {
    pub fn new(committed: &Partition, epoch: i32) -> Self {
        Self { epoch, head: committed.head, producers: BTreeMap::new(), ids: InFlight::default() }
    }

    pub fn epoch(&self) -> i32 {
        self.epoch
    }

    /// Call when a batch has committed.
    pub fn settle(&mut self, batch: &BatchHeader) {
        let id = batch.producer_id;
        if self.producers.get(&id).is_some_and(|producer| producer.last_base_offset() == batch.base_offset) {
            self.producers.remove(&id);
            // An emptied map keeps a node, which is a kilobyte for each idle partition.
            if self.producers.is_empty() {
                self.producers = BTreeMap::new();
            }
        }
    }

    pub(super) fn producer<'a>(&'a self, committed: &'a Partition, id: ProducerId) -> Option<&'a Producer> {
        self.producers.get(&id).or_else(|| committed.producers.get(&id))
    }

    pub fn write(&mut self, committed: &Partition, write: Write<'_>, settings: &Settings, now_ms: i64) -> Decision {
        let batch = write.batch;
        match self.admit(committed, write, settings) {
            ControlFlow::Continue(role) => {
                let (header, appended) = self.stamp(batch, settings, now_ms);
                let append = self.append(committed, &header, role, settings, now_ms);
                Decision::Append(PartitionFact::Appended(append), header, appended)
            }
            ControlFlow::Break(decision) => decision,
        }
    }

    fn appended(&self, base_offset: i64, time: i64, settings: &Settings) -> Appended {
        let log_append_time = (settings.timestamp_type == TimestampType::LogAppendTime).then_some(time);
        Appended { base_offset, log_append_time, start_offset: self.head.start }
    }

    pub(super) fn stamp(&self, batch: &ValidBatch, settings: &Settings, now_ms: i64) -> (BatchHeader, Appended) {
        let appended = self.appended(self.head.end, now_ms, settings);
        (batch.stamp(appended.base_offset, self.epoch, appended.log_append_time), appended)
    }

    /// How the batch is to be appended, or what becomes of it instead.
    pub(super) fn admit(
        &self,
        committed: &Partition,
        write: Write<'_>,
        settings: &Settings,
    ) -> ControlFlow<Decision, Role> {
        let header = &write.batch.header;
        let known = self.producer(committed, header.producer_id);
        let verdict = match known {
            Some(producer) => producer.judge(header),
            None if header.producer_id < 0 || header.base_sequence == 0 => Verdict::Append,
            // Accepting this one would shut out the batches that it overtook.
            None if self.head.end == 0 || write.starts_at_zero || write.behind.is_some() => {
                Verdict::OutOfOrder { expected: Sequence::ZERO }
            }
            None => Verdict::Append,
        };
        let open = known.and_then(Producer::open_transaction);
        let serial = open.filter(|_| known.is_some_and(|producer| producer.epoch() == header.producer_epoch)).or(write
            .vouched
            .filter(|serial| open.is_none() && known.is_none_or(|producer| !producer.has_ended(*serial))));
        ControlFlow::Break(match (verdict, serial) {
            (Verdict::StaleEpoch, _) => {
                let message = "the producer's epoch is below the one that this partition has seen";
                Decision::Refused(Refusal::new(ErrorCode::INVALID_PRODUCER_EPOCH, message))
            }
            (_, None) if header.is_transactional() => {
                write.vouched.map_or(Decision::NeedsVouching, |_| Decision::Refused(ended_while_verified()))
            }
            (Verdict::Duplicate(first), _) => {
                Decision::Duplicate(self.appended(first.base_offset, first.max_timestamp, settings))
            }
            (Verdict::OutOfOrder { expected }, _) => Decision::Refused(write.behind.unwrap_or_else(|| {
                let message = format!("sequence {} arrived where {} was expected", header.base_sequence, expected.0);
                Refusal::new(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER, message)
            })),
            (Verdict::Append, Some(serial)) if header.is_transactional() => {
                return self.if_there_is_room(
                    committed,
                    header.producer_id,
                    known,
                    Role::InTransaction(serial),
                    settings,
                );
            }
            (Verdict::Append, _) if open.is_some() => {
                let message = "the producer has a transaction open here, and this batch is not part of it";
                Decision::Refused(Refusal::new(ErrorCode::INVALID_TXN_STATE, message))
            }
            (Verdict::Append, _) => {
                return self.if_there_is_room(committed, header.producer_id, known, Role::Plain, settings);
            }
        })
    }

    /// Only an unknown producer needs room, and the first write of a transaction, which may end as an aborted one.
    fn if_there_is_room(
        &self,
        committed: &Partition,
        id: ProducerId,
        known: Option<&Producer>,
        role: Role,
        settings: &Settings,
    ) -> ControlFlow<Decision, Role> {
        let mut room = Ok(());
        if id >= 0 && known.is_none() {
            room = self.check_room_for_producer(committed, Limit::producers(settings));
        }
        if matches!(role, Role::InTransaction(_)) && known.and_then(Producer::open_since).is_none() {
            room = room.and_then(|()| Limit::aborted_transactions(settings).check(committed.aborted.count()));
        }
        match room {
            Ok(()) => ControlFlow::Continue(role),
            Err(refusal) => ControlFlow::Break(Decision::PastLimit(refusal)),
        }
    }

    fn check_room_for_producer(&self, committed: &Partition, limit: Limit) -> Result<(), Refusal> {
        // Spares a walk over those in flight.
        if limit.has_room(committed.producers.len() + self.producers.len()) {
            return Ok(());
        }
        let newcomers = self.producers.keys().filter(|id| !committed.producers.contains_key(*id));
        limit.check(committed.producers.len() + newcomers.count())
    }

    /// The fact and the batch to propose, unless this marker is here already.
    pub fn mark(
        &mut self,
        committed: &Partition,
        marker: &Marker,
        settings: &Settings,
        now_ms: i64,
    ) -> Option<(PartitionFact, ValidBatch)> {
        let Marker { producer_id, producer_epoch, serial, commit, coordinator_epoch } = *marker;
        if self.producer(committed, producer_id).is_some_and(|producer| producer.has_ended(serial)) {
            return None;
        }
        let mut batch = batch::marker(producer_id, producer_epoch, commit, coordinator_epoch, now_ms);
        batch.header = batch.stamp(self.head.end, self.epoch, None);
        let append = self.append(committed, &batch.header, Role::Marker { serial, commit }, settings, now_ms);
        Some((PartitionFact::Appended(append), batch))
    }

    pub(super) fn append(
        &mut self,
        committed: &Partition,
        batch: &BatchHeader,
        role: Role,
        settings: &Settings,
        now_ms: i64,
    ) -> Append {
        let append =
            Append { at_ms: now_ms, starts_segment: self.head.needs_new_segment(batch, settings, now_ms), role };
        self.head.append(&append, batch);
        let id = batch.producer_id;
        if id >= 0 {
            let as_committed = || committed.producers.get(&id).cloned().unwrap_or_default();
            self.producers.entry(id).or_insert_with(as_committed).apply(&append, batch);
        }
        append
    }

    /// DeleteRecords, up to `offset` or else the high watermark. Also returns the start that results.
    pub fn delete_records(
        &mut self,
        committed: &Partition,
        offset: Option<i64>,
        policy: CleanupPolicy,
    ) -> Result<(Option<PartitionFact>, i64), Refusal> {
        if policy.compact && !policy.delete {
            return Err(Refusal::new(
                ErrorCode::POLICY_VIOLATION,
                "the topic's cleanup.policy does not allow deletion",
            ));
        }
        let offset = offset.unwrap_or(committed.high_watermark());
        if !(0..=committed.high_watermark()).contains(&offset) {
            return Err(Refusal::new(
                ErrorCode::OFFSET_OUT_OF_RANGE,
                "the offset is negative or past the high watermark",
            ));
        }
        Ok((self.advance_start(offset), self.head.start))
    }

    pub fn advance_start(&mut self, offset: i64) -> Option<PartitionFact> {
        (offset > self.head.start).then(|| {
            self.head.advance_start(offset);
            PartitionFact::StartAdvanced(offset)
        })
    }

    pub fn expire_producers(&self, committed: &Partition, settings: &Settings, now_ms: i64) -> Option<PartitionFact> {
        let idle_since_ms = now_ms - i64::from(settings.producer_expiration_ms);
        let any = committed.producers.values().any(|producer| producer.is_idle_since(idle_since_ms));
        any.then_some(PartitionFact::ProducersExpired { idle_since_ms })
    }
}
