//! What is done with records, inside the transaction that stores their offsets.

use crate::{
    Failure, Postgres, Record, Sqlite, books,
    database::{Database, Place, Transaction},
};

/// A record that changed nothing, and is to become a dead letter.
pub struct Rejection {
    pub index: usize,
    pub reason: String,
}

pub trait Handler<D: Database> {
    /// The schema that has the sink's own tables, and the name that this sink goes by in them.
    fn locate(&self, transaction: &mut D::Transaction<'_>, name: &str) -> Result<Place, Failure> {
        Ok(transaction.locate(books::OFFSETS)?.beside(name))
    }

    /// Once for each connection. It `resumes` if records have been stored before.
    fn prepare(&mut self, _: &mut D::Transaction<'_>, _: &Place, _resumes: bool) -> Result<(), Failure> {
        Ok(())
    }

    /// Once for each transaction that has records.
    fn begin(&mut self, _: &mut D::Transaction<'_>, _: &Place) -> Result<(), Failure> {
        Ok(())
    }

    /// After `Failure::Record`, all of this call is undone, and it is made again with fewer records.
    fn apply(&mut self, transaction: &mut D::Transaction<'_>, records: &[Record]) -> Result<Vec<Rejection>, Failure>;
}

/// A caller's closure.
pub struct EachRecord<F>(pub F);

impl<F: FnMut(&mut postgres::Transaction, &Record) -> Result<(), Failure>> Handler<Postgres> for EachRecord<F> {
    fn apply(
        &mut self,
        transaction: &mut postgres::Transaction,
        records: &[Record],
    ) -> Result<Vec<Rejection>, Failure> {
        records.iter().try_for_each(|record| self.0(transaction, record))?;
        Ok(Vec::new())
    }
}

impl<F: FnMut(&rusqlite::Transaction, &Record) -> Result<(), Failure>> Handler<Sqlite> for EachRecord<F> {
    fn apply(
        &mut self,
        transaction: &mut rusqlite::Transaction,
        records: &[Record],
    ) -> Result<Vec<Rejection>, Failure> {
        for record in records {
            self.0(transaction, record)?;
            // The next record would be committed without its offset.
            if transaction.is_autocommit() {
                return Err(Failure::Fatal("the handler ended the transaction, or hid an error that did".into()));
            }
        }
        Ok(Vec::new())
    }
}
