//! Counts acknowledgements, and wakes the sender at the one it waits for.
//!
//! `rdkafka`'s own `flush` returns only in steps of 100 ms, which would drown every latency.

use std::{
    sync::{
        OnceLock,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
    thread::{self, Thread},
    time::Duration,
};

use rdkafka::{
    ClientContext,
    error::KafkaError,
    producer::{DeliveryResult, ProducerContext},
};

pub struct Receipts {
    count: AtomicU64,
    awaited: AtomicU64,
    sender: Thread,
    pub failure: OnceLock<KafkaError>,
}

impl Receipts {
    /// For this thread to wait on.
    pub fn new() -> Self {
        Self { count: 0.into(), awaited: 0.into(), sender: thread::current(), failure: OnceLock::new() }
    }

    /// Failed records too.
    pub fn count(&self) -> u64 {
        self.count.load(SeqCst)
    }

    /// May return early.
    pub fn wait_for(&self, count: u64, patience: Duration) {
        self.awaited.store(count, SeqCst);
        if self.count() < count {
            thread::park_timeout(patience);
        }
    }
}

impl ClientContext for Receipts {}

impl ProducerContext for Receipts {
    type DeliveryOpaque = ();

    fn delivery(&self, result: &DeliveryResult<'_>, (): ()) {
        if let Err((error, _)) = result {
            self.failure.get_or_init(|| error.clone());
        }
        if self.count.fetch_add(1, SeqCst) + 1 == self.awaited.load(SeqCst) {
            self.sender.unpark();
        }
    }
}
