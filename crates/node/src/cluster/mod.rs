//! What a node's shell and all its workers share about the cluster: who is up, and who leads what.

mod leaders;
mod liveness;

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use leaders::Leaders;
pub use leaders::Leadership;
pub(crate) use leaders::Status;
use liveness::Liveness;
pub(crate) use liveness::{Heartbeat, Peers};
use parking_lot::RwLock;
use rules::{
    NodeId,
    controller::{NodeInfo, ReplicaId},
    settings::Settings,
    transactions::ConnectionId,
};
use store::{GroupId, Identity};

use crate::{Command, Connection, Counters, Event, Packet, owner_of, packet::Contents};

pub const TICK_MS: i64 = 100;

/// Work for the shell: packets to its links, and then events to the workers of these numbers.
#[derive(Default)]
pub struct Dispatch {
    pub packets: Vec<(NodeId, Packet)>,
    pub events: Vec<(usize, Event)>,
}

pub struct Cluster {
    pub counters: Counters,
    pub(crate) me: ReplicaId,
    pub(crate) has_joined: bool,
    pub(crate) workers: usize,
    /// None for a node that takes no peers.
    pub(crate) info: Option<NodeInfo>,
    pub(crate) founders: Vec<NodeId>,
    liveness: RwLock<Liveness>,
    leaders: RwLock<Leaders>,
    next_connection: AtomicU64,
    doubts_settings: AtomicBool,
}

impl Cluster {
    /// For a node that takes no peers, and so needs no ticks.
    pub fn alone(identity: &Identity, workers: usize, settings: &Settings) -> Arc<Self> {
        Arc::new(Self::new(identity, workers, settings, 0))
    }

    /// `boot` must differ from every earlier start's.
    pub fn among_peers(
        identity: &Identity,
        workers: usize,
        settings: &Settings,
        me: NodeInfo,
        founders: Vec<NodeId>,
        boot: u64,
    ) -> Arc<Self> {
        Arc::new(Self { info: Some(me), founders, ..Self::new(identity, workers, settings, boot) })
    }

    fn new(identity: &Identity, workers: usize, settings: &Settings, boot: u64) -> Self {
        let me = ReplicaId::new(identity.node_id, identity.directory_id);
        let steady_after_ticks = settings.leader_rebalance_seconds.saturating_mul(1000 / TICK_MS) as u64;
        Self {
            counters: Counters::default(),
            me,
            has_joined: identity.has_joined,
            workers,
            info: None,
            founders: Vec::new(),
            liveness: Liveness::new(me, boot, steady_after_ticks).into(),
            leaders: RwLock::default(),
            next_connection: 1.into(),
            doubts_settings: false.into(),
        }
    }

    /// Call every [`TICK_MS`] of a monotonic clock, with all nodes that there is a link to. Missed ticks stay missed.
    pub fn tick(&self, peers: impl IntoIterator<Item = NodeId>) -> Dispatch {
        let mut out = Dispatch::default();
        self.change_liveness(&mut out, |liveness| {
            liveness.tick();
            peers.into_iter().collect()
        });
        out.events.extend((0..self.workers).map(|worker| (worker, Event::Tick)));
        out
    }

    /// On a full disk, `takes_records` is false.
    pub fn receive(&self, from: NodeId, Packet(contents): Packet, takes_records: bool, out: &mut Dispatch) {
        let (group, event) = match contents {
            Contents::Heartbeat(heartbeat) => {
                return self.change_liveness(out, |liveness| {
                    let is_new = liveness.heard(from).is_none_or(|known| known.boot != heartbeat.boot);
                    if liveness.hear(from, heartbeat) {
                        self.leaders.write().restarted(from);
                    }
                    Vec::from_iter(is_new.then_some(from))
                });
            }
            Contents::Statuses(statuses) => return self.note_statuses(statuses),
            Contents::Inquiry(_) => return,
            Contents::Letter(letter) if !takes_records && letter.message.has_records() => return,
            Contents::Letter(letter) => (letter.group, Event::Letter(letter)),
            Contents::Note(group, relayed) => (group, Event::Command(group, Command::Note(relayed))),
        };
        out.events.push((owner_of(group, self.workers), event));
    }

    /// The link to a peer was made, or made anew.
    pub fn connected(&self, to: NodeId) -> Dispatch {
        self.dispatch_after(|liveness| {
            liveness.end_session(to);
            vec![to]
        })
    }

    /// The link from a peer has closed, which tells of its death much sooner than silence.
    pub fn disconnected(&self, from: NodeId) -> Dispatch {
        self.dispatch_after(|liveness| {
            liveness.lose(from);
            vec![from]
        })
    }

    /// While it shuns, this node hands its leaderships over and is given none.
    pub fn shun_leadership(&self, shuns: bool) -> Dispatch {
        self.dispatch_after(|liveness| {
            let is_news = std::mem::replace(&mut liveness.shuns_leadership, shuns) != shuns;
            liveness.peers.up.keys().copied().filter(|_| is_news).collect()
        })
    }

    /// While it doubts, nothing expires and nothing is compacted: the settings may have changed while it was down.
    pub fn doubt_settings(&self, doubts: bool) {
        self.doubts_settings.store(doubts, Relaxed);
    }

    pub(crate) fn may_discard(&self) -> bool {
        !self.doubts_settings.load(Relaxed)
    }

    fn dispatch_after(&self, change: impl FnOnce(&mut Liveness) -> Vec<NodeId>) -> Dispatch {
        let mut out = Dispatch::default();
        self.change_liveness(&mut out, change);
        out
    }

    /// `change` returns the nodes that are to get a heartbeat.
    fn change_liveness(&self, out: &mut Dispatch, change: impl FnOnce(&mut Liveness) -> Vec<NodeId>) {
        let mut liveness = self.liveness.write();
        for node in change(&mut liveness) {
            out.packets.push((node, Packet(Contents::Heartbeat(liveness.heartbeat_for(node)))));
        }
        if liveness.review() {
            out.events.extend((0..self.workers).map(|worker| (worker, Event::PeersChanged)));
        }
    }

    /// How many groups are led here that another node could take over.
    pub fn shared_leaderships(&self) -> usize {
        let peers = self.peers();
        let is_willing = |node: &NodeId| peers.takes_leadership(*node);
        let leaders = self.leaders.read();
        leaders.all().filter(|led| led.leader == Some(self.me.node()) && led.in_sync.iter().any(is_willing)).count()
    }

    /// The directory and the boot that were heard under this id within the last second.
    pub fn heard(&self, node: NodeId) -> Option<(ReplicaId, u64)> {
        self.liveness.read().heard(node).map(|heartbeat| (heartbeat.directory, heartbeat.boot))
    }

    pub fn is_up(&self, node: NodeId) -> bool {
        node == self.me.node() || self.liveness.read().peers.up.contains_key(&node)
    }

    /// Whether it has been down for more than ten seconds.
    pub fn is_long_gone(&self, node: NodeId) -> bool {
        node != self.me.node() && self.liveness.read().is_long_gone(node)
    }

    /// None until this node has heard of a leader.
    pub fn leadership(&self, group: GroupId) -> Option<Leadership> {
        let mut known = self.leaders.read().get(group)?.clone();
        known.leader.take_if(|leader| !self.is_up(*leader));
        if known.leader.is_none() {
            known.in_sync.retain(|node| self.is_up(*node));
        }
        Some(known)
    }

    pub fn new_connection(&self) -> Arc<Connection> {
        Arc::new(Connection::new(self.next_connection.fetch_add(1, Relaxed)))
    }

    pub(crate) fn next_connection_id(&self) -> ConnectionId {
        self.next_connection.load(Relaxed)
    }

    pub(crate) fn peers(&self) -> Arc<Peers> {
        self.liveness.read().peers.clone()
    }

    pub(crate) fn leader_of(&self, group: GroupId) -> Option<NodeId> {
        self.leaders.read().get(group)?.leader
    }

    pub(crate) fn note_statuses(&self, statuses: impl IntoIterator<Item = (GroupId, Status)>) {
        let mut leaders = self.leaders.write();
        statuses.into_iter().for_each(|(group, status)| leaders.note(group, status));
    }

    pub(crate) fn forget_group(&self, group: GroupId) {
        self.leaders.write().remove(group);
    }

    pub(crate) fn keep_groups(&self, exists: impl Fn(GroupId) -> bool) {
        self.leaders.write().retain(exists);
    }
}
