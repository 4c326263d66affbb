//! What the controller stores. Encoded by position, so new variants and fields go last.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Configured, NodeInfo, UserChange};
use crate::{NodeId, ProducerId, access::AccessChange, settings::Given};

/// A node together with its data directory, since one that lost its disk has forgotten its votes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ReplicaId(pub u64);

impl ReplicaId {
    pub fn new(node: NodeId, directory_id: Uuid) -> Self {
        // Raft takes 0 for nobody.
        let directory = (directory_id.as_u128() as u32).max(1);
        Self(u64::from(node.cast_unsigned()) << 32 | u64::from(directory))
    }

    /// A member that joins a group after the group was made.
    pub(super) fn fresh(node: NodeId, generation: u64) -> Self {
        Self(u64::from(node.cast_unsigned()) << 32 | u64::from(generation as u32))
    }

    pub fn node(self) -> NodeId {
        (self.0 >> 32) as NodeId
    }
}

/// A Raft group and its members.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Placement {
    pub group: u64,
    /// Where the group should be. The first is the preferred leader.
    pub replicas: Vec<ReplicaId>,
}

impl Placement {
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.replicas.iter().map(|replica| replica.node())
    }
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

/// A group whose Raft membership may still differ from its placement.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Move {
    /// New with each change of target, so that a late report cannot settle another one.
    pub generation: u64,
    /// The last settled replicas, to which cancelling returns.
    pub from: Vec<ReplicaId>,
    /// Not in the target, but maybe still in the Raft group. Their nodes go on hosting them.
    pub leaving: Vec<ReplicaId>,
    pub cause: MoveCause,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum MoveCause {
    /// The cluster grew or shrank.
    Planned,
    Asked,
    /// A node came back without its data.
    Rebuild,
}

/// What a group is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Subject {
    Controller,
    Shard(usize),
    Partition(Uuid, usize),
}

/// A group's new target.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Retarget {
    pub subject: Subject,
    pub replicas: Vec<ReplicaId>,
    /// None if only the order changed.
    pub moving: Option<Move>,
}

/// What the maker of a topic fixed, and the balancer must keep.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Chosen {
    Factor,
    Nodes,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum ControllerFact {
    Founded {
        nodes: Vec<ReplicaId>,
        coordinator_shards: Vec<Placement>,
    },
    /// A topic whose replication factor follows the size of the cluster.
    TopicCreated(Arc<Topic>),
    TopicDeleted(Uuid),
    ProducerIdsReserved {
        end: ProducerId,
    },
    TopicPlaced(Arc<Topic>, Chosen),
    PartitionsAdded {
        topic: Uuid,
        partitions: Vec<Placement>,
        by_hand: bool,
    },
    /// Under a new directory, this also retires the old one and gives the node fresh members everywhere.
    NodeRegistered(NodeInfo),
    DrainStarted(NodeId),
    NodeRemoved(NodeId),
    Retargeted {
        groups: Vec<Retarget>,
        by_hand: bool,
    },
    Settled(Vec<u64>),
    Balanced,
    /// All the settings that the topic has of its own from now on.
    SettingsChanged(Uuid, Given),
    AccessChanged(AccessChange),
    UserChanged(UserChange),
    /// All the settings that it has of its own from now on.
    Configured(Configured, Given),
}
