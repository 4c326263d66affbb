//! A running broker with one connection to it.

use std::env;
use std::ops::Deref;
use std::path::PathBuf;

use rustix::process::Signal;

use super::process::Process;
use super::{Client, Launcher, Partition, batch, eventually};

/// The Kafka that `KAFKA_BOOTSTRAP` names, or else a new Semel.
pub enum Broker {
    Kafka(Client),
    Semel(Semel),
}

impl Broker {
    pub fn start() -> Self {
        match env::var("KAFKA_BOOTSTRAP") {
            Ok(address) => Self::Kafka(Client::of_kafka(&address)),
            Err(_) => Self::Semel(Semel::start()),
        }
    }
}

impl Deref for Broker {
    type Target = Client;

    fn deref(&self) -> &Client {
        match self {
            Self::Kafka(client) => client,
            Self::Semel(semel) => semel,
        }
    }
}

pub struct Semel {
    client: Client,
    pub process: Process,
    pub launcher: Launcher,
}

impl Launcher {
    pub fn start(self) -> Semel {
        let mut process = self.spawn();
        Semel { client: Client::of_semel(&process.await_address()), process, launcher: self }
    }
}

impl Semel {
    pub fn start() -> Self {
        Launcher::new().start()
    }

    /// Starts again, on a new port, once the process has ended.
    pub fn resume(&mut self) {
        self.process = self.launcher.spawn();
        self.client = Client::of_semel(&self.process.await_address());
    }

    pub fn kill(&mut self) {
        assert!(self.process.is_running(), "the broker died by itself");
        self.process.signal(Signal::KILL);
        self.process.await_exit();
    }

    pub fn stop(&mut self) {
        self.process.signal(Signal::TERM);
        self.process.await_exit().assert(0, &[]);
    }

    pub fn kill_and_resume(&mut self) {
        self.kill();
        self.resume();
    }

    /// Writes to another topic until the journal files that exist now have all been emptied into
    /// segments and checkpoints.
    pub fn flush_journal(&self) {
        let newest = self.files("journal").pop().unwrap();
        let filler = self.partition();
        eventually("the mover frees the journal's files", || {
            self.produce(&filler, batch(&["x".repeat(60_000)])).unwrap();
            self.files("journal")[0] > newest
        });
        self.delete_topic(&filler.topic).unwrap();
    }

    pub fn files(&self, extension: &str) -> Vec<PathBuf> {
        self.launcher.files(extension)
    }

    pub fn files_of(&self, partition: &Partition, extension: &str) -> Vec<PathBuf> {
        self.launcher.files_of(partition, extension)
    }
}

impl Deref for Semel {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}
