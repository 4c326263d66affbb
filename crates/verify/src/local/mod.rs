//! A cluster of `semel serve` processes on this machine, to be killed, paused and partitioned.
//!
//! Never needs root rights, and never leaves a process or its data behind, however this process ends.

mod error;
mod node;
mod scratch;
mod tether;

use std::{
    fs,
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use relay::Network;
use rustix::process::Signal;

pub use error::{Error, Exit};
use node::Node;
use scratch::Scratch;
use tether::Launcher;
pub use tether::become_tethered;

const START_PATIENCE: Duration = Duration::from_secs(60);
const STEP: Duration = Duration::from_millis(20);

/// From 1.
pub type NodeId = i32;

#[derive(Debug, Clone)]
pub struct Options {
    /// The `semel` binary.
    pub program: PathBuf,
    pub nodes: usize,
    /// `NAME=VALUE`, for every node.
    pub settings: Vec<String>,
    /// A directory for `node-N.log`, which otherwise go with the data.
    pub keep_logs: Option<PathBuf>,
}

/// Dropping it kills the nodes and then removes their data, in the order of these fields.
pub struct Cluster {
    nodes: Vec<Node>,
    network: Network,
    launcher: Launcher,
    scratch: Scratch,
}

impl Cluster {
    /// Returns once every node serves.
    pub fn start(Options { program, nodes: count, settings, keep_logs }: Options) -> Result<Self, Error> {
        assert!(count > 0, "a cluster has a node");
        let scratch = Scratch::create()?;
        let logs = keep_logs.unwrap_or_else(|| scratch.path().into());
        fs::create_dir_all(&logs).map_err(Error::of(format!("keep logs in {}", logs.display())))?;
        let mut nodes =
            (1..).take(count).map(|id| Node::new(id, scratch.path(), &logs)).collect::<Result<Vec<_>, _>>()?;
        let mut network = Network::default();
        for node in &nodes {
            network.add(node.id, &node.peer_port).map_err(Error::of("open a port"))?;
        }
        for node in &mut nodes {
            if count > 1 {
                node.add_flag("--peer-listen", node.peer_port.address.clone());
                node.add_flag("--peers", network.peers());
            }
            settings.iter().for_each(|setting| node.add_flag("--set", setting));
        }
        let cluster = Self { nodes, network, launcher: Launcher::new(program), scratch };
        cluster.recover().map(|()| cluster)
    }

    pub fn nodes(&self) -> Vec<NodeId> {
        self.nodes.iter().map(|node| node.id).collect()
    }

    /// Each node's address for clients, which stays the same through restarts.
    pub fn bootstrap(&self) -> Vec<String> {
        self.nodes.iter().map(|node| node.client_port.address.clone()).collect()
    }

    /// With SIGKILL. Returns once it is gone.
    pub fn kill(&self, node: NodeId) -> Result<(), Error> {
        self.node(node).kill()
    }

    /// Starts a node that was killed, and does not wait for it.
    pub fn restart(&self, node: NodeId) -> Result<(), Error> {
        self.node(node).start(&self.launcher, &self.scratch)
    }

    pub fn pause(&self, node: NodeId) -> Result<(), Error> {
        self.node(node).signal(Signal::STOP)
    }

    pub fn resume(&self, node: NodeId) -> Result<(), Error> {
        self.node(node).signal(Signal::CONT)
    }

    /// Holds back what one node sends to another. The other direction stays open.
    pub fn block(&self, from: NodeId, to: NodeId) {
        self.network.block(from, to);
    }

    /// Cuts `side` off from the other nodes, in both directions. Clients still reach them all.
    pub fn partition(&self, side: &[NodeId]) {
        self.network.partition(side);
    }

    /// Ends every block and partition.
    pub fn heal(&self) {
        self.network.heal();
    }

    /// Ends every fault, and waits until each node serves and knows the others.
    pub fn recover(&self) -> Result<(), Error> {
        self.heal();
        for node in self.nodes() {
            self.resume(node)?;
            self.restart(node)?;
        }
        let started = Instant::now();
        for node in &self.nodes {
            while node.brokers_known() != Some(self.nodes.len()) {
                self.check()?;
                if started.elapsed() > START_PATIENCE {
                    return Err(Error::NotServing { node: node.id, patience: START_PATIENCE, log: node.last_lines() });
                }
                thread::sleep(STEP);
            }
        }
        Ok(())
    }

    /// Fails if a node has ended by itself.
    pub fn check(&self) -> Result<(), Error> {
        self.nodes.iter().try_for_each(Node::check)
    }

    fn node(&self, id: NodeId) -> &Node {
        self.nodes.iter().find(|node| node.id == id).expect("the node is one of this cluster's")
    }
}
