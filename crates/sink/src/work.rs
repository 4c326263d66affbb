//! Applies records inside one transaction, and sets aside those that cannot be.

use std::collections::HashSet;

use crate::{
    Failure, Inbox, Record, Sink, Tally,
    books::Books,
    database::{Database, Transaction},
    handler::{Handler, Rejection},
    sift::{Outcome, Step, sift},
};

pub struct Work<'a, 'r> {
    pub sink: &'a Sink,
    pub books: &'a Books,
    pub tally: Tally,
    pub letters: Vec<(Record<'r>, String)>,
}

impl<'r> Work<'_, 'r> {
    /// `Failure::Record` means that one of them has cost the whole transaction.
    pub fn apply<D: Database>(
        &mut self,
        transaction: &mut D::Transaction<'_>,
        handler: &mut impl Handler<D>,
        records: &[Record<'r>],
    ) -> Result<(), Failure> {
        handler.begin(transaction, &self.books.target).map_err(Failure::blameless)?;
        sift(records, |step| {
            let records = match step {
                Step::Apply(records) => records,
                Step::Bury(record, reason) => {
                    self.letters.push((*record, reason));
                    return Ok(Outcome::Done);
                }
            };
            transaction.run("SAVEPOINT semel")?;
            let applied = match &self.sink.inbox {
                Some(inbox) => self.attempt_unseen(transaction, handler, inbox, records),
                None => handler.apply(transaction, records).map(|rejections| self.count(records, rejections)),
            };
            let outcome = Outcome::of(applied)?;
            match &outcome {
                Outcome::Done => transaction.run("RELEASE semel")?,
                Outcome::Refused(reason) => match transaction.run("ROLLBACK TO semel; RELEASE semel") {
                    // The savepoint went with the transaction.
                    Err(Failure::Fatal(_)) => return Err(Failure::Record(reason.clone())),
                    undone => undone?,
                },
            }
            Ok(outcome)
        })
    }

    fn attempt_unseen<D: Database>(
        &mut self,
        transaction: &mut D::Transaction<'_>,
        handler: &mut impl Handler<D>,
        inbox: &Inbox,
        records: &[Record<'r>],
    ) -> Result<(), Failure> {
        let ids: Vec<_> = records.iter().map(|record| inbox.digest(record)).collect();
        let mut new =
            Inbox::claim(transaction, self.books, &ids.iter().flatten().map(String::as_str).collect::<Vec<_>>())?;
        let (mut unseen, mut their_ids, mut dropped) = (Vec::new(), Vec::new(), HashSet::new());
        for (record, id) in records.iter().zip(&ids) {
            if id.as_ref().is_none_or(|id| new.remove(id)) {
                unseen.push(*record);
                their_ids.push(id);
            } else {
                dropped.insert(id);
            }
        }
        let rejections = handler.apply(transaction, &unseen)?;
        // A dead letter has taken no effect, so its id stays free for a corrected record.
        if rejections.iter().any(|rejection| dropped.contains(their_ids[rejection.index])) {
            return Err(Failure::Record("a dead letter's id comes again, so the two must be taken apart".into()));
        }
        for id in rejections.iter().filter_map(|rejection| their_ids[rejection.index].as_ref()) {
            Inbox::release(transaction, self.books, id)?;
        }
        self.tally.duplicates += (records.len() - unseen.len()) as u64;
        self.count(&unseen, rejections);
        Ok(())
    }

    fn count(&mut self, records: &[Record<'r>], rejections: Vec<Rejection>) {
        self.tally.stored += (records.len() - rejections.len()) as u64;
        self.letters.extend(rejections.into_iter().map(|Rejection { index, reason }| (records[index], reason)));
    }
}
