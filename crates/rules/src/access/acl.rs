//! One ACL, and the resources that it can name.

use std::fmt;

use serde::{Deserialize, Serialize};
use wire::ErrorCode;

use super::{Host, MAX_TEXT_BYTES, Operation, Operations};
use crate::Refusal;

pub const CLUSTER_NAME: &str = "kafka-cluster";
/// Of a name in the log.
const SHOWN_BYTES: usize = 256;

/// Numbered as in Kafka's protocol, like the two below.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[repr(i8)]
pub enum ResourceType {
    Topic = 2,
    Group,
    Cluster,
    TransactionalId,
    /// This and the next are for delegation tokens. There are none, but a list of Kafka's ACLs can be loaded whole.
    DelegationToken,
    User,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[repr(i8)]
pub enum PatternType {
    /// One name, or all if it is `*`.
    Literal = 3,
    Prefixed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[repr(i8)]
pub enum Permission {
    Deny = 2,
    Allow,
}

impl ResourceType {
    pub fn from_code(code: i8) -> Option<Self> {
        use ResourceType::*;
        [Topic, Group, Cluster, TransactionalId, DelegationToken, User].into_iter().find(|known| *known as i8 == code)
    }
}

impl PatternType {
    pub fn from_code(code: i8) -> Option<Self> {
        [Self::Literal, Self::Prefixed].into_iter().find(|known| *known as i8 == code)
    }
}

impl Permission {
    pub fn from_code(code: i8) -> Option<Self> {
        [Self::Deny, Self::Allow].into_iter().find(|known| *known as i8 == code)
    }
}

/// What a request acts on. It need not exist.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Resource<'a> {
    Topic(&'a str),
    Group(&'a str),
    TransactionalId(&'a str),
    Cluster,
}

impl<'a> Resource<'a> {
    pub(super) fn type_and_name(self) -> (ResourceType, &'a str) {
        match self {
            Self::Topic(name) => (ResourceType::Topic, name),
            Self::Group(name) => (ResourceType::Group, name),
            Self::TransactionalId(name) => (ResourceType::TransactionalId, name),
            Self::Cluster => (ResourceType::Cluster, CLUSTER_NAME),
        }
    }

    /// Those that mean something for it.
    pub fn operations(self) -> Operations {
        use Operation::*;
        Operations::of(match self {
            Self::Topic(_) => &[Read, Write, Create, Delete, Alter, Describe, DescribeConfigs, AlterConfigs],
            Self::Group(_) => &[Read, Delete, Describe, DescribeConfigs, AlterConfigs],
            Self::TransactionalId(_) => &[Write, Describe, TwoPhaseCommit],
            Self::Cluster => &[Create, Alter, Describe, ClusterAction, DescribeConfigs, AlterConfigs, IdempotentWrite],
        })
    }

    /// Leaves the name out, since a caller that gave a topic's id must not learn it.
    pub fn refusal(self, operation: Operation) -> Refusal {
        let (code, what) = match self {
            Self::Topic(_) => (ErrorCode::TOPIC_AUTHORIZATION_FAILED, "this topic"),
            Self::Group(_) => (ErrorCode::GROUP_AUTHORIZATION_FAILED, "this group"),
            Self::TransactionalId(_) => (ErrorCode::TRANSACTIONAL_ID_AUTHORIZATION_FAILED, "this transactional id"),
            Self::Cluster => (ErrorCode::CLUSTER_AUTHORIZATION_FAILED, "the cluster"),
        };
        Refusal::new(code, format!("Authorization failed: the ACLs do not allow {operation:?} on {what}"))
    }
}

/// Safe for a log, whatever the name holds.
impl fmt::Display for Resource<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (resource_type, name) = self.type_and_name();
        write!(f, "{resource_type:?} {:?}", &name[..name.floor_char_boundary(SHOWN_BYTES)])
    }
}

/// Encoded by position.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Acl {
    pub resource_type: ResourceType,
    pub name: String,
    pub pattern_type: PatternType,
    /// `User:*` stands for everybody.
    pub principal: String,
    pub host: Host,
    pub operation: Operation,
    pub permission: Permission,
}

impl Acl {
    pub fn check(&self) -> Result<(), Refusal> {
        let message = if self.texts().iter().any(|text| text.len() > MAX_TEXT_BYTES) {
            format!("an ACL's resource name, principal and host may each have up to {MAX_TEXT_BYTES} bytes")
        } else if self.resource_type == ResourceType::Cluster && self.name != CLUSTER_NAME {
            format!("the cluster's name in an ACL is {CLUSTER_NAME}")
        } else if self.name.is_empty() {
            "the resource's name is empty. The name * stands for all".into()
        } else if !self.principal.contains(':') {
            "a principal is written with its type, as in User:alice".into()
        } else if self.host.matches_nobody() && self.host.as_str().contains('/') {
            "a network is written as in 10.0.0.0/8 or 2001:db8::/32".into()
        } else {
            return Ok(());
        };
        Err(Refusal::new(ErrorCode::INVALID_REQUEST, message))
    }

    pub fn text_bytes(&self) -> usize {
        self.texts().iter().map(|text| text.len()).sum()
    }

    fn texts(&self) -> [&str; 3] {
        [&self.name, &self.principal, self.host.as_str()]
    }
}
