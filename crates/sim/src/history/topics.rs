//! The topics that clients know of, and what may remove their records.

use rules::{controller::Topic, groups::Partition};
use store::GroupId;
use uuid::Uuid;
use wire::ErrorCode;

use super::{History, KnownLog};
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
    /// By partition.
    pub groups: Vec<GroupId>,
    pub policy: Policy,
    pub may_be_deleted: bool,
    pub is_deleted: bool,
}

impl History {
    pub fn topic_found(&mut self, topic: &Topic, policy: Policy) {
        let name = topic.name.clone();
        let new = KnownTopic { name, groups: Vec::new(), policy, may_be_deleted: false, is_deleted: false };
        let groups = &mut self.topics.entry(topic.id).or_insert(new).groups;
        for (index, placement) in (0..).zip(&topic.partitions).skip(groups.len()) {
            groups.push(GroupId(placement.group));
            self.logs.insert(Partition { topic: topic.id, index }, KnownLog::default());
        }
    }

    pub fn group_of(&self, partition: Partition) -> GroupId {
        self.topics[&partition.topic].groups[partition.index as usize]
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
