//! Records that could not be deduplicated safely.

use bytes::Bytes;
use wire::batch::{BatchBuilder, Codec};

use super::{LASTING, start};
use crate::support::*;

#[track_caller]
fn assert_refused(semel: &Semel, partition: &Partition, batch: Bytes, code: ErrorCode, cure: &str) {
    let end = semel.end_offset(partition);
    let answer = semel.call(&produce_request(&[(partition, batch)])).responses.remove(0).partition_responses.remove(0);
    assert_eq!(answer.error_code, code);
    assert!(answer.error_message.as_ref().is_some_and(|message| message.contains(cure)), "{answer:?}");
    assert_eq!(semel.end_offset(partition), end);
}

#[test]
fn an_id_that_is_empty_too_long_or_ambiguous() {
    let (semel, partition) = start();
    let (longest, too_long) = (format!("#{}", "x".repeat(1024)), format!("#{}", "x".repeat(1025)));
    let mut ambiguous = BatchBuilder::new();
    ambiguous.push(now_ms(), None, None, &[(b"Idempotency-Key", Some(b"1")), (b"idempotency-key", Some(b"2"))]);
    for (records, cure) in [
        (batch(&["#fine", "#"]), "Give it an id"),
        (batch(&["#fine", &too_long]), "Send a hash"),
        (ambiguous.finish(), "Send the header once"),
    ] {
        assert_refused(&semel, &partition, records, ErrorCode::INVALID_RECORD, cure);
    }
    semel.append(&partition, &["#fine", &longest]);
    assert_eq!(semel.read(&partition, Committed), ["#fine", &longest]);
}

#[test]
fn more_ids_than_a_request_may_have() {
    let (semel, partition) = start();
    semel.set(&partition, "max.message.bytes=8000000");
    let flood = fill(BatchBuilder::new().codec(Codec::Zstd), &vec!["#1"; 500_001]);
    assert_refused(&semel, &partition, flood, ErrorCode::MESSAGE_TOO_LARGE, "Send smaller batches");
}

#[test]
fn a_record_whose_resend_could_reach_another_partition() {
    let semel = Semel::start();
    // The published hashes of "abc", modulo 7: 479470107, 0x352441c2 and 0x1a47e90b.
    for (partitioner, place) in [("murmur2", 479_470_107 % 7), ("crc32", 0x3524_41c2 % 7), ("fnv1a", 0x1a47_e90b % 7)] {
        let first = semel.create(new_topic(&unique_name(), 7, &[LASTING, &format!("dedup.partitioner={partitioner}")]));
        let (right, wrong) = (first.sibling(place), first.sibling((place + 1) % 7));
        assert_eq!(semel.produce(&right, batch(&["abc=1#1"])), Ok(0));
        assert_refused(&semel, &wrong, batch(&["abc=1#1"]), ErrorCode::INVALID_RECORD, "Set dedup.partitioner");
        assert_refused(&semel, &right, batch(&["no key#2"]), ErrorCode::INVALID_RECORD, "Give it a key");
        assert_eq!(semel.produce(&wrong, batch(&["abc=no id", "no key"])), Ok(0));
        assert_eq!(semel.grow(&first.topic, 8, None), Err(ErrorCode::POLICY_VIOLATION));
    }
}

#[test]
fn producers_that_choose_partitions_are_trusted() {
    let semel = Semel::start();
    let first = semel.create(new_topic(&unique_name(), 2, &[LASTING, "dedup.partitioner=any"]));
    assert_eq!(semel.grow(&first.topic, 3, None), Ok(()));
    for partition in [0, 1].map(|index| first.sibling(index)) {
        semel.append(&partition, &["abc=1#1", "no key#2", "abc=2#1"]);
        assert_eq!(semel.read(&partition, Committed), ["abc=1#1", "no key#2"]);
    }
}

#[test]
fn a_setting_that_makes_no_sense() {
    let semel = Semel::start();
    for setting in ["dedup.window.ms=-1", "dedup.id=header:", "dedup.id=value", "dedup.partitioner=sticky"] {
        let refused = semel.try_create(new_topic(&unique_name(), 1, &[setting])).err();
        assert_eq!(refused, Some(ErrorCode::INVALID_CONFIG), "{setting}");
    }
}
