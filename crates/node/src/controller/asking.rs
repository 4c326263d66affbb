//! This node's requests to the controller's leader, wherever that is.

use std::collections::BTreeMap;

use rules::{
    NodeId, Refusal,
    controller::{Outcome, Request},
};
use wire::ErrorCode;

use crate::{CONTROLLER, Reply, context::Context, note::Note};

const PATIENCE_TICKS: u64 = 50;
const REPEAT_TICKS: u64 = 5;

type Decision = Result<Outcome, Refusal>;

struct Question {
    request: Request,
    reply: Reply<Decision>,
    since_tick: u64,
    sent_at_tick: Option<u64>,
}

#[derive(Default)]
pub struct Asking {
    open: BTreeMap<u64, Question>,
    /// Each with the index that this node must apply first, and the tick at which it was asked.
    answered: Vec<(u64, u64, Reply<Decision>, Decision)>,
}

/// Whether deciding it twice does no harm, and gives as good an answer.
fn may_repeat(request: &Request) -> bool {
    matches!(
        request,
        Request::NewProducerId
            | Request::Register(_)
            | Request::Enrol { .. }
            | Request::DescribeQuorum
            | Request::Generation
    )
}

fn leader(cx: &Context) -> Option<NodeId> {
    let consensus = &cx.replica.consensus;
    let known = consensus.leader().map(|leader| leader.node()).or(consensus.is_alone().then_some(cx.node.id()));
    known.or_else(|| cx.node.cluster.leadership(CONTROLLER)?.leader.filter(|_| !consensus.is_voter()))
}

impl Question {
    fn send(&mut self, cx: &mut Context, ticket: u64) {
        if let Some(leader) = leader(cx) {
            self.sent_at_tick = Some(cx.node.ticks);
            let note = Note::Decide(Box::new(self.request.clone()), Some((cx.node.id(), ticket)));
            cx.node.outbox.push(note.to((leader, CONTROLLER)));
        }
    }
}

impl Asking {
    pub fn ask(&mut self, cx: &mut Context, request: Request, reply: Reply<Decision>) {
        // Random, since an answer may come after a restart.
        let ticket = cx.node.random.u64(..);
        let mut question = Question { request, reply, since_tick: cx.node.ticks, sent_at_tick: None };
        question.send(cx, ticket);
        self.open.insert(ticket, question);
    }

    pub fn decided(&mut self, ticket: u64, index: u64, decision: Decision) {
        if let Some(Question { reply, since_tick, .. }) = self.open.remove(&ticket) {
            self.answered.push((index, since_tick, reply, decision));
        }
    }

    /// Call after the view is published. A member that lags for too long answers all the same.
    pub fn release(&mut self, cx: &mut Context) {
        let (applied, ticks) = (cx.replica.consensus.applied_index(), cx.node.ticks);
        let due = self
            .answered
            .extract_if(.., |(index, since_tick, ..)| *index <= applied || ticks >= *since_tick + PATIENCE_TICKS);
        due.for_each(|(.., reply, decision)| cx.reply_at_once(reply, decision));
    }

    pub fn tick(&mut self, cx: &mut Context) {
        let ticks = cx.node.ticks;
        for (_, question) in self.open.extract_if(.., |_, question| ticks >= question.since_tick + PATIENCE_TICKS) {
            let message = "the controller did not answer: a majority of its nodes may be down";
            cx.reply_at_once(question.reply, Err(Refusal::new(ErrorCode::REQUEST_TIMED_OUT, message)));
        }
        for (ticket, question) in &mut self.open {
            if question.sent_at_tick.is_none_or(|sent| may_repeat(&question.request) && ticks >= sent + REPEAT_TICKS) {
                question.send(cx, *ticket);
            }
        }
    }
}
