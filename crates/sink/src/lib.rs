//! Makes each committed record of a Kafka topic change a database exactly once.
//!
//! A record's effect and its offset are stored in one database transaction. Any number of sinks may run on the same
//! topic and name, and be killed or frozen at any point. It works on any Kafka-compatible cluster, and never looks at
//! a broker's insides.
//!
//! ```no_run
//! use semel_sink::{Failure, Postgres, Settings, Sink};
//!
//! # fn main() -> Result<(), semel_sink::Error> {
//! let database = Postgres::new("postgres://app@localhost/bank")?;
//! let sink = Sink::new(Settings::new("127.0.0.1:9092"), "deposits", "balances")?;
//! sink.run_in_postgres(&database, |transaction, record| {
//!     let account = str::from_utf8(record.key.unwrap_or_default()).map_err(Failure::record)?;
//!     let cents = str::from_utf8(record.value.unwrap_or_default()).map_err(Failure::record)?;
//!     let cents: i64 = cents.parse().map_err(Failure::record)?;
//!     transaction.execute("UPDATE balances SET cents = cents + $1 WHERE account = $2", &[&cents, &account])?;
//!     Ok(())
//! })?;
//! # Ok(()) }
//! ```

mod books;
mod continuity;
mod database;
mod display;
mod envelope;
mod failure;
mod handler;
mod inbox;
mod progress;
mod record;
mod session;
mod sift;
mod source;
mod table;
mod work;
mod writer;

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

pub use database::{Destination, Postgres, Sqlite};
pub use display::Display;
pub use failure::{Error, Failure};
pub use inbox::{Inbox, MessageId};
pub use progress::{Progress, Tally};
pub use record::Record;
pub use semel_client::Settings;
pub use table::{EpochUnit, Filling};
pub use {postgres, rusqlite};

use crate::{handler::EachRecord, session::Run, table::Filler};

const MAX_TOPIC_BYTES: usize = 249;

/// Reads one topic from its beginning. A run blocks its thread, which must not be one of an async runtime.
///
/// Clones share their progress and stop together.
#[derive(Clone)]
pub struct Sink {
    settings: Settings,
    topic: String,
    name: String,
    until_end: bool,
    inbox: Option<Inbox>,
    stop: Arc<AtomicBool>,
    progress: Arc<Progress>,
}

/// How a run ended that did not fail.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    ReachedEnd,
    Stopped,
}

impl Sink {
    /// Offsets are stored under the topic and the `name`. Settings that would break the guarantee are refused.
    pub fn new(mut settings: Settings, topic: &str, name: &str) -> Result<Self, Error> {
        let is_legal = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
        if !(1..=MAX_TOPIC_BYTES).contains(&topic.len()) || !topic.bytes().all(is_legal) {
            let rule = format!("1 to {MAX_TOPIC_BYTES} letters, digits, dots, dashes and underscores");
            return Err(Error::Usage(format!("a topic's name has {rule}, unlike {topic:?}")));
        }
        if name.is_empty() || name.contains('\0') {
            return Err(Error::Usage(format!("{name:?} cannot be the name of a table")));
        }
        source::configure(&mut settings)?;
        let (topic, name) = (topic.into(), name.into());
        Ok(Self {
            settings,
            topic,
            name,
            until_end: false,
            inbox: None,
            stop: Arc::default(),
            progress: Arc::default(),
        })
    }

    /// Ends a run at the stable end that it sees at its start.
    pub fn until_end(self, until_end: bool) -> Self {
        Self { until_end, ..self }
    }

    pub fn deduplicate(self, inbox: Option<Inbox>) -> Self {
        Self { inbox, ..self }
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// Ends a run once the batch in hand is stored.
    pub fn stop(&self) {
        self.stop.store(true, Ordering::Relaxed);
    }

    /// Fills the table that has the sink's name, as `semel sink` does.
    pub fn fill(&self, destination: &Destination, filling: Filling) -> Result<Ending, Error> {
        match destination {
            Destination::Postgres(database) => Run::new(self, &**database, Filler::new(filling)).finish(),
            Destination::Sqlite(database) => Run::new(self, database, Filler::new(filling)).finish(),
        }
    }

    /// Calls `handler` for each record, in each partition's order, inside the transaction that stores its offset.
    ///
    /// It may be called again for a record whose work was rolled back, so it must change nothing but through the
    /// transaction. If it is silent for 5 s while another sink waits, or else for a minute, the transaction is ended.
    pub fn run_in_postgres(
        &self,
        database: &Postgres,
        handler: impl FnMut(&mut postgres::Transaction, &Record) -> Result<(), Failure>,
    ) -> Result<Ending, Error> {
        Run::new(self, database, EachRecord(handler)).finish()
    }

    /// Like [`Self::run_in_postgres`].
    pub fn run_in_sqlite(
        &self,
        database: &Sqlite,
        handler: impl FnMut(&rusqlite::Transaction, &Record) -> Result<(), Failure>,
    ) -> Result<Ending, Error> {
        Run::new(self, database, EachRecord(handler)).finish()
    }
}
