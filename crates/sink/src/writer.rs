//! Stores rows, dead letters, message ids and offsets: all in one transaction, or none.

use std::time::Instant;

use crate::{
    Failure, Record, Sink, Tally,
    books::Books,
    database::{Database, Transaction},
    handler::Handler,
    record::{Batch, Offsets},
    sift::{Outcome, Step, sift},
    source::Identity,
    work::Work,
};

/// What a writer carries from one connection to the next.
pub struct Carried {
    /// Where a commit that was never answered would have left the offsets, and what it held.
    pub unanswered: Option<(Offsets, Tally)>,
    /// Records in a transaction. It falls after an outage, in case their number was the cause.
    pub limit: usize,
}

pub struct Writer<'a, D: Database, H> {
    pub sink: &'a Sink,
    pub connection: D::Connection,
    pub handler: &'a mut H,
    pub books: Books,
    pub identity: Identity,
    pub carried: &'a mut Carried,
}

impl<D: Database, H: Handler<D>> Writer<'_, D, H> {
    pub fn store(&mut self, batch: &Batch) -> Result<(), Failure> {
        let records = batch.records();
        let mut from = batch.from.clone();
        let mut rest = &records[..];
        while !rest.is_empty() {
            let (part, after) = rest.split_at(rest.len().min(self.carried.limit));
            self.carried.limit = part.len().div_ceil(2);
            self.store_part(part, rest.len(), &mut from, &batch.to)?;
            self.carried.limit = if after.is_empty() { usize::MAX } else { part.len() + part.len().div_ceil(4) };
            rest = after;
        }
        if from != batch.to {
            self.transact(Step::Apply(&[]), &from, &batch.to).map_err(Failure::blameless)?;
        }
        batch.complete_as_of.map_or(Ok(()), |moment| self.prune(moment))
    }

    /// Some records fail a whole transaction: by a deferred constraint, or by a trigger that rolls it back.
    fn store_part(
        &mut self,
        part: &[Record],
        mut left: usize,
        from: &mut Offsets,
        end: &Offsets,
    ) -> Result<(), Failure> {
        sift(part, |step| {
            let taken = step.records();
            let mut to = end.clone();
            if taken.len() < left {
                to.clone_from(from);
                to.extend(taken.iter().map(|record| (record.partition, record.offset + 1)));
            }
            let outcome = Outcome::of(self.transact(step, from, &to))?;
            if let Outcome::Done = outcome {
                (*from, left) = (to, left - taken.len());
            }
            Ok(outcome)
        })
    }

    /// The step has every record between the offsets `from` and `to`.
    fn transact(&mut self, step: Step<Record>, from: &Offsets, to: &Offsets) -> Result<(), Failure> {
        let mut transaction = D::begin(&mut self.connection)?;
        let stored = self.books.lock(&mut transaction).map_err(Failure::blameless)?;
        if !stored.covers(from) || stored.identity.as_ref() != Some(&self.identity) {
            return Err(Failure::Outage("the offsets in the database have been set back".into()));
        }
        // Another sink has stored the rest.
        let is_new = |record: &&Record| record.offset >= stored.offsets[&record.partition];
        let records: Vec<_> = step.records().iter().filter(is_new).copied().collect();
        let (sink, books) = (self.sink, &self.books);
        let mut work = Work { sink, books, tally: Tally::default(), letters: Vec::new() };
        match step {
            _ if records.is_empty() => {}
            Step::Apply(_) => work.apply::<D>(&mut transaction, self.handler, &records)?,
            Step::Bury(record, reason) => work.letters.push((*record, reason)),
        }
        work.letters.sort_by_key(|(record, _)| (record.partition, record.offset));
        books.bury(&mut transaction, &work.letters)?;
        let tally = Tally { dead_letters: work.letters.len() as u64, ..work.tally };
        let mut moved = to.clone();
        moved.retain(|partition, offset| *offset > stored.offsets[partition]);
        books.save(&mut transaction, &moved, &self.identity)?;
        if let Err(failure) = transaction.finish() {
            self.carried.unanswered = matches!(failure, Failure::Outage(_)).then_some((moved, tally));
            return Err(failure);
        }
        sink.progress.advance(stored.offsets.into_iter().chain(moved).collect(), tally);
        Ok(())
    }

    fn prune(&mut self, complete_as_of: Instant) -> Result<(), Failure> {
        let Some(inbox) = &self.sink.inbox else { return Ok(()) };
        let mut transaction = D::begin(&mut self.connection)?;
        self.books.lock(&mut transaction)?;
        inbox.prune(&mut transaction, &self.books, complete_as_of.elapsed())?;
        transaction.finish()
    }
}
