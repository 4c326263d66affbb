use std::{
    collections::BTreeMap,
    io::{self, BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::clients::*;

struct Served {
    process: Child,
    _directory: TempDir,
}

impl Served {
    fn start(arguments: &[&str], stdout: impl Into<Stdio>) -> Self {
        let directory = TempDir::new().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_semel"));
        command.args(["serve", "--http", "127.0.0.1:0", "--data-dir"]).arg(directory.path()).args(arguments);
        Self { process: command.stdout(stdout).stderr(Stdio::piped()).spawn().unwrap(), _directory: directory }
    }

    /// Checks the fields of its ready line, and that it prints nothing else before it exits.
    fn check(mut self, check: impl FnOnce(BTreeMap<&str, &str>)) {
        let (mut stdout, mut line) = (BufReader::new(self.process.stdout.take().unwrap()), String::new());
        stdout.read_line(&mut line).unwrap();
        let fields = line.strip_prefix("ready ").and_then(|rest| rest.strip_suffix('\n')).expect("a ready line");
        check(fields.split(' ').map(|field| field.split_once('=').unwrap()).collect());
        self.stop();
        assert_eq!(io::read_to_string(stdout).unwrap(), "");
    }

    fn stop(&mut self) {
        kill_process(Pid::from_child(&self.process), Signal::TERM).unwrap();
        assert_eq!(self.process.wait().unwrap().code(), Some(0));
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn it_names_the_ports_that_were_taken_once_they_serve() {
    for peering in [&[][..], &["--peer-listen", "127.0.0.1:0"]] {
        Served::start(&[&["--listen", "127.0.0.1:0"], peering].concat(), Stdio::piped()).check(|fields| {
            assert_eq!(Vec::from_iter(fields.keys()), [&"bootstrap", &"http"]);
            assert!(get(fields["http"], "/health/ready").starts_with("HTTP/1.1 200"));
            write(&producer(fields["bootstrap"], PLAIN), "debit");
            assert_eq!(read(fields["bootstrap"]), ["debit"]);
        });
    }
}

#[test]
fn it_names_each_of_several_listeners() {
    let listeners = "--set=listeners=INSIDE://127.0.0.1:0,OUTSIDE://127.0.0.1:0";
    let protocols = "--set=listener.security.protocol.map=INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT";
    Served::start(&[listeners, protocols], Stdio::piped()).check(|fields| {
        assert_eq!(fields["bootstrap"], fields["listener.INSIDE"]);
        assert_ne!(fields["bootstrap"], fields["listener.OUTSIDE"]);
        write(&producer(fields["listener.INSIDE"], PLAIN), "debit");
        assert_eq!(read(fields["listener.OUTSIDE"]), ["debit"]);
    });
}

#[test]
fn a_broker_that_cannot_start_prints_none() {
    let mut served = Served::start(&["--listen", "127.0.0.1:0", "--set", "num.partitions=0"], Stdio::piped());
    assert_eq!(io::read_to_string(served.process.stdout.take().unwrap()).unwrap(), "");
    assert_eq!(served.process.wait().unwrap().code(), Some(2));
}

#[test]
fn a_broker_whose_output_nobody_reads_goes_on() {
    let (_, closed) = io::pipe().unwrap();
    let mut served = Served::start(&["--listen", "127.0.0.1:0"], closed);
    let mut log = BufReader::new(served.process.stderr.take().unwrap()).lines().map(Result::unwrap);
    let address = log.find_map(|line| Some(line.split_once("listening on ")?.1.to_owned())).unwrap();
    write(&producer(&address, PLAIN), "debit");
    assert_eq!(read(&address), ["debit"]);
    served.stop();
}
