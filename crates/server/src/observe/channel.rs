//! One connection's traffic with one topic. What all connections share is locked about once a second, not once a batch.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::Relaxed},
    },
};

use bytes::Bytes;
use node::{Connection, Isolation, Written};
use parking_lot::Mutex;
use rules::{Refusal, transactions::ProducerIdentity};
use uuid::Uuid;
use wire::{ErrorCode, batch::BatchHeader, observations::Client};

use super::{
    Traffic, Witness, shortened,
    sightings::{OnTopic, SequenceError},
};
use crate::engine::Engine;

/// Past this a connection starts afresh, which only costs it the look-ups.
const MAX_CHANNELS: usize = 4096;
const SIGHTING_INTERVAL_MS: i64 = 1000;

/// Each connection has one, and nothing else takes its lock.
#[derive(Default)]
pub struct Notebook(Mutex<Option<Pages>>);

struct Pages {
    witness: Arc<Witness>,
    channels: BTreeMap<Uuid, Arc<Channel>>,
}

/// Who sent a request.
pub struct Caller<'a> {
    pub engine: &'a Arc<Engine>,
    pub connection: &'a Arc<Connection>,
    pub notebook: &'a Notebook,
    pub client_id: &'a str,
    pub host: &'a str,
    pub principal: &'a str,
}

impl Caller<'_> {
    pub fn witness(&self) -> Arc<Witness> {
        self.with_pages(|pages| pages.witness.clone())
    }

    pub fn channel(&self, topic_id: Uuid) -> Arc<Channel> {
        self.with_pages(|Pages { witness, channels }| {
            if channels.len() > MAX_CHANNELS {
                channels.clear();
            }
            channels.entry(topic_id).or_insert_with(|| Arc::new(Channel::new(witness, topic_id))).clone()
        })
    }

    fn with_pages<T>(&self, look: impl FnOnce(&mut Pages) -> T) -> T {
        let (mut pages, id) = (self.notebook.0.lock(), shortened(self.client_id));
        pages.take_if(|pages| pages.witness.client.id != id || pages.witness.client.principal != self.principal);
        look(pages.get_or_insert_with(|| {
            let (host, principal) = (self.host.trim_start_matches('/').into(), self.principal.into());
            let client = Arc::new(Client { id: id.into(), host, principal });
            let witness = Witness { engine: self.engine.clone(), connection: self.connection.clone(), client };
            Pages { witness: Arc::new(witness), channels: BTreeMap::new() }
        }))
    }
}

pub struct Channel {
    witness: Arc<Witness>,
    topic_id: Uuid,
    traffic: Arc<Traffic>,
    next_plain_write_ms: AtomicI64,
    /// For each isolation level.
    next_read_ms: [AtomicI64; 2],
    /// The id and epoch of the last transactional batch, in one number.
    last_transactor: AtomicI64,
}

impl Channel {
    fn new(witness: &Arc<Witness>, topic_id: Uuid) -> Self {
        let engine = &witness.engine;
        Self {
            witness: witness.clone(),
            topic_id,
            traffic: engine.observer.topics.counters_for(topic_id, || engine.view()),
            next_plain_write_ms: AtomicI64::default(),
            next_read_ms: Default::default(),
            last_transactor: AtomicI64::new(-1),
        }
    }

    pub fn client(&self) -> &Client {
        &self.witness.client
    }

    fn on_topic(&self) -> OnTopic {
        (self.witness.client.clone(), self.topic_id)
    }

    /// The time, if a sighting is due.
    fn due(&self, next_ms: &AtomicI64) -> Option<i64> {
        let now_ms =
            Some(self.witness.engine.observer.uptime_ms()).filter(|now_ms| *now_ms >= next_ms.load(Relaxed))?;
        next_ms.store(now_ms + SIGHTING_INTERVAL_MS, Relaxed);
        Some(now_ms)
    }

    /// `message_ids` is how many of the batch's records have one.
    pub fn written(&self, batch: &BatchHeader, message_ids: usize, written: &Written) {
        let (traffic, observer, records) = (&*self.traffic, &self.witness.engine.observer, batch.record_count as u64);
        if written.is_retry {
            traffic.retried_batches.add(1);
            return traffic.duplicates_by_sequence.add(records);
        }
        let dropped = written.dropped.len() as u64;
        traffic.records_in.add(records - dropped);
        traffic.bytes_in.add(batch.total_bytes() as u64);
        if dropped > 0 {
            traffic.duplicates_by_message_id.add(dropped);
        }
        if batch.producer_id < 0 && (message_ids as u64) < records {
            traffic.unprotected_records.add(records - message_ids as u64);
            if let Some(now_ms) = self.due(&self.next_plain_write_ms) {
                observer.sightings.lock().plain_producers.touch(self.on_topic(), now_ms);
            }
        }
        // Under the second protocol the coordinator may hear nothing from the client until the transaction ends.
        let transactor = batch.producer_id << i16::BITS | i64::from(batch.producer_epoch);
        if batch.is_transactional() && self.last_transactor.swap(transactor, Relaxed) != transactor {
            let (mut sightings, producer) = (observer.sightings.lock(), producer_of(batch));
            if sightings.client_of(producer).is_none() {
                sightings.heard_from(self.witness.act(producer), &self.witness.connection);
            }
        }
    }

    pub fn refused(&self, batch: &BatchHeader, partition: i32, transactional_id: Option<&str>, refusal: &Refusal) {
        let observer = &self.witness.engine.observer;
        if refusal.code == ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER {
            self.traffic.sequence_errors.add(1);
            let (mut sightings, now_ms) = (observer.sightings.lock(), observer.uptime_ms());
            let (count, latest) = sightings.sequence_errors.touch(self.on_topic(), now_ms);
            count.add(now_ms);
            *latest = SequenceError { partition, producer_id: batch.producer_id, message: refusal.message.to_string() };
        } else if let Some(id) = transactional_id {
            self.witness.answered(id, producer_of(batch), refusal.code);
        }
    }

    pub fn fetched<'a>(&self, batches: impl Iterator<Item = &'a Bytes>, isolation: Isolation) {
        let (mut records, mut bytes, mut has_transaction) = (0, 0, false);
        for header in batches.filter_map(|batch| BatchHeader::parse(batch).ok()) {
            bytes += header.total_bytes() as u64;
            if !header.is_control() {
                records += header.record_count as u64;
                has_transaction |= header.is_transactional();
            }
        }
        self.traffic.records_out.add(records);
        self.traffic.bytes_out.add(bytes);
        if has_transaction && let Some(now_ms) = self.due(&self.next_read_ms[isolation as usize]) {
            self.witness.engine.observer.sightings.lock().readers(isolation).touch(self.on_topic(), now_ms);
        }
    }
}

fn producer_of(batch: &BatchHeader) -> ProducerIdentity {
    ProducerIdentity { id: batch.producer_id, epoch: batch.producer_epoch }
}
