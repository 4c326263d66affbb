//! A broker with the topic `t`, a database, and sinks between them.

mod database;
mod postgres;
mod process;
mod tap;
mod topic;

use std::{
    ops::Range,
    process::Command,
    thread,
    time::{Duration, Instant},
};

pub use rustix::process::Signal;
use verify::local::{Cluster, Options};

pub use self::{
    database::Database,
    postgres::Server,
    process::{Exit, Process},
    tap::{Fate, Tap},
    topic::{Message, TOPIC, Topic, keyed, numbered, tombstone, value},
};

const SEMEL: &str = env!("CARGO_BIN_EXE_semel");
const PATIENCE: Duration = Duration::from_secs(90);

/// With no unique constraint, so that nothing but the sink keeps a row from doubling.
pub const LEDGER: &str = "CREATE TABLE ledger (n integer NOT NULL)";

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "it never happened that {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

pub fn sink_command(arguments: &[&str]) -> Command {
    let mut command = Command::new(SEMEL);
    command.arg("sink").args(arguments).env_clear();
    command
}

pub struct Rig {
    pub topic: Topic,
    pub broker: Cluster,
    pub database: Database,
}

impl Rig {
    pub fn on_postgres() -> Self {
        Self::on(Server::shared().create_database())
    }

    pub fn on_sqlite() -> Self {
        Self::on(Database::sqlite())
    }

    pub fn on(database: Database) -> Self {
        let settings = vec!["semel.journal.bytes=1048576".into(), "auto.create.topics.enable=false".into()];
        let broker = Cluster::start(Options { program: SEMEL.into(), nodes: 1, settings, keep_logs: None }).unwrap();
        Self { topic: Topic::new(&broker.bootstrap()[0]), broker, database }
    }

    pub fn command(&self, url: &str, table: &str, flags: &[&str]) -> Command {
        let place = ["--bootstrap", &self.broker.bootstrap()[0], "--topic", TOPIC, "--to", url, "--table", table];
        sink_command(&[&place, flags].concat())
    }

    /// A sink into `ledger`.
    pub fn start(&self, flags: &[&str]) -> Process {
        Process::spawn(&mut self.command(&self.database.url(), "ledger", flags))
    }

    /// Runs a sink into `ledger` until the end.
    pub fn drain(&self, flags: &[&str]) -> Exit {
        self.start(&[flags, &["--until-end"]].concat()).await_exit()
    }

    #[track_caller]
    pub fn await_rows(&self, count: usize) {
        eventually(&format!("the ledger has {count} rows"), || self.database.count("ledger") >= count);
    }

    #[track_caller]
    pub fn assert_each_once(&self, numbers: Range<usize>) {
        let summary = self.database.rows("SELECT count(*), count(DISTINCT n), min(n), max(n) FROM ledger");
        assert_eq!(summary, [format!("{0}|{0}|{1}|{2}", numbers.len(), numbers.start, numbers.end - 1)]);
        assert_eq!(self.database.count("semel_dead_letters"), 0);
    }

    /// One phrase for each dead letter, in the order of their records.
    #[track_caller]
    pub fn assert_reasons(&self, phrases: &[&str]) {
        let reasons = self.database.rows(r#"SELECT reason FROM semel_dead_letters ORDER BY "partition", "offset""#);
        let all_match = reasons.iter().zip(phrases).all(|(reason, phrase)| reason.contains(phrase));
        assert!(all_match && reasons.len() == phrases.len(), "{reasons:#?}");
    }
}
