//! What the host tells the coordinator about the world outside its shard.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// The circumstances of one request.
#[derive(Clone, Copy)]
pub struct RequestContext<'a> {
    pub now_ms: i64,
    pub client_id: &'a str,
    /// Shown to administrators as given. Kafka writes `/127.0.0.1`.
    pub client_host: &'a str,
    pub version: i16,
    pub topics: &'a dyn TopicLookup,
}

/// A read-only view of the cluster's topics.
pub trait TopicLookup {
    fn by_name(&self, name: &str) -> Option<TopicInfo>;

    fn name_of(&self, id: Uuid) -> Option<&str>;

    /// Every topic's name, in any order.
    fn names(&self) -> Box<dyn Iterator<Item = &str> + '_>;

    /// Rises whenever a topic is created, deleted or grown, and means the same on every node and
    /// after a restart. That is how a deleted topic is told from one this node has yet to hear of.
    fn version(&self) -> u64;

    /// Changes whenever [`Self::names`] may have changed for another reason than that.
    fn visibility_version(&self) -> u64 {
        0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TopicInfo {
    pub id: Uuid,
    pub partitions: i32,
}

impl TopicInfo {
    pub(super) fn partition(self, index: i32) -> Option<Partition> {
        (0..self.partitions).contains(&index).then_some(Partition { topic: self.id, index })
    }
}

/// Names its topic by id, so that a recreated topic inherits nothing from its namesake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Partition {
    pub topic: Uuid,
    pub index: i32,
}

impl Partition {
    /// The range of keys that holds every partition of `topic`.
    pub(super) fn all_of(topic: Uuid) -> std::ops::RangeInclusive<Self> {
        Self { topic, index: 0 }..=Self { topic, index: i32::MAX }
    }

    /// Nests sorted partitions under their topics, as replies list them.
    pub(super) fn by_topic<'a>(sorted: impl IntoIterator<Item = &'a Self>) -> Vec<(Uuid, Vec<i32>)> {
        let mut topics: Vec<(Uuid, Vec<i32>)> = Vec::new();
        for partition in sorted {
            match topics.last_mut() {
                Some((topic, indexes)) if *topic == partition.topic => indexes.push(partition.index),
                _ => topics.push((partition.topic, vec![partition.index])),
            }
        }
        topics
    }
}
