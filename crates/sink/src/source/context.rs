//! What librdkafka says only in words: a topic's id, and where a partition ended.
//!
//! `rdkafka` has no safe call for either. The id is logged whenever librdkafka learns one, before it fetches under it,
//! and the log shares the records' queue. So no record of a recreated topic comes before the news of it.

use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use rdkafka::{ClientContext, config::RDKafkaLogLevel, consumer::ConsumerContext, error::KafkaError};
use semel_client::{Complaints, Settings};

/// What brokers before Kafka 2.8 have.
const NO_ID: &str = "AAAAAAAAAAAAAAAAAAAAAA";

pub struct Context {
    pub settings: Settings,
    pub complaints: Complaints,
    /// The first that was seen, and the latest that differed from it.
    pub topic_ids: Mutex<Vec<String>>,
    /// The words that came with the error that `poll` has just returned.
    pub reason: Mutex<String>,
    pub events: AtomicU64,
    id_prefix: String,
    is_debugging: bool,
}

impl Context {
    pub fn new(settings: Settings, topic: &str) -> Self {
        Self {
            is_debugging: settings.get("debug").is_some(),
            settings,
            complaints: Complaints::default(),
            topic_ids: Mutex::default(),
            reason: Mutex::default(),
            events: AtomicU64::new(0),
            id_prefix: format!("Topic {topic} changed id from "),
        }
    }

    pub fn end_reached(&self) -> Option<i64> {
        semel_client::end_offset_in(&self.reason.lock())
    }
}

impl ClientContext for Context {
    fn log(&self, _: RDKafkaLogLevel, facility: &str, line: &str) {
        self.events.fetch_add(1, Ordering::Relaxed);
        if let Some((_, id)) = line.split_once(&self.id_prefix).and_then(|(_, ids)| ids.split_once(" to ")) {
            // As Kafka's tools print it.
            let (id, mut ids) = (id.replace('+', "-").replace('/', "_"), self.topic_ids.lock());
            if id != NO_ID && !ids.contains(&id) {
                ids.truncate(1);
                ids.push(id);
            }
        }
        if self.is_debugging || facility == "CONFWARN" {
            tracing::info!("{}", self.settings.redact(line));
        }
    }

    fn error(&self, error: KafkaError, reason: &str) {
        self.events.fetch_add(1, Ordering::Relaxed);
        *self.reason.lock() = reason.into();
        self.complaints.error(error, reason);
    }
}

impl ConsumerContext for Context {}
