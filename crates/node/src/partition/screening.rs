//! Takes a write with message ids to its decision. It may have to wait for the disk, for its batch to
//! be thinned, or for another transaction, and then the same producer's later writes wait behind it.

use std::{
    collections::{BTreeMap, VecDeque},
    mem,
};

use rules::{
    ProducerId, Refusal,
    dedup::Holder,
    partition::{Lookup, Screened, Thinned, TransactionSerial, Write},
    transactions::ConnectionId,
};
use store::{Findings, RunFailure, Search};

use super::{PartitionHost, Produce, leading};
use crate::{Errand, context::Context, errand::Work, shard::HOLD_MS};

/// With the connection, since producers without an id would otherwise wait for each other.
type Sender = (ConnectionId, ProducerId);

fn sender_of(produce: &Produce) -> Sender {
    (produce.connection.id(), produce.batch.header.producer_id)
}

/// A write, and what has been found out for it so far.
pub struct Attempt {
    pub produce: Produce,
    vouched: Option<TransactionSerial>,
    findings: Findings,
    thinned: Option<Thinned>,
    held_until_ms: Option<i64>,
}

impl Attempt {
    pub fn new(produce: Produce, vouched: Option<TransactionSerial>) -> Self {
        Self { produce, vouched, findings: Findings::default(), thinned: None, held_until_ms: None }
    }
}

/// Why a write cannot be decided yet.
pub enum Obstacle {
    Errand(Box<Work>),
    Claim(Refusal),
}

enum Wait {
    Errand { ticket: u64 },
    Claim { refusal: Refusal, looks_again_ms: i64 },
}

struct Waiter {
    first: Attempt,
    behind: VecDeque<Produce>,
    wait: Wait,
}

#[derive(Default)]
pub struct Screening(BTreeMap<Sender, Waiter>);

impl Screening {
    /// The queue to join, if its sender has a write waiting.
    pub fn queue_of(&mut self, produce: &Produce) -> Option<&mut VecDeque<Produce>> {
        self.0.get_mut(&sender_of(produce)).map(|waiter| &mut waiter.behind)
    }

    pub fn wait(&mut self, cx: &mut Context, mut first: Attempt, obstacle: Obstacle) {
        let wait = match obstacle {
            Obstacle::Errand(work) => {
                let ticket = cx.node.random.u64(..);
                cx.node.effects.errands.push(Errand { group: cx.replica.id, ticket, work: *work });
                Wait::Errand { ticket }
            }
            Obstacle::Claim(refusal) => {
                Wait::Claim { refusal, looks_again_ms: *first.held_until_ms.get_or_insert(cx.node.now_ms + HOLD_MS) }
            }
        };
        let earlier = self.0.insert(sender_of(&first.produce), Waiter { first, behind: VecDeque::new(), wait });
        assert!(earlier.is_none(), "a write was decided while an earlier one of its sender waited");
    }

    pub fn claim_ended(&mut self, now_ms: i64) {
        for waiter in self.0.values_mut() {
            if let Wait::Claim { looks_again_ms, .. } = &mut waiter.wait {
                *looks_again_ms = now_ms;
            }
        }
    }

    pub fn next_deadline(&self) -> Option<i64> {
        self.0.values().filter_map(Waiter::deadline).min()
    }

    /// All that wait, each sender's in order.
    pub fn take_all(&mut self) -> impl Iterator<Item = Produce> + use<> {
        mem::take(&mut self.0).into_values().flat_map(Waiter::into_writes)
    }

    fn take_first(&mut self, is_it: impl Fn(&Waiter) -> bool) -> Option<Waiter> {
        let taken = self.0.extract_if(.., |_, waiter| is_it(waiter)).next();
        // An emptied map keeps a node, which is kilobytes for each idle partition.
        if self.0.is_empty() {
            self.0 = BTreeMap::new();
        }
        taken.map(|(_, waiter)| waiter)
    }

    fn take_with(&mut self, ticket: u64) -> Option<Waiter> {
        self.take_first(|waiter| matches!(waiter.wait, Wait::Errand { ticket: own } if own == ticket))
    }
}

impl Waiter {
    fn deadline(&self) -> Option<i64> {
        if let Wait::Claim { looks_again_ms, .. } = self.wait { Some(looks_again_ms) } else { None }
    }

    fn into_writes(self) -> impl Iterator<Item = Produce> {
        [self.first.produce].into_iter().chain(self.behind)
    }

    fn refuse(self, cx: &mut Context, refusal: &Refusal) {
        self.into_writes().for_each(|produce| produce.refuse_for_now(cx.node, cx.replica.id, refusal.clone()));
    }
}

impl PartitionHost {
    /// Asks the rules, if all that they need is at hand.
    pub(super) fn screen(
        &mut self,
        attempt: &mut Attempt,
        behind: Option<Refusal>,
        now_ms: i64,
    ) -> Result<Screened, Search> {
        let Attempt { produce: Produce { batch, identified, transaction, .. }, vouched, findings, thinned, .. } =
            attempt;
        let starts_at_zero = transaction.as_ref().is_some_and(|transaction| transaction.adds_itself);
        let write = Write { batch, starts_at_zero, vouched: *vouched, behind };
        let (leader, settings) = (leading(&mut self.leader), &self.topic.settings);
        let Some(ids) = identified.as_ref().map(|identified| &identified.ids).filter(|ids| !ids.is_empty()) else {
            return Ok(Screened::Otherwise(leader.write(&self.committed, write, settings, now_ms)));
        };
        let found = self.log.ids.find(ids.iter().map(|(digest, _)| digest).collect(), findings)?;
        let holders =
            found.iter().map(|(index, entry)| (*index, Holder { offset: entry.offset, claim: entry.ticket() }));
        let lookup = Lookup { ids, holders: &Vec::from_iter(holders), thinned: thinned.as_ref() };
        Ok(leader.write_with_ids(&self.committed, write, lookup, settings, now_ms))
    }

    pub fn searched(&mut self, cx: &mut Context, ticket: u64, outcome: Result<Findings, RunFailure>) {
        let Some(mut waiter) = self.screening.take_with(ticket) else { return };
        match outcome.or_else(|failure| self.run_failed(cx, &failure).map(|()| Findings::default())) {
            Ok(findings) => waiter.first.findings = findings,
            Err(refusal) => return waiter.refuse(cx, &refusal),
        }
        self.resume(cx, waiter);
    }

    pub fn thinned(&mut self, cx: &mut Context, ticket: u64, thinned: Thinned) {
        if let Some(mut waiter) = self.screening.take_with(ticket) {
            waiter.first.thinned = Some(thinned);
            self.resume(cx, waiter);
        }
    }

    pub(super) fn review_claims(&mut self, cx: &mut Context) {
        let now_ms = cx.node.now_ms;
        while let Some(waiter) = self.screening.take_first(|waiter| waiter.deadline().is_some_and(|ms| ms <= now_ms)) {
            let is_over = waiter.first.held_until_ms <= Some(now_ms) || waiter.first.produce.connection.is_closed();
            match &waiter.wait {
                Wait::Claim { refusal, .. } if is_over => {
                    let refusal = refusal.clone();
                    waiter.refuse(cx, &refusal);
                }
                _ => self.resume(cx, waiter),
            }
        }
    }

    fn resume(&mut self, cx: &mut Context, Waiter { first, mut behind, .. }: Waiter) {
        let sender = sender_of(&first.produce);
        self.decide(cx, first);
        // As a whole once one waits again, or a long queue would be walked for each of its writes.
        while !self.screening.0.contains_key(&sender)
            && let Some(next) = behind.pop_front()
        {
            self.produce(cx, next);
        }
        if let Some(waiter) = self.screening.0.get_mut(&sender) {
            waiter.behind = behind;
        }
    }
}
