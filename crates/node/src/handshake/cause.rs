use rules::NodeId;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::PeerList;

/// Why a node is refused, told to that node.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Cause {
    #[error(
        "it speaks version {theirs} of the peer protocol, and this node version {own}. \
         Run the same release of Semel on both"
    )]
    Version { own: u16, theirs: u16 },
    #[error(
        "wrong cluster id: this data directory belongs to the cluster {own}, and that node to {theirs}. \
         Check --data-dir, --peers and --join, or start with an empty directory to join that cluster"
    )]
    WrongCluster { own: Uuid, theirs: Uuid },
    #[error(
        "duplicate node id: node id {node} is already in use by a running node at {at}. \
         Choose another --node-id, or stop that node first"
    )]
    Doubled { node: NodeId, at: String },
    #[error(
        "this data directory is retired, since node {node} has enrolled with another one. \
         Start with that one, or with an empty directory to rebuild the node"
    )]
    Replaced { node: NodeId },
    #[error(
        "this data directory is retired, since node {node} was removed from the cluster. \
         To add it again, start it with an empty directory and --join"
    )]
    Removed { node: NodeId },
    #[error(
        "the peer lists differ: this node has {}, and that node {}. Give every founding node the same --peers",
        listing(.own), listing(.theirs)
    )]
    OtherFounders { own: PeerList, theirs: PeerList },
    #[error(
        "the peer lists differ: this node has {}, and the running cluster {}. \
         Give that list as --peers, or use --join to add a node",
        listing(.own), listing(.theirs)
    )]
    OtherNodes { own: PeerList, theirs: PeerList },
    #[error("--peers has node {wanted} at that address, but node {found} answers there. Correct --peers or --node-id")]
    WrongNode { wanted: NodeId, found: NodeId },
    #[error("--join names this node itself. Give the peer address of a node that is in the cluster")]
    Itself,
    /// The controller's own words.
    #[error("{0}")]
    NotRegistered(String),
}

impl Cause {
    pub fn retirement(node: NodeId, is_replaced: bool) -> Self {
        if is_replaced { Self::Replaced { node } } else { Self::Removed { node } }
    }
}

fn listing(peers: &PeerList) -> String {
    peers.iter().map(|(node, address)| format!("{node}@{address}")).collect::<Vec<_>>().join(",")
}
