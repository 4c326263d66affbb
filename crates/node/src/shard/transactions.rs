//! Carries requests to the transaction coordinator, and its markers to their participants.
//!
//! Where Kafka tells a client to come back later, the request is held until the markers have
//! landed, and is then decided afresh.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use rules::{
    Refusal,
    limits::PAST_LIMIT,
    transactions::{
        Abort, AbortRequest, Delivery, Denial, EndRequest, Ending, Participant, ProducerIdentity, TransactionalId,
    },
};
use store::GroupId;
use wire::ErrorCode;

use super::Leading;
use crate::{
    Answer, Connection, Finding, Reply,
    context::Context,
    note::{Addressed, Note},
    question::Asker,
    vouching::{Receipt, Vouch, coordinator_is_silent},
};

pub const HOLD_MS: i64 = 800;

pub enum TransactionRequest {
    Initialize { sent: Option<ProducerIdentity>, timeout_ms: i32, reply: Reply<Result<ProducerIdentity, Refusal>> },
    Add { producer: ProducerIdentity, participants: Vec<Participant>, reply: Reply<Result<(), Refusal>> },
    End(EndRequest, Reply<Result<Ending, Refusal>>),
}

pub enum Asked {
    ByClient(Arc<Connection>, TransactionRequest),
    ByParticipant(Vouch),
}

impl Asked {
    fn refuse(self, cx: &mut Context, refusal: Refusal) {
        match self {
            Self::ByClient(_, TransactionRequest::Initialize { reply, .. }) => cx.reply(reply, Err(refusal)),
            Self::ByClient(_, TransactionRequest::Add { reply, .. }) => cx.reply(reply, Err(refusal)),
            Self::ByClient(_, TransactionRequest::End(_, reply)) => cx.reply(reply, Err(refusal)),
            Self::ByParticipant(vouch) => cx.send_after_commit(vouch.answer(Err(refusal))),
        }
    }

    fn is_abandoned(&self) -> bool {
        matches!(self, Self::ByClient(connection, _) if connection.is_closed())
    }
}

enum Held {
    Undecided(Asked),
    /// The answer to an EndTxn, and the entry with its decision.
    Decided(Answer, u64),
    /// The answer to an operator's abort.
    Aborted(Addressed),
}

/// What waits for each ending transaction, with the time at which it waits no longer.
#[derive(Default)]
pub struct Holds {
    by_id: BTreeMap<TransactionalId, Vec<(i64, Held)>>,
    deadlines: BTreeSet<(i64, TransactionalId)>,
}

impl Holds {
    pub fn next_deadline(&self) -> Option<i64> {
        self.deadlines.first().map(|(deadline_ms, _)| *deadline_ms)
    }

    fn add(&mut self, id: &TransactionalId, deadline_ms: i64, held: Held) {
        self.by_id.entry(id.clone()).or_default().push((deadline_ms, held));
        self.deadlines.insert((deadline_ms, id.clone()));
    }

    /// When the leader gives up its part. Clients ask the next one, which holds them until the markers have landed.
    pub fn end(self, cx: &mut Context) {
        for (_, held) in self.by_id.into_values().flatten() {
            if let Held::Undecided(Asked::ByParticipant(vouch)) = held {
                cx.node.outbox.push(vouch.answer(Err(coordinator_is_silent())));
            }
        }
    }
}

impl Leading {
    pub(super) fn transaction(&mut self, cx: &mut Context, id: TransactionalId, asked: Asked) {
        self.decide(cx, &id, asked, cx.node.now_ms + HOLD_MS);
    }

    fn decide(&mut self, cx: &mut Context, id: &TransactionalId, asked: Asked, deadline_ms: i64) {
        let denied = match asked {
            Asked::ByClient(connection, request) => {
                let decided = self.try_decide(cx, id, &connection, request, deadline_ms);
                decided.map_err(|(request, denial)| (Asked::ByClient(connection, request), denial))
            }
            Asked::ByParticipant(vouch) => {
                self.try_vouch(cx, &vouch).map_err(|denial| (Asked::ByParticipant(vouch), denial))
            }
        };
        match denied {
            Ok(()) => {}
            Err((asked, Denial::Busy)) => self.holds.add(id, deadline_ms, Held::Undecided(asked)),
            Err((asked, Denial::Refused(refusal))) => {
                if refusal.code == PAST_LIMIT {
                    cx.node.warnings.past_limit(format_args!("new transactional ids"), &refusal, cx.node.steady_ms);
                }
                asked.refuse(cx, refusal);
            }
        }
    }

    fn try_vouch(&mut self, cx: &mut Context, vouch: &Vouch) -> Result<(), Denial> {
        // This node has yet to hear of the topic, and would take it for deleted when the marker is due.
        if cx.node.view.catalog.placement_of(vouch.participant).is_none() {
            return Err(Denial::Refused(coordinator_is_silent()));
        }
        let coordinator = &mut self.rules.transactions;
        let outcome = if vouch.adds_itself {
            coordinator.add(&vouch.id, vouch.producer, vec![vouch.participant], None, cx.node.now_ms)
        } else {
            coordinator.verify(&vouch.id, vouch.producer, vouch.participant)
        };
        self.propose(cx);
        outcome.map(|serial| cx.send_in_order(vouch.answer(Ok(serial))))
    }

    /// Answers the request, or gives it back.
    fn try_decide(
        &mut self,
        cx: &mut Context,
        id: &TransactionalId,
        connection: &Connection,
        request: TransactionRequest,
        deadline_ms: i64,
    ) -> Result<(), (TransactionRequest, Denial)> {
        let (coordinator, now_ms) = (&mut self.rules.transactions, cx.node.now_ms);
        match request {
            TransactionRequest::Initialize { sent, timeout_ms, reply } => {
                let outcome = coordinator.initialize(id, sent, timeout_ms, now_ms);
                self.propose(cx);
                match outcome {
                    Ok(producer) => cx.reply(reply, Ok(producer)),
                    Err(denial) => return Err((TransactionRequest::Initialize { sent, timeout_ms, reply }, denial)),
                }
            }
            TransactionRequest::Add { producer, participants, reply } => {
                let outcome = coordinator.add(id, producer, participants.clone(), Some(connection.id()), now_ms);
                self.propose(cx);
                match outcome {
                    Ok(_) => cx.reply(reply, Ok(())),
                    Err(denial) => return Err((TransactionRequest::Add { producer, participants, reply }, denial)),
                }
            }
            TransactionRequest::End(end, reply) => {
                let outcome = coordinator.end(id, end, now_ms);
                self.propose(cx);
                match outcome {
                    // So that a commit which has returned is readable.
                    Ok(ending) if self.rules.transactions.is_ending(id) => {
                        self.holds.add(
                            id,
                            deadline_ms,
                            Held::Decided(Box::new(move || reply(Ok(ending))), cx.last_index()),
                        );
                    }
                    Ok(ending) => cx.reply(reply, Ok(ending)),
                    Err(denial) => return Err((TransactionRequest::End(end, reply), denial)),
                }
            }
        }
        Ok(())
    }

    pub(super) fn abort(&mut self, cx: &mut Context, request: AbortRequest, asker: Asker) {
        let outcome = self.rules.transactions.abort(request, cx.node.now_ms);
        self.propose(cx);
        let told = asker.told(Finding::Abort(outcome.clone()));
        match outcome {
            Ok(Abort::Aborted(id)) if self.rules.transactions.is_ending(&id) => {
                self.holds.add(&id, cx.node.now_ms + HOLD_MS, Held::Aborted(told));
            }
            _ => cx.send_after_commit(told),
        }
    }

    pub(super) fn landed(&mut self, cx: &mut Context, Receipt { id, serial, participant, .. }: Receipt) {
        self.rules.transactions.landed(&id, serial, participant, cx.node.now_ms);
        self.propose(cx);
        if !self.rules.transactions.is_ending(&id) {
            self.review_holds(cx, &id);
        }
    }

    pub(super) fn end_overdue_holds(&mut self, cx: &mut Context) {
        while let Some((_, id)) = self.holds.deadlines.first().filter(|(due_ms, _)| *due_ms <= cx.node.now_ms).cloned()
        {
            self.review_holds(cx, &id);
        }
    }

    fn review_holds(&mut self, cx: &mut Context, id: &TransactionalId) {
        let holds = self.holds.by_id.remove(id).unwrap_or_default();
        for (deadline_ms, _) in &holds {
            self.holds.deadlines.remove(&(*deadline_ms, id.clone()));
        }
        for (deadline_ms, held) in holds {
            let is_ending = self.rules.transactions.is_ending(id);
            match held {
                held if is_ending && deadline_ms > cx.node.now_ms => self.holds.add(id, deadline_ms, held),
                // The decision is final even if markers are still missing.
                Held::Decided(answer, index) => cx.answer_after(index, answer),
                Held::Aborted(told) => cx.send_after_commit(told),
                Held::Undecided(asked) if is_ending || asked.is_abandoned() => {
                    let message = "the producer's last transaction is still ending";
                    asked.refuse(cx, Refusal::new(ErrorCode::CONCURRENT_TRANSACTIONS, message));
                }
                Held::Undecided(asked) => self.decide(cx, id, asked, deadline_ms),
            }
        }
    }
}

/// `topics_seen` is the newest catalog that a leader of this shard had when it added a participant.
pub fn deliver(cx: &mut Context, Delivery { id, to, marker }: Delivery, topics_seen: u64) {
    let receipt = Receipt { coordinator: cx.address(), id, serial: marker.serial, participant: to };
    let catalog = &cx.node.view.catalog;
    match catalog.placement_of(to).map(|placement| GroupId(placement.group)) {
        Some(group) => cx.send_in_order(Note::Marker(marker, receipt).for_leader(group)),
        None if catalog.topic_changes() >= topics_seen => cx.send_in_order(Note::Landed(receipt).to(cx.address())),
        // Not deleted, perhaps, but newer than this node's view. The marker is offered again.
        None => {}
    }
}
