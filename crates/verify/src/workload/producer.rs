use std::{collections::BTreeSet, sync::atomic::Ordering::Relaxed, thread, time::Duration};

use parking_lot::Mutex;
use rdkafka::{
    ClientContext, Message,
    message::{DeliveryResult, Header, OwnedHeaders},
    producer::{BaseRecord, Producer as _, ProducerContext, ThreadedProducer},
};

use super::{
    Detached,
    settings::{self, Guarantee},
    stage::{Topic, Witness},
};
use crate::history::{Event, Send, Value};

const MOST_IN_FLIGHT: usize = 5_000;

/// The number is there twice, so that damage cannot turn one record into another.
fn payload(value: Value) -> String {
    format!("{value} {:016x}", !value)
}

pub fn value_of(bytes: &[u8]) -> Option<Value> {
    let text = str::from_utf8(bytes).ok()?;
    text.split_once(' ')?.0.parse().ok().filter(|&value| payload(value) == text)
}

#[derive(Default)]
struct Outstanding {
    /// In flight or failed.
    unacknowledged: BTreeSet<Value>,
    failed: usize,
}

pub struct Deliveries {
    witness: Witness,
    topic: Topic,
    outstanding: Mutex<Outstanding>,
}

impl ClientContext for Deliveries {}

impl ProducerContext for Deliveries {
    type DeliveryOpaque = usize;

    fn delivery(&self, result: &DeliveryResult, value: usize) {
        let value = value as Value;
        match result {
            Ok(message) => {
                self.witness
                    .record(&Event::Ack { value, offset: Some(message.offset()).filter(|&offset| offset >= 0) });
                self.witness.stage.counters.acknowledged[self.topic.workload as usize].fetch_add(1, Relaxed);
                self.outstanding.lock().unacknowledged.remove(&value);
            }
            // Whatever the last attempt met, an earlier one may have been stored.
            Err((error, _)) => {
                self.witness.record(&Event::Unknown { value, error: self.witness.describe(error) });
                self.outstanding.lock().failed += 1;
            }
        }
    }
}

/// Writes to one topic, and records each send and its outcome.
pub struct Producer {
    pub client: Detached<ThreadedProducer<Deliveries>>,
}

impl Producer {
    pub fn new(witness: Witness, topic: &Topic, guarantee: Guarantee) -> Option<Self> {
        let deliveries = Deliveries { witness: witness.clone(), topic: topic.clone(), outstanding: Mutex::default() };
        let client = settings::producer(witness.config(), guarantee).create_with_context(deliveries);
        let client = client.inspect_err(|error| witness.remark("making a producer", error)).ok()?;
        Some(Self { client: Detached::new(client) })
    }

    pub fn witness(&self) -> &Witness {
        &self.client.context().witness
    }

    /// Fills in who sends what, and where.
    pub fn send(&self, partition: i32, send: Send) -> Value {
        let Deliveries { witness, topic, outstanding } = &**self.client.context();
        let value = witness.stage.new_number();
        if !witness.record(&Event::Send(Send { client: witness.client, log: topic.log(partition), value, ..send })) {
            return value;
        }
        let (key, payload) = (send.id.unwrap_or(value).to_string(), payload(value));
        let mut record = BaseRecord::with_opaque_to(&topic.name, value as usize).partition(partition);
        if send.id.is_some() {
            record = record.headers(OwnedHeaders::new().insert(Header { key: "Idempotency-Key", value: Some(&key) }));
        }
        outstanding.lock().unacknowledged.insert(value);
        if let Err((error, _)) = self.client.send(record.key(&key).payload(&payload)) {
            witness.record(&Event::Refused { value, error: witness.describe(error) });
            outstanding.lock().failed += 1;
        }
        value
    }

    /// For how many more records.
    pub fn room(&self) -> usize {
        MOST_IN_FLIGHT.saturating_sub(self.outstanding().unacknowledged.len())
    }

    pub fn oldest_unacknowledged(&self) -> Option<Value> {
        self.outstanding().unacknowledged.first().copied()
    }

    pub fn has_failed(&self) -> bool {
        self.outstanding().failed > 0
    }

    /// Whether every record so far is acknowledged.
    pub fn flush(&self, mut keep_waiting: impl FnMut() -> bool) -> bool {
        loop {
            let outstanding = self.outstanding();
            if outstanding.unacknowledged.len() == outstanding.failed {
                return outstanding.failed == 0;
            }
            drop(outstanding);
            if !keep_waiting() {
                return false;
            }
            thread::sleep(Duration::from_millis(2));
        }
    }

    fn outstanding(&self) -> parking_lot::MutexGuard<'_, Outstanding> {
        self.client.context().outstanding.lock()
    }
}
