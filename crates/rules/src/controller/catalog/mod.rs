//! The controller's replicated state. Clones share their insides, so each change makes a cheap snapshot.

mod apply;
mod configured;

use std::sync::Arc;

use rpds::{RedBlackTreeMapSync, RedBlackTreeSetSync};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Configured, Move, NodeInfo, Placement, ReplicaId, Subject, Topic, Users};
use crate::{
    NodeId, ProducerId,
    access::Access,
    groups::{TopicInfo, TopicLookup},
    settings::Given,
    transactions::Participant,
};

pub(super) const CONTROLLER_GROUP: u64 = 0;

/// An older checkpoint is read as if zeros followed it, so a new field goes last and is empty when zero.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Catalog {
    nodes: Arc<Vec<ReplicaId>>,
    coordinator_shards: Arc<Vec<Placement>>,
    topics: RedBlackTreeMapSync<Uuid, Arc<Topic>>,
    /// Keyed by [`collision_key`].
    topic_ids: RedBlackTreeMapSync<String, Uuid>,
    partition_count: u64,
    topic_changes: u64,
    last_group: u64,
    next_producer_id: ProducerId,
    generation: u64,
    node_infos: RedBlackTreeMapSync<NodeId, NodeInfo>,
    draining: RedBlackTreeSetSync<NodeId>,
    retired: RedBlackTreeSetSync<ReplicaId>,
    /// Empty until a second node registers.
    voters: Arc<Vec<ReplicaId>>,
    moves: RedBlackTreeMapSync<u64, Move>,
    /// Only of groups whose target has changed.
    first_replicas: RedBlackTreeMapSync<u64, Vec<ReplicaId>>,
    chosen_factors: RedBlackTreeSetSync<Uuid>,
    placed_by_hand: RedBlackTreeSetSync<u64>,
    is_rebalancing: bool,
    access: Access,
    users: Users,
    configured: RedBlackTreeMapSync<Configured, Given>,
}

/// Kafka's metrics cannot tell a dot from an underscore, so it lets no two topics differ only there.
fn collision_key(name: &str) -> String {
    name.replace('.', "_")
}

impl Catalog {
    /// Rises with each fact that changes nodes, placements, settings or access.
    pub fn generation(&self) -> u64 {
        self.generation
    }

    pub fn access(&self) -> &Access {
        &self.access
    }

    pub fn users(&self) -> &Users {
        &self.users
    }

    /// Draining ones too.
    pub fn nodes(&self) -> &[ReplicaId] {
        &self.nodes
    }

    /// None also for a lone node that never had a peer address.
    pub fn node(&self, node: NodeId) -> Option<&NodeInfo> {
        self.node_infos.get(&node)
    }

    pub fn directory_of(&self, node: NodeId) -> Option<ReplicaId> {
        self.nodes.iter().copied().find(|directory| directory.node() == node)
    }

    pub fn is_draining(&self, node: NodeId) -> bool {
        self.draining.contains(&node)
    }

    /// The nodes that may be given replicas.
    pub(super) fn staying(&self) -> impl Iterator<Item = ReplicaId> {
        self.nodes.iter().copied().filter(|directory| !self.is_draining(directory.node()))
    }

    /// Whether this directory was replaced, or its node removed.
    pub fn is_retired(&self, directory: ReplicaId) -> bool {
        self.retired.contains(&directory)
    }

    /// Whether this is or ever was a node.
    pub fn has_known(&self, node: NodeId) -> bool {
        self.directory_count(node) > 0
    }

    /// How many it has ever enrolled with.
    pub fn directory_count(&self, node: NodeId) -> usize {
        self.nodes.iter().chain(&self.retired).filter(|directory| directory.node() == node).count()
    }

    pub fn is_founded(&self) -> bool {
        !self.coordinator_shards.is_empty()
    }

    /// Whether replicas or preferred leaders may have to move since the nodes last changed.
    pub fn is_rebalancing(&self) -> bool {
        self.is_rebalancing
    }

    /// The controller's own group. Its replicas are those that should vote.
    pub fn controller(&self) -> Placement {
        let voters = if self.voters.is_empty() { &self.nodes } else { &self.voters };
        Placement { group: CONTROLLER_GROUP, replicas: voters.to_vec() }
    }

    pub fn move_of(&self, group: u64) -> Option<&Move> {
        self.moves.get(&group)
    }

    pub fn moves(&self) -> impl Iterator<Item = (u64, &Move)> {
        self.moves.iter().map(|(group, moving)| (*group, moving))
    }

    /// The members that the group was made with.
    pub fn first_replicas<'a>(&'a self, placement: &'a Placement) -> &'a [ReplicaId] {
        self.first_replicas.get(&placement.group).unwrap_or(&placement.replicas)
    }

    pub(super) fn is_placed_by_hand(&self, group: u64) -> bool {
        self.placed_by_hand.contains(&group)
    }

    /// Whether the group's replication factor follows the size of the cluster.
    pub(super) fn follows_cluster(&self, subject: Subject, group: u64) -> bool {
        let is_chosen = matches!(subject, Subject::Partition(topic, _) if self.chosen_factors.contains(&topic));
        !is_chosen && !self.is_placed_by_hand(group)
    }

    /// The shards, then each topic's partitions.
    pub(super) fn placements(&self) -> impl Iterator<Item = (Subject, &Placement)> {
        let shards = self.coordinator_shards.iter().enumerate().map(|(index, shard)| (Subject::Shard(index), shard));
        shards.chain(self.topics().flat_map(|topic| {
            topic.partitions.iter().enumerate().map(|(index, placed)| (Subject::Partition(topic.id, index), placed))
        }))
    }

    /// Also rises when partitions are added.
    pub fn topic_changes(&self) -> u64 {
        self.topic_changes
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
