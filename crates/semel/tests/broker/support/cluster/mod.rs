//! Several `semel` processes that form a cluster.

mod node;
mod requests;
mod router;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};

pub use node::Node;
use relay::Network;
pub use relay::Port;
pub use router::{Router, Target};
use wire::messages::create_topics::CreatableTopic;
use wire::messages::metadata::MetadataResponsePartition;

use super::{Client, Launcher, Partition, eventually, new_topic, unique_name};

/// Indexed by node id.
#[derive(Default)]
pub struct Cluster {
    pub nodes: BTreeMap<i32, Node>,
    network: Network,
}

impl Cluster {
    /// Nodes 1 to 3, once they all serve.
    pub fn start() -> Self {
        Self::start_with(3, |_, launcher| launcher)
    }

    /// `adjust` is given each node's id.
    pub fn start_with(count: i32, adjust: impl Fn(i32, Launcher) -> Launcher) -> Self {
        let mut cluster = Self::default();
        for id in 1..=count {
            let node = Node::launched_by(id, |launcher| adjust(id, launcher));
            cluster.network.add(id, &node.peer_port).unwrap();
            cluster.nodes.insert(id, node);
        }
        let peers = cluster.peers();
        for node in cluster.nodes.values_mut() {
            node.spawn_with(&["--peers", &peers]);
        }
        for node in cluster.nodes.values_mut() {
            node.process().await_address();
        }
        cluster
    }

    /// The founders' `--peers`.
    pub fn peers(&self) -> String {
        self.network.peers()
    }

    /// Adds a node with `--join`, and returns once it serves. No relay stands before it.
    pub fn join(&mut self, id: i32, through: i32) {
        let mut node = Node::new(id);
        node.spawn_with(&["--join", &self[through].peer_port.address]).await_address();
        self.nodes.insert(id, node);
    }

    /// From the other nodes. Clients still reach it.
    pub fn cut_off(&self, id: i32) {
        self.network.partition(&[id]);
    }

    pub fn heal(&self) {
        self.network.heal();
    }

    /// Silences the open peer connections for good, as a firewall does that has lost its state. New ones pass.
    pub fn forget_connections(&self) {
        self.network.forget_connections();
    }

    pub fn others(&self, id: i32) -> Vec<i32> {
        self.nodes.keys().copied().filter(|other| *other != id).collect()
    }

    pub fn router(&self) -> Router {
        Router::new(self.nodes.values().map(|node| (node.id, node.client_port.address.clone())).collect())
    }

    /// All the partitions of a new topic, once their replicas are in sync. Every node must be up.
    pub fn partitions<const COUNT: usize>(&self, replicas: i16, settings: &[&str]) -> [Partition; COUNT] {
        let topic = new_topic(&unique_name(), COUNT as i32, settings);
        let client = self.nodes.values().next_back().unwrap().client();
        let first = client.create(CreatableTopic { replication_factor: replicas, ..topic });
        let partitions = std::array::from_fn(|index| first.sibling(index as i32));
        self.await_settled(&partitions);
        partitions
    }

    /// Waits until every node says that all replicas are in sync, and that the preferred one leads.
    #[track_caller]
    pub fn await_settled(&self, partitions: &[Partition]) {
        for node in self.nodes.values() {
            let client = node.client();
            for partition in partitions {
                client.await_partition(partition, "its replicas are in sync, under the preferred one", |known| {
                    known.isr_nodes.len() == known.replica_nodes.len() && known.leader_id == known.replica_nodes[0]
                });
            }
        }
    }

    /// Waits until the leader reports exactly these nodes in sync.
    #[track_caller]
    pub fn await_in_sync(&self, partition: &Partition, nodes: &[i32]) {
        let (mut router, wanted) = (self.router(), BTreeSet::from_iter(nodes));
        eventually(&format!("{nodes:?} are in sync in {partition:?}"), || {
            let leader = self[router.leader_of(partition)].client();
            BTreeSet::from_iter(&leader.describe_partition(partition).unwrap().isr_nodes) == wanted
        });
    }

    /// A node that has just confirmed that it leads.
    pub fn leader_of(&self, partition: &Partition) -> i32 {
        self.router().leader_of(partition)
    }
}

impl Client {
    /// As this node knows it.
    pub fn describe_partition(&self, partition: &Partition) -> Option<MetadataResponsePartition> {
        let partitions = self.describe_topic(&partition.topic).ok()?.partitions;
        partitions.into_iter().find(|found| found.partition_index == partition.index)
    }

    #[track_caller]
    pub fn await_partition(
        &self,
        partition: &Partition,
        what: &str,
        holds: impl Fn(&MetadataResponsePartition) -> bool,
    ) {
        eventually(&format!("{} says of {partition:?} that {what}", self.address), || {
            self.describe_partition(partition).is_some_and(|known| holds(&known))
        });
    }
}

impl Index<i32> for Cluster {
    type Output = Node;

    fn index(&self, id: i32) -> &Node {
        &self.nodes[&id]
    }
}

impl IndexMut<i32> for Cluster {
    fn index_mut(&mut self, id: i32) -> &mut Node {
        self.nodes.get_mut(&id).unwrap()
    }
}
