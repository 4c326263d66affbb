//! How long an id is remembered, and through what.

use std::fs;
use std::time::{Duration, Instant};

use super::{LASTING, numbered, start};
use crate::{compaction, support::*};

/// Sends the record until it is stored a second time.
fn await_forgetting(semel: &Semel, partition: &Partition, record: &str) {
    eventually("the id is forgotten", || {
        semel.append(partition, &[record]);
        semel.read(partition, Committed).iter().filter(|stored| *stored == record).count() == 2
    });
}

#[test]
fn ids_outlive_crashes_and_merges_and_match_no_other() {
    let (mut semel, partition) = start();
    for round in 0..9 {
        semel.produce(&partition, batch(&numbered(round * 3000..round * 3000 + 3500))).unwrap();
        semel.flush_journal();
        if round % 4 == 2 {
            semel.kill_and_resume();
        }
    }
    eventually("files are merged, and the old ones deleted", || {
        semel.flush_journal();
        semel.files_of(&partition, "ids").len() <= 6
    });
    semel.kill_and_resume();
    for records in numbered(0..30_000).chunks(10_000) {
        semel.produce(&partition, batch(records)).unwrap();
    }
    assert!(semel.read(&partition, Committed) == numbered(0..30_000));
}

#[test]
fn ids_outlive_their_records() {
    let mut semel = compaction::launcher().start();
    let compacted = compaction::compacted(&semel, &[LASTING]);
    for record in ["a=1#1", "a=2#2", "end=1"] {
        compaction::roll(&semel, &compacted, record);
    }
    compaction::await_records(&semel, &compacted, &["a=2#2", "end=1"]);
    let (deleted, expired) = (semel.partition_with(&[LASTING]), semel.partition_with(&[LASTING, "retention.ms=1"]));
    semel.append(&deleted, &["a=1#1"]);
    semel.append(&expired, &["a=1#1"]);
    semel.delete_records(&deleted, 1).unwrap();
    eventually("retention has passed", || semel.start_offset(&expired) == 1);
    semel.set(&expired, "retention.ms=-1");
    semel.flush_journal();
    semel.kill_and_resume();

    for (partition, left) in [(&compacted, &["a=2#2", "end=1"][..]), (&deleted, &[]), (&expired, &[])] {
        semel.append(partition, &["a=resent#1"]);
        assert_eq!(semel.read(partition, Committed), left);
    }
}

#[test]
fn an_id_is_forgotten_after_its_window_and_its_file_is_deleted() {
    let semel = Semel::start();
    let (partition, began) = (semel.partition_with(&["dedup.window.ms=1500"]), Instant::now());
    semel.append(&partition, &["#watched"]);
    await_forgetting(&semel, &partition, "#watched");
    assert!(began.elapsed() >= Duration::from_millis(1500));

    semel.set(&partition, LASTING);
    semel.produce(&partition, batch(&numbered(0..200))).unwrap();
    semel.flush_journal();
    assert_eq!(semel.files_of(&partition, "ids").len(), 1);
    semel.set(&partition, "dedup.window.ms=1");
    eventually("the file is deleted", || semel.files_of(&partition, "ids").is_empty());
}

#[test]
fn a_live_topic_starts_and_stops_deduplicating() {
    let mut semel = Semel::start();
    let partition = semel.partition();
    semel.append(&partition, &["before#1"]);
    semel.set(&partition, "dedup.window.ms=60000");
    semel.append(&partition, &["on#1", "dropped#1"]);
    semel.set(&partition, LASTING);
    semel.kill_and_resume();
    semel.append(&partition, &["dropped#1"]);
    semel.set(&partition, "dedup.window.ms=0");
    semel.append(&partition, &["off#1", "off#1"]);
    semel.set(&partition, LASTING);
    semel.append(&partition, &["on again#1", "dropped#1"]);
    assert_eq!(semel.read(&partition, Committed), ["before#1", "on#1", "off#1", "off#1", "on again#1"]);
}

#[test]
fn a_damaged_file_of_ids_refuses_what_it_might_hold() {
    let (mut semel, partition) = start();
    semel.produce(&partition, batch(&numbered(0..200))).unwrap();
    semel.flush_journal();
    semel.stop();
    let file = semel.files_of(&partition, "ids").remove(0);
    let mut bytes = fs::read(&file).unwrap();
    bytes[0] ^= 1;
    fs::write(&file, bytes).unwrap();
    semel.resume();

    assert_eq!(semel.produce(&partition, batch(&numbered(0..200))), Err(ErrorCode::KAFKA_STORAGE_ERROR));
    assert!(semel.process.log().contains(file.to_str().unwrap()));
    semel.append(&partition, &["#200"]);
    assert_eq!(semel.read(&partition, Committed), numbered(0..201));
}

#[test]
fn a_deleted_topic_leaves_no_ids() {
    let (semel, partition) = start();
    semel.produce(&partition, batch(&numbered(0..200))).unwrap();
    semel.flush_journal();
    assert_eq!(semel.files("ids").len(), 1);
    semel.delete_topic(&partition.topic).unwrap();
    eventually("the file is deleted", || semel.files("ids").is_empty());
    let recreated = semel.create(new_topic(&partition.topic, 1, &[LASTING]));
    semel.append(&recreated, &["#0"]);
    assert_eq!(semel.read(&recreated, Committed), ["#0"]);
}
