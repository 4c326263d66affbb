//! Questions that any node can put to a group's leader. Each is sent once, and answered by a confirmed leader or not at all.

use std::collections::{BTreeMap, VecDeque};

use rules::{
    NodeId, Refusal,
    partition::ProducerSummary,
    transactions::{Abort, AbortRequest},
};
use serde::{Deserialize, Serialize};
use store::GroupId;

use crate::{
    Reply,
    context::Surroundings,
    note::{Addressed, Note},
    shard::HOLD_MS,
};

/// Longer than a coordinator holds an answer.
const PATIENCE_MS: i64 = HOLD_MS + 1200;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Question {
    /// For a partition.
    Producers,
    /// For the shard that gave out the producer id. It is answered once the markers have landed, like EndTxn.
    Abort(AbortRequest),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Finding {
    Producers(Vec<ProducerSummary>),
    Abort(Result<Abort, Refusal>),
}

impl Finding {
    pub(crate) fn bulk_bytes(&self) -> usize {
        if let Self::Producers(producers) = self { size_of_val(&producers[..]) } else { 0 }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Asker {
    node: NodeId,
    group: GroupId,
    ticket: u64,
}

impl Asker {
    /// It goes to the worker that owns the group's number, whether or not that node has a replica.
    pub fn told(self, finding: Finding) -> Addressed {
        Note::Found { ticket: self.ticket, finding: Box::new(finding) }.to((self.node, self.group))
    }
}

/// Those that one worker has asked.
#[derive(Default)]
pub(crate) struct Questions {
    open: BTreeMap<u64, Reply<Finding>>,
    deadlines: VecDeque<(i64, u64)>,
}

impl Questions {
    pub fn ask(&mut self, node: &mut Surroundings, group: GroupId, question: Question, reply: Reply<Finding>) {
        // Random, since an answer may come after a restart.
        let ticket = node.random.u64(..);
        self.open.insert(ticket, reply);
        self.deadlines.push_back((node.steady_ms + PATIENCE_MS, ticket));
        let asker = Asker { node: node.id(), group, ticket };
        node.outbox.push(Note::Question(question, asker).for_leader(group));
    }

    pub fn found(&mut self, node: &mut Surroundings, ticket: u64, finding: Finding) {
        if let Some(reply) = self.open.remove(&ticket) {
            node.effects.answers.push(Box::new(|| reply(finding)));
        }
    }

    /// By the wall clock, as it stands.
    pub fn next_deadline(&self, node: &Surroundings) -> Option<i64> {
        self.deadlines.front().map(|(due_ms, _)| node.now_ms + (due_ms - node.steady_ms))
    }

    /// Drops their replies.
    pub fn give_up_overdue(&mut self, node: &Surroundings) {
        while let Some((_, ticket)) = self.deadlines.pop_front_if(|(due_ms, _)| *due_ms <= node.steady_ms) {
            self.open.remove(&ticket);
        }
    }
}
