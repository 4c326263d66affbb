//! `semel sink`.

use std::{
    io::{self, Write},
    process::{self, ExitCode},
    thread,
    time::Duration,
};

use semel_sink::{Destination, Display, Ending, EpochUnit, Error, Filling, Inbox, MessageId};

use crate::{client::Connection, interrupt::Interrupt, values::duration};

const WRONG_USAGE: u8 = 2;
/// Leaving in the middle of a transaction is safe. Waiting only saves doing it again.
const STOP_PATIENCE: Duration = Duration::from_secs(3);
const CUT_SHORT: &str = "stopped before the end; the same command goes on from here";

#[derive(clap::Args)]
pub struct Sink {
    /// The topic to read, from its beginning
    #[arg(long)]
    topic: String,
    /// postgres://USER@HOST/DATABASE, with any password in PGPASSWORD, or sqlite://PATH
    // Parsed later, since clap would echo a password that it refuses.
    #[arg(long, value_name = "URL")]
    to: String,
    /// Filled from JSON fields by column name; if it is missing, it is created to take records whole
    #[arg(long, value_name = "NAME")]
    table: String,
    /// Stop at the stable end seen at the start
    #[arg(long)]
    until_end: bool,
    /// A record replaces the row with its key, and a tombstone deletes it
    #[arg(long)]
    upsert: bool,
    /// The unique columns to upsert by [default: the primary key]
    #[arg(long, value_name = "COLUMN[,...]", value_delimiter = ',', requires = "upsert")]
    key: Vec<String>,
    /// Drop a record whose key and message id were stored within this time, such as 90s, 15m, 24h or 7d
    #[arg(long, value_name = "TIME", value_parser = window)]
    dedup_window: Option<Duration>,
    /// Where the message id is: header:NAME or key
    #[arg(long, value_name = "PLACE", default_value = "header:Idempotency-Key", requires = "dedup_window")]
    dedup_id: MessageId,
    /// What a number counts in a timestamp column: s, ms, us, ns, or auto to tell from its size
    #[arg(long, value_name = "UNIT", default_value = "auto")]
    epoch_unit: EpochUnit,
    #[command(flatten)]
    connection: Connection,
}

fn window(text: &str) -> Result<Duration, &'static str> {
    duration(text).ok().filter(|window| !window.is_zero()).ok_or("expected a number above 0 and ms, s, m, h or d")
}

impl Sink {
    pub fn run(self) -> ExitCode {
        let (status, cause) = match self.fill() {
            Ok(()) => return ExitCode::SUCCESS,
            Err(Error::Usage(cause)) => (WRONG_USAGE, cause),
            Err(Error::Failed(cause)) => (1, cause),
        };
        let _ = writeln!(io::stderr(), "error: {cause}");
        ExitCode::from(status)
    }

    fn fill(self) -> Result<(), Error> {
        let destination = Destination::new(&self.to)?;
        let sink = semel_sink::Sink::new(self.connection.settings()?, &self.topic, &self.table)?
            .until_end(self.until_end)
            .deduplicate(self.dedup_window.map(|window| Inbox { id: self.dedup_id, window }));
        let display = Display::default();
        let log = display.clone();
        tracing_subscriber::fmt().with_writer(move || log.clone()).with_target(false).log_internal_errors(false).init();
        stop_on_signal(sink.clone(), self.until_end);
        let filling = Filling { upsert: self.upsert, key: self.key, epoch_unit: self.epoch_unit };
        let ending = display.during(sink.progress(), || sink.fill(&destination, filling));
        summarise(&sink);
        if ending? == Ending::Stopped && self.until_end { Err(Error::Failed(CUT_SHORT.into())) } else { Ok(()) }
    }
}

fn summarise(sink: &semel_sink::Sink) {
    if let Some(lag) = sink.progress().lag() {
        let _ = writeln!(io::stdout(), "{}, lag {lag}", sink.progress().tally());
    }
}

fn stop_on_signal(sink: semel_sink::Sink, until_end: bool) {
    let interrupt = Interrupt::catch();
    thread::spawn(move || {
        interrupt.wait(Duration::MAX);
        sink.stop();
        thread::sleep(STOP_PATIENCE);
        summarise(&sink);
        if until_end {
            let _ = writeln!(io::stderr(), "error: {CUT_SHORT}");
        }
        process::exit(until_end.into());
    });
}
