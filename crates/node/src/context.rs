//! What a group can reach while it handles something.

use std::sync::Arc;

use bytes::Bytes;
use rules::{controller::ReplicaId, settings::Settings};
use serde::Serialize;
use store::{GroupId, Payload};
use wire::batch::BatchHeader;

use crate::{
    Answer, Command, Effects, Fault, Reply, View,
    replica::{Outgoing, Replica},
};

/// Shared by all groups of a worker.
pub struct Surroundings {
    pub me: ReplicaId,
    pub settings: Arc<Settings>,
    pub view: Arc<View>,
    pub now_ms: i64,
    pub random: fastrand::Rng,
    /// Delivered once every entry proposed so far has its position in the journal's queue.
    pub outbox: Vec<(GroupId, Command)>,
    pub effects: Effects,
    pub fault: Option<Fault>,
}

pub struct Context<'a> {
    pub replica: &'a mut Replica,
    pub node: &'a mut Surroundings,
}

impl Context<'_> {
    pub fn leader_epoch(&self) -> i32 {
        self.replica.consensus.term() as i32
    }

    pub fn last_index(&self) -> u64 {
        self.replica.consensus.last_index()
    }

    pub fn propose(&mut self, fact: &impl Serialize, batch: Option<(&BatchHeader, Bytes)>) {
        let fact = postcard::to_stdvec(fact).expect("a fact encodes");
        self.replica.consensus.propose(Payload::new(&fact, batch));
    }

    /// Replies once all that is proposed has committed, since even a refusal may rest on it.
    pub fn reply<T: Send + 'static>(&mut self, reply: Reply<T>, outcome: T) {
        self.answer_after(self.last_index(), Box::new(|| reply(outcome)));
    }

    pub fn answer_after(&mut self, index: u64, answer: Answer) {
        self.replica.send_after(index, Outgoing::Answer(answer));
    }

    pub fn send_after_commit(&mut self, to: GroupId, command: Command) {
        self.replica.send_after(self.last_index(), Outgoing::Message(to, command));
    }

    /// Whatever the command leads to is durable only if all that is proposed here is.
    ///
    /// With every group on this node alone, the journal's order ensures that without a wait, and
    /// cause and effect share one sync.
    pub fn send_in_order(&mut self, to: GroupId, command: Command) {
        self.node.outbox.push((to, command));
    }
}
