//! Which nodes are up. One heartbeat between two nodes stands in for those of all their idle groups.

use std::{collections::BTreeMap, sync::Arc};

use rules::{NodeId, controller::ReplicaId};
use serde::{Deserialize, Serialize};

const SILENCE_TICKS: u64 = 10;
/// About as long as a dead Kafka broker's session lasts.
const ABSENCE_TICKS: u64 = 100;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Heartbeat {
    pub directory: ReplicaId,
    pub boot: u64,
    /// The receiver's boot, if the sender hears it.
    pub hears: Option<u64>,
    pub takes_leadership: bool,
}

/// A peer that hears this node, and that this node hears.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Presence {
    pub directory: ReplicaId,
    pub boot: u64,
    /// Differs whenever packets may have been lost.
    pub session: u64,
    pub takes_leadership: bool,
    /// It has been up for long enough to get its leaderships back.
    pub is_steady: bool,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Peers {
    pub up: BTreeMap<NodeId, Presence>,
    /// Of this node.
    pub shuns_leadership: bool,
}

impl Peers {
    /// One that is up and does not is stopping, or has a full disk.
    pub fn takes_leadership(&self, node: NodeId) -> bool {
        self.up.get(&node).is_some_and(|peer| peer.takes_leadership)
    }
}

struct Heard {
    heartbeat: Heartbeat,
    at_tick: u64,
}

pub(super) struct Liveness {
    directory: ReplicaId,
    boot: u64,
    steady_after_ticks: u64,
    ticks: u64,
    heard: BTreeMap<NodeId, Heard>,
    last_boots: BTreeMap<NodeId, u64>,
    /// The tick at which each node last ceased to be up.
    went_down: BTreeMap<NodeId, u64>,
    /// The number of each session, and the tick at which it began.
    sessions: BTreeMap<NodeId, (u64, u64)>,
    last_session: u64,
    pub shuns_leadership: bool,
    pub peers: Arc<Peers>,
}

impl Liveness {
    pub fn new(directory: ReplicaId, boot: u64, steady_after_ticks: u64) -> Self {
        Self {
            directory,
            boot,
            steady_after_ticks,
            ticks: 0,
            heard: BTreeMap::new(),
            last_boots: BTreeMap::new(),
            went_down: BTreeMap::new(),
            sessions: BTreeMap::new(),
            last_session: 0,
            shuns_leadership: false,
            peers: Arc::default(),
        }
    }

    pub fn heartbeat_for(&self, node: NodeId) -> Heartbeat {
        let hears = self.heard(node).map(|heartbeat| heartbeat.boot);
        Heartbeat { directory: self.directory, boot: self.boot, hears, takes_leadership: !self.shuns_leadership }
    }

    pub fn heard(&self, node: NodeId) -> Option<&Heartbeat> {
        self.heard.get(&node).map(|heard| &heard.heartbeat)
    }

    /// A node that was never up is absent since this one started.
    pub fn is_long_gone(&self, node: NodeId) -> bool {
        !self.peers.up.contains_key(&node) && self.ticks - self.went_down.get(&node).unwrap_or(&0) > ABSENCE_TICKS
    }

    pub fn tick(&mut self) {
        self.ticks += 1;
        self.heard.retain(|_, heard| self.ticks - heard.at_tick <= SILENCE_TICKS);
    }

    /// Returns whether the node has restarted.
    pub fn hear(&mut self, node: NodeId, heartbeat: Heartbeat) -> bool {
        self.heard.insert(node, Heard { heartbeat, at_tick: self.ticks });
        let has_restarted = self.last_boots.insert(node, heartbeat.boot).is_some_and(|boot| boot != heartbeat.boot);
        if has_restarted {
            self.end_session(node);
        }
        has_restarted
    }

    pub fn lose(&mut self, node: NodeId) {
        self.heard.remove(&node);
    }

    pub fn end_session(&mut self, node: NodeId) {
        self.sessions.remove(&node);
    }

    /// Returns whether `peers` has changed.
    pub fn review(&mut self) -> bool {
        let mutual = self.heard.iter().filter(|(_, heard)| heard.heartbeat.hears == Some(self.boot));
        let mut up = BTreeMap::new();
        for (&node, &Heard { heartbeat: Heartbeat { directory, boot, takes_leadership, .. }, .. }) in mutual {
            let (session, since_tick) = *self.sessions.entry(node).or_insert_with(|| {
                self.last_session += 1;
                (self.last_session, self.ticks)
            });
            let is_steady = self.ticks - since_tick >= self.steady_after_ticks;
            up.insert(node, Presence { directory, boot, session, takes_leadership, is_steady });
        }
        self.sessions.retain(|node, _| up.contains_key(node));
        let peers = Peers { up, shuns_leadership: self.shuns_leadership };
        if peers == *self.peers {
            return false;
        }
        for node in peers.up.keys().filter(|node| !self.peers.up.contains_key(node)) {
            tracing::info!("node {node} is up");
        }
        for node in self.peers.up.keys().filter(|node| !peers.up.contains_key(node)) {
            tracing::warn!("node {node} is down, or cut off from this one");
            self.went_down.insert(*node, self.ticks);
        }
        self.peers = Arc::new(peers);
        true
    }
}
