//! When a pass is due, and which segments it merges.

use semel_rules::{
    partition::{
        Decision, Partition, PartitionFact, PartitionLeader, Role, Write, compaction::may_merge, retention::Segment,
    },
    settings::{Scope, Settings},
};
use wire::batch::{BatchBuilder, HEADER_BYTES, ValidBatch};

use crate::log::{DAY_MS, Log, header, settings};

fn until(log: &Log) -> Option<i64> {
    log.need().map(|need| need.until_offset)
}

#[test]
fn only_the_compact_policy_compacts() {
    for (policy, expected) in [("delete", None), ("", None), ("compact", Some(1)), ("delete, compact", Some(1))] {
        assert_eq!(until(Log::new(&[("cleanup.policy", policy)]).write("a=1").roll()), expected, "{policy}");
    }
}

#[test]
fn the_dirty_share_must_exceed_the_ratio() {
    let mut log = Log::new(&[]);
    assert_eq!(until(log.write("a=1").roll().compact()), None);
    assert_eq!(until(log.write("b=1").roll()), None);
    assert_eq!(until(log.write("c=1").roll()), Some(3));
}

#[test]
fn a_crowd_of_tiny_segments_counts_for_more_than_its_bytes() {
    let mut log = Log::new(&[]);
    log.write(&format!("a={}", "x".repeat(100_000))).roll().compact();
    for _ in 0..100 {
        assert_eq!(until(log.write("b=1").roll()), None);
    }
    assert_eq!(until(log.write("b=1").roll()), Some(102));
}

#[test]
fn young_segments_and_all_after_them_wait_for_the_least_lag() {
    let mut log = Log::new(&[("min.compaction.lag.ms", "1000")]);
    log.write("a=1").roll().wait(500).write("a=2").roll();
    log.write_batch(&BatchBuilder::new().push(0, Some(b"old"), None, &[]).finish(), Role::Plain).roll();
    assert_eq!(until(log.wait(499)), None);
    assert_eq!(until(log.wait(1)), Some(1));
    assert_eq!(until(log.wait(500)), Some(3));
}

#[test]
fn without_a_least_lag_a_record_from_the_future_delays_nothing() {
    let batch = BatchBuilder::new().push(9 * DAY_MS, Some(b"a"), None, &[]).finish();
    assert_eq!(until(Log::eager().write_batch(&batch, Role::Plain).roll()), Some(1));
}

#[test]
fn the_greatest_lag_overrides_the_ratio_and_goes_first() {
    let mut log = Log::new(&[("max.compaction.lag.ms", "1000"), ("min.cleanable.dirty.ratio", "1")]);
    assert_eq!(until(log.write("a=1").wait(900).write("a=2").roll().wait(99)), None);
    assert!(log.wait(1).need().unwrap().urgency > Log::eager().write("a=1").roll().need().unwrap().urgency);
}

#[test]
fn the_greatest_lag_closes_segments_of_compacted_topics() {
    for (policy, expected) in [("compact", [true, false, true]), ("delete", [true, false, false])] {
        let settings = settings(&[("cleanup.policy", policy), ("max.compaction.lag.ms", "1000")]);
        let bytes = BatchBuilder::new().push(0, Some(b"a"), None, &[]).finish();
        let batch = ValidBatch { header: header(&bytes), body: bytes.slice(HEADER_BYTES..) };
        let partition = Partition::default();
        let mut leader = PartitionLeader::new(&partition, 1);
        let starts_segment = [0, 1000, 1001].map(|now_ms| {
            let write = Write { batch: &batch, starts_at_zero: false, vouched: None, behind: None };
            match leader.write(&partition, write, &settings, now_ms) {
                Decision::Append(PartitionFact::Appended(append), ..) => append.starts_segment,
                other => panic!("{other:?}"),
            }
        });
        assert_eq!(starts_segment, expected, "{policy}");
    }
}

#[test]
fn an_expired_tombstone_calls_for_a_pass_over_the_clean_part_alone() {
    let mut log = Log::new(&[]);
    log.write("a= b=1 c=1 d=1").roll().compact().write("b=").roll();
    assert_eq!(log.wait(DAY_MS).compact().show(), "1:b=1* 2:c=1* 3:d=1* 4:b=");
    assert_eq!(until(log.wait(DAY_MS)), None);
}

#[test]
fn merging_stops_at_half_a_segment_and_delays_retention_little() {
    let at = |last_append_ms| Segment { end_offset: 0, bytes: 0, max_timestamp: 0, first_append_ms: 0, last_append_ms };
    let compact = settings(&[("segment.bytes", "2000000")]);
    assert!(may_merge(999_999, &at(0), &at(100 * DAY_MS), &compact));
    assert!(!may_merge(1_000_000, &at(0), &at(0), &compact));
    let expiring = settings(&[("cleanup.policy", "compact,delete"), ("retention.ms", "4000")]);
    assert!(may_merge(0, &at(1000), &at(1999), &expiring));
    assert!(!may_merge(0, &at(1999), &at(2000), &expiring));
}

#[test]
fn settings_outside_kafkas_bounds_are_refused() {
    let refused: [&[(&str, &str)]; 6] = [
        &[("min.cleanable.dirty.ratio", "1.1")],
        &[("min.cleanable.dirty.ratio", "NaN")],
        &[("delete.retention.ms", "-1")],
        &[("max.compaction.lag.ms", "0")],
        &[("min.compaction.lag.ms", "2"), ("max.compaction.lag.ms", "1")],
        &[("cleanup.policy", "compacted")],
    ];
    for given in refused {
        let given = given.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        assert!(Settings::default().with(Scope::Topic, &given).is_err(), "{given:?}");
    }
}
