//! How two nodes meet: who is welcome, who founds a cluster, and who must stop.
//!
//! A node that has not opened its store runs an [`Admission`]. One that has, a [`Doorkeeper`].
//! A refusal stops the newcomer, and never the node that gave it.

mod admission;
mod cause;
mod doorkeeper;
mod seed;
#[cfg(test)]
mod tests;

pub use admission::{Admission, Decision, ROUND_MS};
pub use cause::Cause;
pub use doorkeeper::{Doorkeeper, Verdict};
use rules::{NodeId, controller::NodeInfo};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// Of hellos, answers and packets alike. Nodes that differ in it never talk.
pub const PROTOCOL_VERSION: u16 = 2;

/// Peer addresses by node id, as `--peers` gives them.
pub type PeerList = std::collections::BTreeMap<NodeId, String>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hello {
    pub version: u16,
    /// An empty or damaged node names the directory that it would set up.
    pub node: NodeInfo,
    pub directory: Directory,
    /// What its directory names, or else the cluster that it is enrolling in.
    pub cluster_id: Option<Uuid>,
    pub boot: u64,
    pub uptime_ms: i64,
    /// With the node itself, which is all of it without `--peers`. Empty under `--join`.
    pub peers: PeerList,
    pub purpose: Purpose,
    /// Whom it means to reach, if it knows.
    pub to: Option<NodeId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Directory {
    Empty,
    Intact,
    Damaged,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    /// Asks whether it would be welcome. Changes nothing.
    Probe,
    Enrol,
    /// From a running node. Packets follow a welcome.
    Link,
    /// From a running node's console. Questions follow a welcome.
    Console,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    Welcome {
        cluster_id: Uuid,
        by: rules::controller::ReplicaId,
    },
    /// The catalog holds the newcomer's directory.
    Enrolled {
        cluster_id: Uuid,
    },
    /// From a running node that cannot tell yet, or whose cluster has no majority to enrol with.
    Later,
    /// From a node that is being admitted itself.
    Starting(Box<Hello>),
    Refused(Cause),
}

impl Hello {
    /// What a node says of itself. Whoever sends it fills in the purpose, the uptime and the receiver.
    pub fn new(node: NodeInfo, directory: Directory, cluster_id: Option<Uuid>, boot: u64, peers: PeerList) -> Self {
        let version = PROTOCOL_VERSION;
        Self { version, node, directory, cluster_id, boot, uptime_ms: 0, peers, purpose: Purpose::Probe, to: None }
    }

    pub fn node_id(&self) -> NodeId {
        self.node.id.node()
    }

    /// What this node holds against `other` without looking at a catalog.
    fn objection_to(&self, other: &Self) -> Option<Cause> {
        let (found, by) = (self.node_id(), self.node.peer_address.clone());
        if other.version != self.version {
            return Some(Cause::Version { own: other.version, theirs: self.version });
        }
        if let (Some(own), Some(theirs)) = (other.cluster_id, self.cluster_id)
            && own != theirs
        {
            return Some(Cause::WrongCluster { own, theirs });
        }
        if other.node_id() == found && other.boot != self.boot {
            return Some(Cause::Doubled { node: found, at: by });
        }
        match other.to {
            Some(wanted) if wanted != found => Some(Cause::WrongNode { wanted, found }),
            None if other.boot == self.boot => Some(Cause::Itself),
            _ => None,
        }
    }
}
