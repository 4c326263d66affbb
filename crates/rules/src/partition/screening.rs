//! Decides a write whose records have message ids: which of them are duplicates, and what is stored instead.

use std::ops::ControlFlow;

use wire::{
    ErrorCode,
    batch::{self, BatchHeader, ValidBatch},
};

use super::{Appended, Decision, Partition, PartitionFact, PartitionLeader, Producer, Role, Write, fact::Emptied};
use crate::{
    ProducerId, Refusal,
    dedup::{Holder, MessageIds},
    settings::Settings,
};

/// What the store knows of a batch's ids.
pub struct Lookup<'a> {
    pub ids: &'a MessageIds,
    /// The committed holders, each with the index of its id, in that order.
    pub holders: &'a [(usize, Holder)],
    /// The answer to an earlier [`Screened::NeedsThinning`].
    pub thinned: Option<&'a Thinned>,
}

/// A batch without the records at some positions.
pub struct Thinned {
    positions: Vec<i32>,
    batch: ValidBatch,
}

impl Thinned {
    /// It may have to compress, so keep it off a worker.
    pub fn new(batch: &ValidBatch, positions: Vec<i32>) -> Self {
        Self { batch: batch.without(&positions), positions }
    }
}

/// A duplicate, by its position in the batch as that was sent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Dropped {
    pub position: i32,
    pub first_offset: i64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Screened {
    /// Propose the fact with this batch.
    Stored { fact: PartitionFact, batch: ValidBatch, appended: Appended, dropped: Vec<Dropped> },
    /// Make the batch without these positions, then decide again.
    NeedsThinning(Vec<i32>),
    /// An open transaction has one of the ids. Decide again when one ends, and in the end refuse.
    Claimed(Refusal),
    /// The same, where waiting could deadlock.
    MustAbort(Refusal),
    /// It did not get as far as its ids.
    Otherwise(Decision),
}

impl PartitionLeader {
    pub fn write_with_ids(
        &mut self,
        committed: &Partition,
        write: Write<'_>,
        lookup: Lookup<'_>,
        settings: &Settings,
        now_ms: i64,
    ) -> Screened {
        let sent = write.batch;
        let role = match self.admit(committed, write, settings) {
            ControlFlow::Continue(role) => role,
            ControlFlow::Break(decision) => return Screened::Otherwise(decision),
        };
        let (base_offset, producer_id) = (self.head.end, sent.header.producer_id);
        let open_since = self.producer(committed, producer_id).and_then(Producer::open_since);
        let own_claim = matches!(role, Role::InTransaction(_)).then(|| open_since.unwrap_or(base_offset));
        let dropped = match self.take_ids(&lookup, own_claim) {
            Ok(dropped) => dropped,
            Err(claim) => {
                self.ids.remove_from(lookup.ids, base_offset);
                return conflict(self.claimant(committed, claim), own_claim.map(|_| producer_id));
            }
        };
        let positions: Vec<_> = dropped.iter().map(|dropped| dropped.position).collect();
        let is_emptied = positions.len() == sent.header.record_count as usize;
        let kept = match lookup.thinned {
            _ if positions.is_empty() || is_emptied => sent,
            Some(thinned) if thinned.positions == positions => &thinned.batch,
            _ => {
                self.ids.remove_from(lookup.ids, base_offset);
                return Screened::NeedsThinning(positions);
            }
        };
        let (header, appended) = self.stamp(kept, settings, now_ms);
        let (fact, batch) = if is_emptied {
            let (emptied, placeholder) = (Emptied::of(&header), ValidBatch::of_built(batch::placeholder(&header)));
            let append = self.append(committed, &emptied.restore(&placeholder.header), role, settings, now_ms);
            (PartitionFact::Emptied(append, emptied), placeholder)
        } else {
            let append = self.append(committed, &header, role, settings, now_ms);
            let batch = ValidBatch { header, body: kept.body.clone() };
            (PartitionFact::AppendedWithIds(append, lookup.ids.without(&positions)), batch)
        };
        Screened::Stored { fact, batch, appended, dropped }
    }

    /// Notes the new ids as in flight, and returns the duplicates. Stops at another transaction's claim.
    fn take_ids(&mut self, lookup: &Lookup<'_>, own_claim: Option<i64>) -> Result<Vec<Dropped>, i64> {
        let (mut holders, mut dropped) = (lookup.holders.iter().peekable(), Vec::new());
        for (index, (digest, position)) in lookup.ids.iter().enumerate() {
            let committed = holders.next_if(|(held, _)| *held == index).map(|(_, holder)| *holder);
            let holder = Holder { offset: self.head.end + i64::from(position), claim: own_claim };
            match committed.or_else(|| self.ids.add(digest, holder)) {
                None => {}
                // To drop the record now would lose it if that transaction aborts.
                Some(Holder { claim: Some(claim), .. }) if Some(claim) != own_claim => return Err(claim),
                Some(Holder { offset, .. }) => dropped.push(Dropped { position, first_offset: offset }),
            }
        }
        Ok(dropped)
    }

    /// None if its marker is in flight.
    fn claimant(&self, committed: &Partition, claim: i64) -> Option<ProducerId> {
        let mut suspects = committed.open_transactions.get(&claim).into_iter().chain(self.producers.keys());
        suspects.find(|id| self.producer(committed, **id).and_then(Producer::open_since) == Some(claim)).copied()
    }

    /// Call when an entry has committed.
    pub fn settle_fact(&mut self, fact: &PartitionFact, stored: Option<&BatchHeader>) {
        if let Some((_, batch)) = fact.append(stored) {
            self.settle(&batch);
        }
        if let PartitionFact::AppendedWithIds(_, ids) = fact {
            self.ids.remove_from(ids, 0);
        }
    }
}

/// A transaction only ever waits for one with a higher producer id, so no two wait for each other.
fn conflict(claimant: Option<ProducerId>, transactional_writer: Option<ProducerId>) -> Screened {
    let cause = "another producer's open transaction has written a record with the same message id";
    if claimant.zip(transactional_writer).is_some_and(|(claimant, writer)| writer > claimant) {
        let message = format!("{cause}. Abort this transaction, and try it again");
        Screened::MustAbort(Refusal::new(ErrorCode::TRANSACTION_ABORTABLE, message))
    } else {
        let message = format!("{cause}. Send it again, and it is stored or dropped once that has ended");
        // The one code that every client retries, with or without a transaction.
        Screened::Claimed(Refusal::new(ErrorCode::NOT_ENOUGH_REPLICAS, message))
    }
}
