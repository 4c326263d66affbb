//! A sink as a child process, with all that it prints in one log.

use std::{
    fs,
    process::{Child, Command, Stdio},
    thread,
};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

use super::eventually;

/// Gets SIGKILL when dropped.
pub struct Process {
    child: Child,
    log: NamedTempFile,
}

#[must_use]
pub struct Exit {
    status: Option<i32>,
    pub log: String,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let stream = || log.as_file().try_clone().unwrap();
        Self { child: command.stdin(Stdio::null()).stdout(stream()).stderr(stream()).spawn().unwrap(), log }
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    #[track_caller]
    pub fn await_log(&mut self, phrase: &str) {
        eventually(&format!("the sink says {phrase:?}"), || {
            let (has_ended, has_said) = (self.child.try_wait().unwrap().is_some(), self.log().contains(phrase));
            assert!(has_said || !has_ended, "the sink ended without saying {phrase:?}");
            has_said
        });
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    #[track_caller]
    pub fn await_exit(mut self) -> Exit {
        eventually("the sink ends", || self.child.try_wait().unwrap().is_some());
        Exit { status: self.child.wait().unwrap().code(), log: self.log() }
    }

    #[track_caller]
    pub fn stop(self) -> Exit {
        self.signal(Signal::TERM);
        self.await_exit()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if thread::panicking() {
            eprintln!("The sink's log:\n{}", self.log());
        }
    }
}

impl Exit {
    #[track_caller]
    pub fn assert(&self, status: i32, phrase: &str) {
        let Self { status: found, log } = self;
        assert!(*found == Some(status) && log.contains(phrase), "{found:?}, where {phrase:?} was expected:\n{log}");
    }

    /// The SQL that ends its error.
    pub fn cure(&self) -> &str {
        &self.log[self.log.rfind("DELETE FROM").or(self.log.rfind("UPDATE ")).unwrap()..]
    }
}
