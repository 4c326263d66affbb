//! Deduplication by message id in `semel_inbox`, for brokers that have none.

use std::{collections::HashSet, str::FromStr, time::Duration};

use openssl::sha::Sha256;

use crate::{
    Failure, Record,
    books::{Books, INBOX},
    database::{Cell, Transaction, hexadecimal, values},
};

const IDS_IN_A_STATEMENT: usize = 250;

/// Where a record has its message id.
#[derive(Clone, Debug)]
pub enum MessageId {
    /// Its name, in any letter case.
    Header(String),
    Key,
}

impl FromStr for MessageId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.strip_prefix("header:") {
            Some(name) if !name.is_empty() => Ok(Self::Header(name.into())),
            _ if text == "key" => Ok(Self::Key),
            _ => Err("expected header:NAME or key"),
        }
    }
}

/// Drops a record whose key and message id have taken effect before. A record without an id is never dropped.
#[derive(Clone, Debug)]
pub struct Inbox {
    pub id: MessageId,
    /// Ids are remembered at least this long.
    pub window: Duration,
}

impl Inbox {
    pub(crate) fn create<T: Transaction>(&self, transaction: &mut T, books: &Books) -> Result<(), Failure> {
        let time = T::DIALECT.time;
        let columns = format!(
            "id text NOT NULL, stored_at {time} NOT NULL DEFAULT CURRENT_TIMESTAMP, PRIMARY KEY (target, topic, id)"
        );
        if !books.create_table(transaction, INBOX, &columns)? {
            return Ok(());
        }
        transaction.run(&format!("CREATE INDEX {INBOX}_age ON {} (target, topic, stored_at)", table::<T>(books)))
    }

    /// 128 bits of a hash, so that a row is small whatever the id.
    pub(crate) fn digest(&self, record: &Record) -> Option<String> {
        let id = match &self.id {
            MessageId::Header(name) => record.headers().filter(|(found, _)| found.eq_ignore_ascii_case(name)).last()?.1,
            MessageId::Key => record.key,
        };
        let id = id.filter(|id| !id.is_empty())?;
        let mut hash = Sha256::new();
        hash.update(&record.key.map_or(-1, |key| key.len() as i64).to_be_bytes());
        hash.update(record.key.unwrap_or_default());
        hash.update(id);
        Some(hexadecimal(&hash.finish()[..16]).collect())
    }

    /// Remembers `ids`, and returns those that were new.
    pub(crate) fn claim<T: Transaction>(
        transaction: &mut T,
        books: &Books,
        ids: &[&str],
    ) -> Result<HashSet<String>, Failure> {
        let mut new = HashSet::new();
        for ids in ids.chunks(IDS_IN_A_STATEMENT) {
            let rows = values((3..3 + ids.len()).map(|id| [1, 2, id].into_iter().map(|slot| format!("${slot}"))));
            let table = table::<T>(books);
            let sql =
                format!("INSERT INTO {table} (target, topic, id) VALUES {rows} ON CONFLICT DO NOTHING RETURNING id");
            let cells: Vec<_> = books.owner().into_iter().chain(ids.iter().map(|id| Cell::from(*id))).collect();
            new.extend(transaction.ask(&sql, &cells).map_err(Failure::blameless)?.into_iter().flatten());
        }
        Ok(new)
    }

    pub(crate) fn release<T: Transaction>(transaction: &mut T, books: &Books, id: &str) -> Result<(), Failure> {
        let sql = format!("DELETE FROM {} WHERE target = $1 AND topic = $2 AND id = $3", table::<T>(books));
        transaction.ask(&sql, &[&books.owner()[..], &[id.into()]].concat()).map(drop).map_err(Failure::blameless)
    }

    /// Counts the window back from when the sink had last read everything, `behind` ago. Counting from now would let
    /// a sink that was down forget an id while its duplicate still waits in the topic.
    pub(crate) fn prune<T: Transaction>(
        &self,
        transaction: &mut T,
        books: &Books,
        behind: Duration,
    ) -> Result<(), Failure> {
        let (table, cutoff) = (table::<T>(books), T::DIALECT.seconds_ago);
        let sql = format!("DELETE FROM {table} WHERE target = $1 AND topic = $2 AND stored_at < {cutoff}");
        let age = Cell::Float(self.window.saturating_add(behind).as_secs_f64().min(1e10));
        transaction.ask(&sql, &[&books.owner()[..], &[age]].concat()).map(drop).map_err(Failure::blameless)
    }
}

fn table<T: Transaction>(books: &Books) -> String {
    if T::DIALECT.has_schemas { books.target.beside(INBOX).to_string() } else { INBOX.into() }
}
