//! Which records are dropped, and what is stored in their place.

use std::thread;

use wire::batch::{BatchBuilder, Codec};

use super::{LASTING, numbered, start};
use crate::support::*;

#[test]
fn a_restarted_producer_is_acknowledged_and_its_resend_leaves_a_gap() {
    let (semel, partition) = start();
    assert_eq!(semel.produce(&partition, semel.idempotent_producer().batch(0, &["first#1", "first#2"])), Ok(0));
    let restarted = semel.idempotent_producer();
    assert_eq!(semel.produce(&partition, restarted.batch(0, &["again#2", "new#3", "again#1"])), Ok(2));
    assert_eq!(semel.produce(&partition, restarted.batch(3, &["new#4"])), Ok(5));

    let batches = semel.fetch(&partition, 0, Committed).unwrap().batches;
    let stored = Vec::from_iter(batches.iter().flat_map(|batch| offsets_and_values(batch)));
    assert_eq!(stored, [(0, "first#1"), (1, "first#2"), (3, "new#3"), (5, "new#4")].map(|(at, it)| (at, it.into())));
}

#[test]
fn the_key_counts_and_a_record_without_an_id_is_always_stored() {
    let (semel, partition) = start();
    let records = ["debit=10#7", "credit=10#7", "no key#7", "no id", "a=#bc", "ab=#c"];
    for _again in [false, true] {
        semel.produce(&partition, batch(&records)).unwrap();
    }
    assert_eq!(semel.read(&partition, Committed), [&records[..], &["no id"]].concat());
}

#[test]
fn duplicates_go_in_every_codec_and_within_one_batch() {
    let semel = Semel::start();
    for codec in [Codec::None, Codec::Gzip, Codec::Snappy, Codec::Lz4, Codec::Zstd] {
        let partition = semel.partition_with(&[LASTING]);
        for records in [["a#1", "b#1", "c#2"], ["d#2", "e#3", "f#3"]] {
            semel.produce(&partition, fill(BatchBuilder::new().codec(codec), &records)).unwrap();
        }
        assert_eq!(semel.read(&partition, Committed), ["a#1", "c#2", "e#3"], "{codec:?}");
        assert_eq!(semel.end_offset(&partition), 6);
    }
}

#[test]
fn a_batch_without_duplicates_is_stored_untouched() {
    const CHECKSUM_START: usize = 17;
    let (semel, partition) = start();
    let sent = fill(BatchBuilder::new().codec(Codec::Gzip), &numbered(0..50));
    semel.produce(&partition, sent.clone()).unwrap();
    assert_eq!(semel.fetch(&partition, 0, Committed).unwrap().batches[0][CHECKSUM_START..], sent[CHECKSUM_START..]);
}

#[test]
fn a_batch_of_duplicates_keeps_its_offsets_and_sequences_and_is_served_as_a_marker() {
    let (mut semel, partition) = start();
    semel.produce(&partition, batch(&numbered(0..3))).unwrap();
    let producer = semel.idempotent_producer();
    let resend = producer.batch(0, &numbered(0..3));
    for _after_a_crash in [false, true] {
        assert_eq!(semel.produce(&partition, resend.clone()), Ok(3));
        let [served] = semel.fetch(&partition, 3, Committed).unwrap().headers()[..] else { panic!("not one batch") };
        assert_eq!((served.base_offset, served.record_count, served.producer_id), (5, 1, -1));
        assert!(served.is_control());
        semel.kill_and_resume();
    }
    assert_eq!(semel.produce(&partition, producer.batch(3, &["#3"])), Ok(6));
    assert_eq!(semel.read(&partition, Committed), numbered(0..4));
}

#[test]
fn racing_producers_store_each_id_once() {
    let (semel, partition) = start();
    thread::scope(|scope| {
        for size in [3, 7, 20, 50] {
            let (client, partition) = (semel.new_connection(), &partition);
            scope.spawn(move || {
                let (producer, records) = (client.idempotent_producer(), numbered(0..600));
                let send = |(sequence, chunk): (i32, &[String])| {
                    client.send(&produce_request(&[(partition, producer.batch(sequence, chunk))]))
                };
                for pending in Vec::from_iter((0..).step_by(size).zip(records.chunks(size)).map(send)) {
                    first_offset(client.receive(pending)).unwrap();
                }
            });
        }
    });
    assert_eq!(semel.read(&partition, Committed), numbered(0..600));
}

#[test]
fn the_id_can_be_the_key_or_another_header_in_any_letter_case() {
    let semel = Semel::start();
    let by_key = semel.partition_with(&[LASTING, "dedup.id=key"]);
    semel.append(&by_key, &["a=1", "a=2", "b=1#same", "c=1#same", "no key", "no key"]);
    assert_eq!(semel.read(&by_key, Committed), ["a=1", "b=1#same", "c=1#same", "no key", "no key"]);

    let by_header = semel.partition_with(&[LASTING, "dedup.id=header:Payment"]);
    let mut builder = BatchBuilder::new();
    for name in ["payment", "PAYMENT", "Idempotency-Key", "Idempotency-Key"] {
        builder.push(now_ms(), None, Some(name.as_bytes()), &[(name.as_bytes(), Some(b"1"))]);
    }
    semel.produce(&by_header, builder.finish()).unwrap();
    assert_eq!(semel.read(&by_header, Committed), ["payment", "Idempotency-Key", "Idempotency-Key"]);
}
