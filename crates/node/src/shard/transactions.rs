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
    transactions::{Delivery, Denial, EndRequest, Ending, Participant, ProducerIdentity, TransactionalId},
};
use store::GroupId;
use wire::ErrorCode;

use super::Leading;
use crate::{
    Answer, Command, Connection, Reply, ShardCommand,
    context::Context,
    vouching::{FromCoordinator, Receipt, Vouch, tell},
};

pub const HOLD_MS: i64 = 800;

pub enum TransactionRequest {
    Initialize { sent: Option<ProducerIdentity>, timeout_ms: i32, reply: Reply<Result<ProducerIdentity, Refusal>> },
    Add { producer: ProducerIdentity, participants: Vec<Participant>, reply: Reply<Result<(), Refusal>> },
    End(EndRequest, Reply<Result<Ending, Refusal>>),
    Vouch(Vouch),
}

impl TransactionRequest {
    fn refuse(self, cx: &mut Context, refusal: Refusal) {
        match self {
            Self::Initialize { reply, .. } => cx.reply(reply, Err(refusal)),
            Self::Add { reply, .. } => cx.reply(reply, Err(refusal)),
            Self::End(_, reply) => cx.reply(reply, Err(refusal)),
            Self::Vouch(vouch) => cx.send_after_commit(vouch.from, vouch.answer(Err(refusal))),
        }
    }
}

enum Held {
    Undecided(Arc<Connection>, TransactionRequest),
    /// The answer to an EndTxn, and the entry with its decision.
    Decided(Answer, u64),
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
}

impl Leading {
    pub(super) fn transaction(
        &mut self,
        cx: &mut Context,
        id: TransactionalId,
        connection: Arc<Connection>,
        request: TransactionRequest,
    ) {
        self.decide(cx, &id, connection, request, cx.node.now_ms + HOLD_MS);
    }

    fn decide(
        &mut self,
        cx: &mut Context,
        id: &TransactionalId,
        connection: Arc<Connection>,
        request: TransactionRequest,
        deadline_ms: i64,
    ) {
        match self.try_decide(cx, id, &connection, request, deadline_ms) {
            Ok(()) => {}
            Err((request, Denial::Busy)) => self.holds.add(id, deadline_ms, Held::Undecided(connection, request)),
            Err((request, Denial::Refused(refusal))) => request.refuse(cx, refusal),
        }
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
            TransactionRequest::Vouch(vouch) => {
                let outcome = if vouch.adds_itself {
                    coordinator.add(id, vouch.producer, vec![vouch.participant], None, now_ms)
                } else {
                    coordinator.verify(id, vouch.producer, vouch.participant)
                };
                self.propose(cx);
                match outcome {
                    Ok(serial) => cx.send_in_order(vouch.from, vouch.answer(Ok(serial))),
                    Err(denial) => return Err((TransactionRequest::Vouch(vouch), denial)),
                }
            }
        }
        Ok(())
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
                Held::Undecided(connection, request) if is_ending || connection.is_closed() => {
                    let message = "the producer's last transaction is still ending";
                    request.refuse(cx, Refusal::new(ErrorCode::CONCURRENT_TRANSACTIONS, message));
                }
                Held::Undecided(connection, request) => self.decide(cx, id, connection, request, deadline_ms),
            }
        }
    }
}

pub fn deliver(cx: &mut Context, Delivery { id, to, marker }: Delivery) {
    let receipt = Receipt { coordinator: cx.replica.id, id, serial: marker.serial, participant: to };
    match cx.node.view.catalog.placement_of(to) {
        Some(placement) => {
            cx.send_in_order(GroupId(placement.group), tell(to, FromCoordinator::Marker(marker, receipt)))
        }
        // A client can name a topic only after every worker has it in view, so this one was deleted.
        None => cx.send_in_order(cx.replica.id, Command::Shard(ShardCommand::Landed(receipt))),
    }
}
