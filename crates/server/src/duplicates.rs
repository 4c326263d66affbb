//! What this node has dropped since it started, as the leader of its partitions. Only for people to look at.

use std::collections::{BTreeMap, VecDeque};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::engine::Engine;

/// For each topic.
pub const MAX_LATEST: usize = 10;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Counts {
    /// Records of batches that a producer sent again.
    pub sequence: u64,
    pub message_id: u64,
}

/// A record that was dropped for its message id.
#[derive(Clone, Serialize, Deserialize)]
pub struct Duplicate {
    pub id: String,
    pub key: Option<String>,
    pub partition: i32,
    /// Of the record that was kept.
    pub first_offset: i64,
    /// The gap that this one left.
    pub offset: i64,
    pub time_ms: i64,
    pub client_id: String,
    pub client_host: String,
    pub producer_id: Option<i64>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct OfTopic {
    pub counts: Counts,
    /// Newest first.
    pub latest: VecDeque<Duplicate>,
}

/// By topic id, so that a topic which is created again starts from nothing.
#[derive(Default)]
pub struct Duplicates(Mutex<BTreeMap<Uuid, OfTopic>>);

impl Duplicates {
    /// `latest` has the oldest first.
    pub fn add(&self, engine: &Engine, topic_id: Uuid, counts: Counts, latest: Vec<Duplicate>) {
        let mut topics = self.0.lock();
        // Deleted topics go whenever the number may have doubled.
        if topics.len().is_power_of_two() && !topics.contains_key(&topic_id) {
            let view = engine.view();
            topics.retain(|id, _| view.topic(*id).is_some());
        }
        let topic = topics.entry(topic_id).or_default();
        topic.counts.sequence += counts.sequence;
        topic.counts.message_id += counts.message_id;
        latest.into_iter().for_each(|duplicate| topic.latest.push_front(duplicate));
        topic.latest.truncate(MAX_LATEST);
    }

    pub fn of(&self, topic_id: Uuid) -> OfTopic {
        self.0.lock().get(&topic_id).cloned().unwrap_or_default()
    }
}
