//! `semel produce`, where librdkafka by itself would double a record, change one, or leave an outcome in doubt.

use std::{
    io::Write,
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use server::TestBroker;

use crate::clients::*;

fn produce(broker: &TestBroker, flags: &str) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_semel"));
    command.args(["produce", TOPIC, "--bootstrap", &broker.bootstrap()]).args(flags.split_whitespace());
    command.env_remove("SEMEL_CLIENT_CONFIG").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

fn feed(command: &mut Child, line: &str) {
    writeln!(command.stdin.as_mut().unwrap(), "{line}").unwrap();
}

#[track_caller]
fn assert_ends(command: Child, status: i32, phrase: &str) {
    let output = command.wait_with_output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.code() == Some(status) && said.contains(phrase), "{}: {said}", output.status);
}

#[test]
fn a_line_that_times_out_does_not_double_the_next() {
    let broker = TestBroker::start();
    (0..10).for_each(|_| broker.lose_next_ack());
    // Both lines share a batch, and only the first is overdue when it is sent again.
    let timing = "-X linger.ms=2500 -X delivery.timeout.ms=4000 -X retry.backoff.ms=2000 -X retry.backoff.max.ms=2000";
    let mut command = produce(&broker, timing);
    feed(&mut command, "debit");
    thread::sleep(Duration::from_secs(2));
    feed(&mut command, "credit");
    assert_ends(command, 1, "line 1: no acknowledgement came");
    let stored = read(&broker.bootstrap());
    assert!(stored.len() <= 2 && stored == ["debit", "credit"][..stored.len()], "{stored:?}");
}

#[test]
fn a_producer_that_is_fenced_while_it_commits_cannot_be_sure() {
    let broker = TestBroker::start();
    let mut first = produce(&broker, "--transactional-id teller");
    feed(&mut first, "debit");
    let mut watcher = Command::new(env!("CARGO_BIN_EXE_semel"));
    watcher.args(["consume", TOPIC, "--count", "1", "-X", "isolation.level=read_uncommitted"]);
    watcher.args(["--bootstrap", &broker.bootstrap()]).env_remove("SEMEL_CLIENT_CONFIG");
    // It fails until the topic exists.
    assert!((0..100).any(|_| watcher.output().unwrap().stdout == b"debit\n"));
    assert_ends(produce(&broker, "--transactional-id teller"), 0, "Committed 0 records");
    assert_ends(first, 1, "unless the answer to an earlier try was lost");
}

#[test]
fn a_time_of_zero_is_refused_instead_of_replaced() {
    let broker = TestBroker::start();
    let mut command = produce(&broker, "--json");
    feed(&mut command, r#"{"value":"debit","timestamp_ms":0}"#);
    assert_ends(command, 1, "line 1: timestamp_ms cannot be 0");
}

#[test]
fn settings_that_would_raise_the_epoch_are_refused() {
    let broker = TestBroker::start();
    for setting in ["retries=3", "enable.gapless.guarantee=false"] {
        assert_ends(produce(&broker, &format!("-X {setting}")), 2, "twice");
    }
}
