//! What the controller is asked, and what it answers. Both travel between nodes.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use uuid::Uuid;
use wire::ErrorCode;

use super::{Configured, NewTopic, NodeInfo, ReplicaId, SettingChanges, Topic, UserChange};
use crate::{NodeId, ProducerId, Refusal, access::AccessChange, settings::Settings};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum TopicRef {
    Name(String),
    Id(Uuid),
}

impl TopicRef {
    pub fn unknown(&self) -> Refusal {
        match self {
            Self::Name(_) => Refusal::new(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION, "no topic has this name"),
            Self::Id(_) => Refusal::new(ErrorCode::UNKNOWN_TOPIC_ID, "no topic has this id"),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Request {
    CreateTopic {
        topic: NewTopic,
        validate_only: bool,
    },
    DeleteTopic(TopicRef),
    NewProducerId,
    CreatePartitions {
        topic: String,
        count: i32,
        assignments: Option<Vec<Vec<NodeId>>>,
        validate_only: bool,
    },
    /// Without nodes, it cancels the move that is under way.
    Reassign {
        topic: String,
        partition: i32,
        nodes: Option<Vec<NodeId>>,
    },
    Register(NodeInfo),
    RemoveNode(NodeId),
    /// Groups that have reached their targets, each with the generation of its move.
    Settled(Vec<(u64, u64)>),
    /// Answered by the node, since the rules know nothing of Raft.
    DescribeQuorum,
    /// Like `Register`, but only if no other directory of the node has enrolled since it asked. A request may
    /// outlive its process, and must neither retire the directory of the next nor undo its removal.
    Enrol {
        node: NodeInfo,
        earlier_directories: usize,
    },
    AlterSettings {
        topic: String,
        changes: SettingChanges,
        validate_only: bool,
    },
    ChangeAccess {
        change: AccessChange,
        validate_only: bool,
    },
    /// Of the leader's catalog, by which a node can tell whether its own is behind.
    Generation,
    AlterUser(UserChange),
    Configure {
        whom: Configured,
        changes: SettingChanges,
        validate_only: bool,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    Topic(Arc<Topic>),
    ProducerId(ProducerId),
    Quorum(Quorum),
    Done,
    Generation(u64),
}

/// The controller's group as its leader sees it. Each member comes with the last index that it holds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quorum {
    pub leader: NodeId,
    pub term: u64,
    pub committed: u64,
    pub voters: Vec<(ReplicaId, u64)>,
    pub learners: Vec<(ReplicaId, u64)>,
}

/// What a decision rests on besides the catalog.
pub struct Circumstances<'a> {
    pub settings: &'a Settings,
    /// The directories that are heard from now, the leader's too.
    pub up: &'a [ReplicaId],
    /// The nodes that must be there before the cluster is founded.
    pub founders: &'a [NodeId],
    pub new_topic_id: Uuid,
}
