//! Compaction as a client sees it, on a broker that is otherwise quiet.

use std::collections::BTreeMap;
use std::time::Duration;
use std::{fs, thread};

use crate::support::*;

pub fn launcher() -> Launcher {
    Launcher::new().set("log.cleaner.backoff.ms=0")
}

pub fn compacted(semel: &Semel, more: &[&str]) -> Partition {
    let eager = ["cleanup.policy=compact", "min.cleanable.dirty.ratio=0", "segment.ms=20"];
    let is_overridden = |setting: &&str| more.iter().any(|other| other.split('=').next() == setting.split('=').next());
    semel.partition_with(&Vec::from_iter(
        eager.into_iter().filter(|one| !is_overridden(one)).chain(more.iter().copied()),
    ))
}

/// Puts `record` in a new segment, which closes the one before.
pub fn roll(semel: &Semel, partition: &Partition, record: &str) {
    thread::sleep(Duration::from_millis(30));
    semel.append(partition, &[record]);
}

#[track_caller]
pub fn await_records(semel: &Semel, partition: &Partition, expected: &[&str]) {
    eventually(&format!("only {expected:?} is left"), || semel.read(partition, Uncommitted) == expected);
}

#[test]
fn the_latest_records_stay_at_their_offsets_in_one_file() {
    let mut semel = launcher().start();
    let partition = compacted(&semel, &[]);
    semel.produce(&partition, batch(&["a=1", "b=1", "c=1"])).unwrap();
    for record in ["a=2", "c=2", "a=3", "end=1"] {
        roll(&semel, &partition, record);
    }
    await_records(&semel, &partition, &["b=1", "c=2", "a=3", "end=1"]);
    eventually("the old files are deleted", || {
        let files = semel.files_of(&partition, "segment");
        files.iter().filter(|file| !file.to_string_lossy().contains("00006-0.")).count() == 1
    });
    semel.kill_and_resume();
    assert_eq!(semel.fetch(&partition, 0, Committed).unwrap().base_offsets(), [0, 4, 5]);
    assert_eq!(semel.fetch(&partition, 3, Committed).unwrap().base_offsets(), [4, 5]);
    assert_eq!((semel.start_offset(&partition), semel.end_offset(&partition)), (0, 7));
}

#[test]
fn a_tombstone_goes_with_no_further_write_even_after_a_restart() {
    let mut semel = launcher().start();
    let partition = compacted(&semel, &["delete.retention.ms=3000"]);
    semel.produce(&partition, batch(&["a=1", "b=1", "a="])).unwrap();
    roll(&semel, &partition, "end=1");
    eventually("the old value is gone", || semel.read(&partition, Committed)[0] == "b=1");
    semel.kill_and_resume();
    await_records(&semel, &partition, &["b=1", "end=1"]);
}

#[test]
fn a_reader_gets_up_to_an_open_transaction_over_records_that_are_all_gone() {
    let semel = launcher().start();
    let partition = compacted(&semel, &["delete.retention.ms=0"]);
    let [mut aborting, mut open] = Protocol::BOTH.map(|protocol| semel.transactor(protocol));
    semel.write(&mut aborting, &partition, &["a=1", "b=1"]);
    semel.end(&mut aborting, Abort);
    thread::sleep(Duration::from_millis(30));
    semel.write(&mut open, &partition, &["a=2"]);
    roll(&semel, &partition, "a=3");
    let fetch = |offset| semel.fetch(&partition, offset, Committed).unwrap();
    eventually("only a placeholder is left", || {
        fetch(0).headers().iter().map(|header| (header.base_offset, header.producer_id)).eq([(2, -1)])
    });
    for offset in 0..3 {
        let fetched = fetch(offset);
        assert_eq!((fetched.base_offsets(), fetched.last_stable, fetched.aborted), (vec![2], 3, Some(vec![])));
    }
    assert_eq!(semel.read(&partition, Uncommitted), ["a=2", "a=3"]);
}

#[test]
fn a_transaction_that_is_half_compacted_stays_aborted() {
    let mut semel = launcher().start();
    let partition = compacted(&semel, &["segment.ms=3600000", "segment.bytes=1048576"]);
    let mut transactor = semel.transactor(Protocol::Second);
    let large = format!("a={}", "x".repeat(600_000));
    semel.append(&partition, &["a=kept"]);
    semel.write(&mut transactor, &partition, &[&large]);
    semel.write(&mut transactor, &partition, &[&large]);
    semel.end(&mut transactor, Abort);
    semel.write(&mut transactor, &partition, &["b=1"]);
    semel.end(&mut transactor, Commit);
    await_records(&semel, &partition, &["a=kept", &large, "b=1"]);
    assert_eq!(semel.read(&partition, Committed), ["a=kept", "b=1"]);
    semel.flush_journal();
    semel.kill_and_resume();
    assert_eq!(semel.read(&partition, Committed), ["a=kept", "b=1"]);
}

#[test]
fn a_resend_is_known_when_its_record_is_gone() {
    let mut semel = launcher().start();
    let (partition, producer) = (compacted(&semel, &[]), semel.idempotent_producer());
    semel.produce(&partition, producer.batch(0, &["a=1"])).unwrap();
    semel.append(&partition, &["a=2"]);
    roll(&semel, &partition, "end=1");
    await_records(&semel, &partition, &["a=2", "end=1"]);
    semel.kill_and_resume();
    assert_eq!(semel.produce(&partition, producer.batch(0, &["a=1"])), Ok(0));
    assert_eq!(semel.produce(&partition, producer.batch(1, &["a=3"])), Ok(3));
}

#[test]
fn retention_and_deletion_free_compacted_files() {
    let semel = launcher().start();
    let expiring = compacted(&semel, &["cleanup.policy=compact,delete", "retention.ms=3000"]);
    let [trimmed, deleted] = [(); 2].map(|()| compacted(&semel, &["cleanup.policy=compact,delete"]));
    for partition in [&expiring, &trimmed, &deleted] {
        semel.append(partition, &["a=1", "a=2"]);
        roll(&semel, partition, "end=1");
        eventually("the old value is gone", || semel.read(partition, Committed).first().is_none_or(|one| one != "a=1"));
    }
    semel.delete_records(&trimmed, LATEST).unwrap();
    semel.delete_topic(&deleted.topic).unwrap();
    eventually("no file is left", || semel.files("segment").is_empty());
}

#[test]
fn more_keys_than_the_buffer_holds_are_compacted_through_kills() {
    const KEYS: usize = 30_000;
    let mut semel = launcher().set("log.cleaner.dedupe.buffer.size=1048576").start();
    let partition = compacted(&semel, &[]);
    let mut latest = BTreeMap::new();
    for round in 0..3 {
        for first in (0..KEYS).step_by(5000) {
            let records = Vec::from_iter((first..first + 5000).map(|key| format!("{key:05}={round}")));
            semel.produce(&partition, batch(&records)).unwrap();
            latest.extend((first..).zip(records));
        }
        thread::sleep(Duration::from_millis(300));
        semel.kill_and_resume();
    }
    roll(&semel, &partition, "end=1");
    let expected = Vec::from_iter(latest.into_values().chain(["end=1".into()]));
    eventually("each key is left once", || semel.read(&partition, Committed) == expected);
}

#[test]
fn a_damaged_segment_is_reported_and_left_while_others_are_compacted() {
    let mut semel = launcher().set("log.cleaner.enable=false").start();
    let [damaged, sound] = [(); 2].map(|()| compacted(&semel, &[]));
    for partition in [&damaged, &sound] {
        semel.append(partition, &["a=1", "a=2"]);
        roll(&semel, partition, "end=1");
    }
    semel.flush_journal();
    assert_eq!(semel.read(&sound, Committed), ["a=1", "a=2", "end=1"]);
    semel.stop();
    let files = semel.files_of(&damaged, "segment");
    let mut bytes = fs::read(&files[0]).unwrap();
    bytes[100] ^= 1;
    fs::write(&files[0], bytes).unwrap();

    let semel = semel.launcher.set("log.cleaner.enable=true").start();
    await_records(&semel, &sound, &["a=2", "end=1"]);
    eventually("the damage is reported", || semel.process.log().contains("compaction is put off"));
    assert_eq!(semel.files_of(&damaged, "segment"), files);
}

#[test]
fn a_live_topic_starts_and_stops_being_compacted_and_a_restart_keeps_that() {
    let mut semel = launcher().start();
    let (partition, control) = (compacted(&semel, &["cleanup.policy=delete"]), compacted(&semel, &[]));
    semel.append(&partition, &["a=1", "no key", "a=2"]);
    roll(&semel, &partition, "end=1");
    semel.set(&partition, "cleanup.policy=compact");
    await_records(&semel, &partition, &["a=2", "end=1"]);

    semel.set(&partition, "cleanup.policy=delete");
    semel.kill_and_resume();
    for partition in [&partition, &control] {
        semel.append(partition, &["a=3", "a=4"]);
        roll(&semel, partition, "end=2");
    }
    await_records(&semel, &control, &["a=4", "end=2"]);
    semel.flush_journal();
    semel.kill_and_resume();
    semel.append(&partition, &["no key"]);
    assert_eq!(semel.read(&partition, Committed), ["a=2", "end=1", "a=3", "a=4", "end=2", "no key"]);
}
