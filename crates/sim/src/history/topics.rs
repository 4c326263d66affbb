//! The topics that clients know of, and what may remove their records.

use rules::groups::Partition;
use uuid::Uuid;
use wire::ErrorCode;

use super::History;
use crate::invariant::{Checked, require};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Policy {
    Keep,
    Compact,
    Expire { retention_ms: i64 },
}

#[derive(Debug, Clone)]
pub struct KnownTopic {
    pub name: String,
    pub partitions: i32,
    pub policy: Policy,
    pub may_be_deleted: bool,
    pub is_deleted: bool,
}

impl History {
    pub fn topic_found(&mut self, id: Uuid, topic: KnownTopic) {
        for index in 0..topic.partitions {
            self.logs.entry(Partition { topic: id, index }).or_default();
        }
        self.topics.entry(id).or_insert(topic);
    }

    pub fn topic(&mut self, id: Uuid) -> &mut KnownTopic {
        self.topics.get_mut(&id).expect("clients use only known topics")
    }

    /// Those of deleted topics too.
    pub fn partitions(&self) -> impl Iterator<Item = (Partition, &KnownTopic)> {
        self.logs.keys().map(|partition| (*partition, &self.topics[&partition.topic]))
    }

    pub fn allow_deletion(&mut self, partition: Partition, below: i64) {
        let log = self.logs.get_mut(&partition).expect("clients use only known topics");
        log.deletable_below = log.deletable_below.max(below);
    }

    /// A final refusal of a read or a deletion, which only the deletion of the topic can explain.
    pub fn topic_refused(&mut self, id: Uuid, code: ErrorCode) -> Checked {
        let topic = self.topic(id);
        require!(
            NothingLost,
            code == ErrorCode::UNKNOWN_TOPIC_ID && topic.may_be_deleted,
            "{} gave {code}",
            topic.name
        );
        topic.is_deleted = true;
        Ok(())
    }
}
