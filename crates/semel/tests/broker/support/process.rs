//! `semel` as a child process, with a directory for its data and its log.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::{Partition, eventually};

/// How to start a broker, any number of times, on one data directory.
pub struct Launcher {
    directory: TempDir,
    arguments: Vec<String>,
    http: Option<String>,
    environment: Vec<(&'static str, OsString)>,
}

impl Launcher {
    pub fn with_defaults() -> Self {
        let http = Some("127.0.0.1:0".into());
        Self { directory: tempfile::tempdir().unwrap(), arguments: Vec::new(), http, environment: Vec::new() }
    }

    /// A small journal makes the mover run early, and several workers make requests cross threads.
    pub fn new() -> Self {
        Self::with_defaults()
            .set("semel.journal.bytes=1048576")
            .set("semel.workers=3")
            .set("group.initial.rebalance.delay.ms=0")
            .set("log.retention.check.interval.ms=100")
    }

    pub fn set(self, setting: &str) -> Self {
        self.flag("--set", setting)
    }

    pub fn flag(mut self, flag: &str, value: &str) -> Self {
        self.arguments.extend([flag.into(), value.into()]);
        self
    }

    pub fn argument(mut self, argument: &str) -> Self {
        self.arguments.push(argument.into());
        self
    }

    /// `None` leaves the flag out.
    pub fn http(self, address: Option<&str>) -> Self {
        Self { http: address.map(Into::into), ..self }
    }

    pub fn variable(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.environment.push((name, value.into()));
        self
    }

    pub fn data(&self) -> PathBuf {
        self.directory.path().join("data")
    }

    /// The data directory's files that have this extension, in order of name.
    pub fn files(&self, extension: &str) -> Vec<PathBuf> {
        let folders = ["journal", "segments"].map(|folder| fs::read_dir(self.data().join(folder)).unwrap());
        let paths = folders.into_iter().flatten().map(|entry| entry.unwrap().path());
        let mut files: Vec<_> = paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect();
        files.sort();
        files
    }

    /// Those of the partition's topic.
    pub fn files_of(&self, partition: &Partition, extension: &str) -> Vec<PathBuf> {
        let topic_id = partition.topic_id.simple().to_string();
        self.files(extension).into_iter().filter(|path| path.to_string_lossy().contains(&topic_id)).collect()
    }

    pub fn spawn(&self) -> Process {
        self.spawn_on("127.0.0.1:0")
    }

    pub fn spawn_on(&self, address: &str) -> Process {
        self.spawn_with(address, &[])
    }

    /// With more arguments, for this start only.
    pub fn spawn_with(&self, address: &str, more: &[String]) -> Process {
        let place = ["--listen", address, "--data-dir", self.data().to_str().unwrap()].map(String::from);
        self.spawn_only(&[&place, more].concat())
    }

    /// Without `--listen` and `--data-dir`.
    pub fn spawn_only(&self, more: &[String]) -> Process {
        let (_, log) = tempfile::NamedTempFile::new_in(&self.directory).unwrap().keep().unwrap();
        let child = Command::new(env!("CARGO_BIN_EXE_semel"))
            .arg("serve")
            .args(&self.arguments)
            .args(self.http.iter().flat_map(|address| ["--http", address]))
            .args(more)
            .envs(self.environment.iter().cloned())
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(File::create(&log).unwrap())
            .spawn()
            .unwrap();
        Process { child, log }
    }
}

/// Killed when dropped.
pub struct Process {
    child: Child,
    log: PathBuf,
}

pub struct Exit {
    /// `None` if a signal ended the process.
    pub status: Option<i32>,
    pub log: String,
}

impl Exit {
    #[track_caller]
    pub fn assert(&self, status: i32, phrases: &[&str]) {
        assert_eq!(self.status, Some(status), "the log is:\n{}", self.log);
        for phrase in phrases {
            assert!(self.log.contains(phrase), "{phrase:?} is not in the log:\n{}", self.log);
        }
    }
}

impl Process {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    pub fn await_address(&mut self) -> String {
        let mut address = None;
        eventually("the broker listens", || {
            assert!(self.is_running(), "the broker did not start");
            address = self.word_after("listening on ");
            address.is_some()
        });
        address.unwrap()
    }

    /// In the log.
    pub fn word_after(&self, phrase: &str) -> Option<String> {
        Some(self.log().split_once(phrase)?.1.split_once(char::is_whitespace)?.0.into())
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn await_exit(&mut self) -> Exit {
        eventually("the broker exits", || !self.is_running());
        Exit { status: self.child.wait().unwrap().code(), log: self.log() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("The broker's log:\n{}", self.log());
        }
    }
}
