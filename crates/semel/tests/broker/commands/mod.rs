//! The client commands. Those that start a `Broker` pass against Kafka too, as the `conformance` tests do.

mod consume;
#[cfg(target_os = "linux")]
mod doctor;
mod groups;
#[cfg(target_os = "linux")]
mod nodes;
mod produce;
mod topics;
mod transactions;
mod usage;

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::*;

/// `line` is split at spaces.
pub fn command(address: &str, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_semel"));
    command.args(line.split(' ')).args(["--bootstrap", address]).env_remove("SEMEL_CLIENT_CONFIG");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// What a stream has given so far, and the thread that reads it.
type Gathering = (Arc<Mutex<Vec<u8>>>, JoinHandle<()>);

/// Killed when dropped.
pub struct Running {
    child: Child,
    streams: [Gathering; 2],
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        let streams = [gather(child.stdout.take()), gather(child.stderr.take())];
        Self { child, streams }
    }

    /// A command that has failed no longer reads.
    pub fn feed(&mut self, input: impl AsRef<[u8]>) {
        let _ = self.child.stdin.as_mut().unwrap().write_all(input.as_ref());
    }

    pub fn printed(&self) -> String {
        String::from_utf8_lossy(&self.streams[0].0.lock().unwrap()).into_owned()
    }

    pub fn interrupt(mut self) -> Ran {
        kill_process(Pid::from_child(&self.child), Signal::INT).unwrap();
        eventually("the command stops", || self.child.try_wait().unwrap().is_some());
        self.end()
    }

    pub fn end_with(mut self, input: impl AsRef<[u8]>) -> Ran {
        self.feed(input);
        self.end()
    }

    pub fn end(mut self) -> Ran {
        self.child.stdin = None;
        eventually("the command ends", || {
            self.child.try_wait().unwrap().is_some() && self.streams.iter().all(|(_, reader)| reader.is_finished())
        });
        let [output, errors] = self.streams.each_ref().map(|(bytes, _)| bytes.lock().unwrap().clone());
        Ran { status: self.child.wait().unwrap().code(), output, errors: String::from_utf8(errors).unwrap() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn gather(stream: Option<impl Read + Send + 'static>) -> Gathering {
    let gathered = Arc::<Mutex<Vec<u8>>>::default();
    let (bytes, mut piece) = (gathered.clone(), [0; 8192]);
    let reader = thread::spawn(move || {
        let Some(mut stream) = stream else { return };
        while let Ok(length @ 1..) = stream.read(&mut piece) {
            bytes.lock().unwrap().extend(&piece[..length]);
        }
    });
    (gathered, reader)
}

pub struct Ran {
    pub status: Option<i32>,
    pub output: Vec<u8>,
    pub errors: String,
}

impl Ran {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.output).into_owned()
    }

    /// The phrases may be on either stream, and any run of spaces counts as one.
    #[track_caller]
    pub fn says(self, status: i32, phrases: &[&str]) -> Self {
        let all = self.text() + &self.errors;
        let spaced = Vec::from_iter(all.split(' ').filter(|word| !word.is_empty())).join(" ");
        assert_eq!(self.status, Some(status), "{all}");
        phrases.iter().for_each(|phrase| assert!(spaced.contains(phrase), "{phrase:?} is not in:\n{all}"));
        self
    }

    #[track_caller]
    pub fn lines(self) -> Vec<String> {
        self.says(0, &[]).text().lines().map(Into::into).collect()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.output).unwrap_or_else(|_| panic!("{}{}", self.text(), self.errors))
    }
}

impl Client {
    fn begin(&self, line: &str) -> Running {
        Running::start(&mut command(&self.address, line))
    }

    fn run(&self, line: &str) -> Ran {
        self.begin(line).end()
    }

    fn pipe(&self, input: impl AsRef<[u8]>, line: &str) -> Ran {
        self.begin(line).end_with(input)
    }

    /// Of a list or a description.
    #[track_caller]
    fn report(&self, line: &str) -> Value {
        self.run(&format!("{line} --json")).says(0, &[]).json()
    }

    #[track_caller]
    fn consumed(&self, arguments: &str) -> Vec<String> {
        self.run(&format!("consume {arguments} --until-end")).lines()
    }

    fn transact(&self, partition: &Partition, values: &[&str], outcome: Outcome) {
        let mut transactor = self.transactor(Protocol::First);
        self.write(&mut transactor, partition, values);
        self.end(&mut transactor, outcome);
    }

    fn open_transaction(&self, partition: &Partition, values: &[&str]) -> Transactor {
        let mut transactor = self.transactor(Protocol::First);
        self.write(&mut transactor, partition, values);
        transactor
    }
}

/// The element of `list` whose `field` is `value`.
#[track_caller]
fn row<'a>(list: &'a Value, field: &str, value: &str) -> &'a Value {
    let found = list.as_array().unwrap().iter().find(|row| row[field] == value);
    found.unwrap_or_else(|| panic!("no {field} is {value}: {list:#}"))
}
