//! What a group can reach while it handles something.

use std::sync::Arc;

use bytes::Bytes;
use rules::{NodeId, controller::ReplicaId, settings::Settings};
use serde::Serialize;
use store::{GroupId, Payload};
use wire::batch::BatchHeader;

use crate::{
    Answer, Cluster, Effects, Fault, Packet, Reply, View,
    budget::Budget,
    cluster::{Peers, Status},
    merges::Merges,
    note::Addressed,
    packet::{Contents, Letter, Message},
    replica::Replica,
    waiting::{Copied, Outgoing},
    warnings::Warnings,
};

/// Applied entries that a worker keeps for followers which are a little behind.
const KEPT_BYTES: usize = 32 << 20;
/// What a worker has on its way from the disk to followers which are far behind.
const FEEDING_BYTES: usize = 16 << 20;

/// Shared by all groups of a worker.
pub struct Surroundings {
    pub cluster: Arc<Cluster>,
    pub settings: Arc<Settings>,
    pub view: Arc<View>,
    pub peers: Arc<Peers>,
    pub now_ms: i64,
    /// From any start. It never jumps.
    pub steady_ms: i64,
    /// Unlike the wall clock, these neither jump nor pass while the process is paused.
    pub ticks: u64,
    pub random: fastrand::Rng,
    pub kept: Budget,
    pub feeding: Budget,
    pub merges: Merges,
    pub warnings: Warnings,
    /// Delivered once every entry proposed so far has its position in the journal's queue.
    pub outbox: Vec<Addressed>,
    pub statuses: Vec<(GroupId, Status)>,
    pub last_status: u64,
    /// Moves that are over, by their group and their generation.
    pub settled: Vec<(u64, u64)>,
    pub effects: Effects,
    pub fault: Option<Fault>,
}

impl Surroundings {
    pub fn new(cluster: Arc<Cluster>, settings: Arc<Settings>, now_ms: i64, random: fastrand::Rng) -> Self {
        Self {
            peers: cluster.peers(),
            cluster,
            settings,
            view: Arc::default(),
            now_ms,
            steady_ms: 0,
            ticks: 0,
            random,
            kept: Budget::new(KEPT_BYTES),
            feeding: Budget::new(FEEDING_BYTES),
            merges: Merges::default(),
            warnings: Warnings::default(),
            outbox: Vec::new(),
            statuses: Vec::new(),
            last_status: 0,
            settled: Vec::new(),
            effects: Effects::default(),
            fault: None,
        }
    }

    pub fn id(&self) -> NodeId {
        self.cluster.me.node()
    }

    /// For members on other nodes.
    pub fn is_up(&self, member: ReplicaId) -> bool {
        self.peers.up.contains_key(&member.node())
    }

    pub fn send_packet(&mut self, to: NodeId, contents: Contents) {
        if self.peers.up.contains_key(&to) {
            self.effects.packets.push((to, Packet(contents)));
        }
    }

    pub fn send_letter(&mut self, group: GroupId, from: ReplicaId, to: ReplicaId, term: u64, message: Message) {
        self.send_packet(to.node(), Contents::Letter(Letter { group, from, to, term, message }));
    }
}

/// Made anew for each event.
pub struct Context<'a> {
    pub replica: &'a mut Replica,
    pub node: &'a mut Surroundings,
    /// The commit of a new entry proves that this member still led after the request came.
    has_proposed: bool,
}

impl<'a> Context<'a> {
    pub fn new(replica: &'a mut Replica, node: &'a mut Surroundings) -> Self {
        Self { replica, node, has_proposed: false }
    }

    pub fn leader_epoch(&self) -> i32 {
        self.replica.consensus.term() as i32
    }

    pub fn last_index(&self) -> u64 {
        self.replica.consensus.last_index()
    }

    pub fn has_other_voters(&self) -> bool {
        self.replica.consensus.has_other_voters()
    }

    /// Where an answer to this group is to go.
    pub fn address(&self) -> (NodeId, GroupId) {
        (self.node.id(), self.replica.id)
    }

    pub fn propose(&mut self, fact: &impl Serialize, batch: Option<(&BatchHeader, Bytes)>) {
        let fact = postcard::to_stdvec(fact).expect("a fact encodes");
        self.replica.consensus.propose(Payload::new(&fact, batch));
        self.has_proposed = true;
    }

    fn when_sure(&mut self, outgoing: Outgoing) {
        let needs_round = !self.has_proposed && self.has_other_voters();
        self.replica.waiting.add(self.last_index(), needs_round, outgoing);
    }

    /// Replies once all that is proposed has committed, since even a refusal may rest on it.
    pub fn reply<T: Send + 'static>(&mut self, reply: Reply<T>, outcome: T) {
        self.answer(Box::new(|| reply(outcome)));
    }

    pub fn answer(&mut self, answer: Answer) {
        self.when_sure(Outgoing::Answer(answer));
    }

    /// For an answer that rests on nothing in the log.
    pub fn reply_at_once<T: Send + 'static>(&mut self, reply: Reply<T>, outcome: T) {
        self.node.effects.answers.push(Box::new(|| reply(outcome)));
    }

    /// For an answer that rests on the entry at `index` alone.
    pub fn answer_after(&mut self, index: u64, answer: Answer) {
        self.replica.waiting.add(index, false, Outgoing::Answer(answer));
    }

    /// `answer` is told whether that many replicas hold all that is proposed.
    pub fn answer_when_copied(&mut self, replicas: usize, answer: Box<dyn FnOnce(bool) + Send>) {
        self.when_sure(Outgoing::Copied(Copied { index: self.last_index(), replicas, answer }));
    }

    pub fn send_after_commit(&mut self, note: Addressed) {
        self.when_sure(Outgoing::Note(note));
    }

    /// Whatever the note leads to is durable only if all that is proposed here is.
    ///
    /// On a lone node the journal's order ensures that without a wait, and cause and effect share one sync.
    pub fn send_in_order(&mut self, mut note: Addressed) {
        if self.node.view.catalog.nodes().len() > 1 || !self.replica.consensus.is_alone() {
            return self.send_after_commit(note);
        }
        note.relayed.rests_on_journal = true;
        self.node.outbox.push(note);
    }
}
