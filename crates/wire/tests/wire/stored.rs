//! Reading batches back, ours and those that Kafka's Java client wrote.

use std::ops::ControlFlow;

use bytes::Bytes;
use semel_wire::batch::{
    BatchBuilder, BatchError, BatchHeader, Codec, HEADER_BYTES, for_each_record, marker, split_batches,
};

use crate::forge::{check, edit, honest, join, positions};

fn from_java(name: &str) -> Bytes {
    let mut lines = include_str!("java_batches.txt").lines();
    let hex = lines.find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')).unwrap();
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

#[test]
fn the_checksum_of_the_records_after_any_prefix_follows_from_the_header() {
    for value_bytes in [0, 1, 8191, 131_072, 1_000_003] {
        let value = Vec::from_iter((0..value_bytes).map(|position| (position % 251) as u8));
        let batch = BatchBuilder::new().push(0, None, Some(&value), &[]).finish();
        for prefix in [&[][..], &[0], &[7; 130]] {
            let expected = crc_fast::crc32_iscsi(&[prefix, &batch[HEADER_BYTES..]].concat());
            assert_eq!(BatchHeader::parse(&batch).unwrap().checksum_of_records_after(prefix), expected);
        }
    }
}

#[test]
fn javas_batches_pass_unchanged_and_read_back() {
    for name in ["uncompressed", "gzip", "snappy", "lz4", "zstd", "zstd-level-22"] {
        let batch = from_java(name);
        let valid = check(batch.clone()).unwrap();
        assert_eq!(join(&valid.header, &valid.body), batch);

        let mut rebuilt = BatchBuilder::new().producer(7, 2, 40).transactional(true);
        let outcome = valid.for_each_record(|record| {
            let headers: Vec<_> = record.headers.collect();
            rebuilt.push(record.timestamp, record.key, record.value, &headers);
            ControlFlow::Continue(())
        });
        assert_eq!(outcome, Ok(()));
        assert_eq!(rebuilt.finish(), from_java("uncompressed"), "{name}");
    }
}

#[test]
fn markers_are_the_same_as_javas() {
    for (name, commit) in [("commit", true), ("abort", false)] {
        let ours = marker(7, 2, commit, 5, 1000);
        assert_eq!(ours.header.total_bytes(), 78);
        assert_eq!(join(&ours.header, &ours.body), from_java(name));
    }
}

#[test]
fn compacted_batches_have_gaps_or_no_records() {
    let gapped = edit(&honest(Codec::None), |header, body| {
        (header.base_offset, header.last_offset_delta, header.record_count) = (50, 9, 2);
        *body = vec![12, 0, 2, 6, 1, 1, 0, 12, 0, 4, 14, 1, 1, 0];
    });
    assert_eq!(positions(&gapped), Ok(vec![(53, 101), (57, 102)]));
    for codec in Codec::ALL {
        let emptied = edit(&honest(codec), |header, body| {
            header.record_count = 0;
            body.clear();
        });
        assert_eq!(positions(&emptied), Ok(vec![]));
    }
}

#[test]
fn a_visit_can_stop_early() {
    for codec in Codec::ALL {
        let mut visits = 0;
        let outcome = for_each_record(&honest(codec), |_| {
            visits += 1;
            ControlFlow::Break(())
        });
        assert_eq!((outcome, visits), (Ok(()), 1));
    }
}

#[test]
fn a_changed_value_is_never_read() {
    let mut batch = honest(Codec::None).to_vec();
    batch[200] ^= 1;
    assert!(matches!(positions(&batch), Err(BatchError::WrongChecksum { .. })));
}

#[test]
fn splitting_drops_a_cut_batch_and_stops_at_a_bad_one() {
    let (first, second) = (honest(Codec::None), honest(Codec::Gzip));
    let split = |tail: &[u8]| Vec::from_iter(split_batches([&first, tail].concat().into()));
    assert_eq!(split(&second), [Ok(first.clone()), Ok(second.clone())]);
    for length in 0..second.len() {
        assert_eq!(split(&second[..length]), [Ok(first.clone())]);
    }
    assert_eq!(split(&[0; 99]), [Ok(first.clone()), Err(BatchError::LengthTooSmall(0))]);
}
