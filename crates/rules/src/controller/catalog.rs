//! The controller's replicated state. Clones share their insides, so each change makes a cheap snapshot.

use std::sync::Arc;

use rpds::RedBlackTreeMapSync;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{
    NodeId, ProducerId,
    groups::{TopicInfo, TopicLookup},
    settings::Given,
    transactions::Participant,
};

/// A node together with its data directory, since one that lost its disk has forgotten its votes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ReplicaId(pub u64);

impl ReplicaId {
    pub fn new(node: NodeId, directory_id: Uuid) -> Self {
        // Raft takes 0 for nobody.
        let directory = (directory_id.as_u128() as u32).max(1);
        Self(u64::from(node.cast_unsigned()) << 32 | u64::from(directory))
    }

    pub fn node(self) -> NodeId {
        (self.0 >> 32) as NodeId
    }
}

/// A Raft group and its members.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Placement {
    pub group: u64,
    pub replicas: Vec<ReplicaId>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Topic {
    pub name: String,
    pub id: Uuid,
    pub settings: Given,
    pub partitions: Vec<Placement>,
}

impl Topic {
    pub fn partition(&self, index: i32) -> Option<&Placement> {
        self.partitions.get(usize::try_from(index).ok()?)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum ControllerFact {
    Founded { nodes: Vec<ReplicaId>, coordinator_shards: Vec<Placement> },
    TopicCreated(Arc<Topic>),
    TopicDeleted(Uuid),
    ProducerIdsReserved { end: ProducerId },
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Catalog {
    nodes: Arc<Vec<ReplicaId>>,
    coordinator_shards: Arc<Vec<Placement>>,
    topics: RedBlackTreeMapSync<Uuid, Arc<Topic>>,
    /// Keyed by [`collision_key`].
    topic_ids: RedBlackTreeMapSync<String, Uuid>,
    partition_count: u64,
    topic_changes: u64,
    /// The controller itself is group 0.
    last_group: u64,
    next_producer_id: ProducerId,
}

/// Kafka's metrics cannot tell a dot from an underscore, so it lets no two topics differ only there.
fn collision_key(name: &str) -> String {
    name.replace('.', "_")
}

impl Catalog {
    pub fn apply(&mut self, fact: &ControllerFact) {
        match fact {
            ControllerFact::Founded { nodes, coordinator_shards } => {
                self.nodes = Arc::new(nodes.clone());
                self.coordinator_shards = Arc::new(coordinator_shards.clone());
                self.last_group += coordinator_shards.len() as u64;
            }
            ControllerFact::TopicCreated(topic) => {
                self.topic_ids.insert_mut(collision_key(&topic.name), topic.id);
                self.topics.insert_mut(topic.id, topic.clone());
                self.partition_count += topic.partitions.len() as u64;
                self.last_group += topic.partitions.len() as u64;
                self.topic_changes += 1;
            }
            ControllerFact::TopicDeleted(id) => {
                let topic = self.topics[id].clone();
                self.topics.remove_mut(id);
                self.topic_ids.remove_mut(&collision_key(&topic.name));
                self.partition_count -= topic.partitions.len() as u64;
                self.topic_changes += 1;
            }
            ControllerFact::ProducerIdsReserved { end } => self.next_producer_id = *end,
        }
    }

    pub fn nodes(&self) -> &[ReplicaId] {
        &self.nodes
    }

    pub fn coordinator_shards(&self) -> &[Placement] {
        &self.coordinator_shards
    }

    /// The shard that coordinates a group or a transactional id. Stored state rests on this hash.
    pub fn shard_of(&self, id: &str) -> u16 {
        (crc_fast::crc32_iscsi(id.as_bytes()) as usize % self.coordinator_shards.len()) as u16
    }

    /// None for a partition that does not exist.
    pub fn placement_of(&self, participant: Participant) -> Option<&Placement> {
        match participant {
            Participant::Partition { topic, index } => self.topic(topic)?.partition(index),
            Participant::Offsets { shard } => self.coordinator_shards.get(usize::from(shard)),
        }
    }

    pub fn topics(&self) -> impl Iterator<Item = &Arc<Topic>> {
        self.topics.values()
    }

    pub fn topic(&self, id: Uuid) -> Option<&Arc<Topic>> {
        self.topics.get(&id)
    }

    pub fn topic_named(&self, name: &str) -> Option<&Arc<Topic>> {
        self.topic_colliding_with(name).filter(|topic| topic.name == name)
    }

    pub(super) fn topic_colliding_with(&self, name: &str) -> Option<&Arc<Topic>> {
        self.topic(*self.topic_ids.get(&collision_key(name))?)
    }

    pub fn partition_count(&self) -> u64 {
        self.partition_count
    }

    /// A group below this that the catalog does not name was deleted.
    pub fn next_group(&self) -> u64 {
        self.last_group + 1
    }

    pub(super) fn next_producer_id(&self) -> ProducerId {
        self.next_producer_id
    }
}

impl TopicLookup for Catalog {
    fn by_name(&self, name: &str) -> Option<TopicInfo> {
        self.topic_named(name).map(|topic| TopicInfo { id: topic.id, partitions: topic.partitions.len() as i32 })
    }

    fn name_of(&self, id: Uuid) -> Option<&str> {
        self.topic(id).map(|topic| topic.name.as_str())
    }

    fn names(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        Box::new(self.topics().map(|topic| topic.name.as_str()))
    }

    fn version(&self) -> u64 {
        self.topic_changes
    }
}
