//! Where segments begin, and how the log's start moves up.

use semel_rules::{
    partition::{
        Decision, PartitionFact,
        retention::{Segment, expired_through},
    },
    settings::{CleanupPolicy, Settings},
};
use wire::ErrorCode;

use crate::log::{Batch, Log, Pace, anonymous, at_every_pace};

const COMPACT_ONLY: CleanupPolicy = CleanupPolicy { delete: false, compact: true };

/// Of segments with ten offsets and a hundred bytes each, last appended to at 500. It is now 1000.
fn expired(max_timestamps: [i64; 3], settings: &Settings) -> Option<i64> {
    let segments = (1..).zip(max_timestamps).map(|(number, max_timestamp)| Segment {
        end_offset: 10 * number,
        bytes: 100,
        max_timestamp,
        first_append_ms: 0,
        last_append_ms: 500,
    });
    expired_through(segments, settings, 1000)
}

#[test]
fn segments_expire_from_the_oldest_on_by_age_or_by_size() {
    for (max_timestamps, retention_ms, retention_bytes, expected) in [
        ([100, 200, 300], -1, -1, None),
        ([100, 200, 300], 900, -1, None),
        ([100, 200, 300], 899, -1, Some(10)),
        ([100, 200, 300], 0, -1, Some(30)),
        ([100, 5000, 300], 0, -1, Some(10)),
        ([-1, -1, 900], 500, -1, None),
        ([-1, -1, 900], 499, -1, Some(20)),
        ([100, 200, 300], -1, 201, None),
        ([100, 200, 300], -1, 200, Some(10)),
        ([100, 200, 300], -1, 1, Some(20)),
        ([100, 200, 300], -1, 0, Some(30)),
        ([5000, 200, 900], 500, 200, Some(20)),
    ] {
        let settings = Settings { retention_ms, retention_bytes, ..Settings::default() };
        assert_eq!(expired(max_timestamps, &settings), expected, "{max_timestamps:?} {retention_ms} {retention_bytes}");
        assert_eq!(expired(max_timestamps, &Settings { cleanup_policy: COMPACT_ONLY, ..settings }), None);
    }
}

fn starts_segment(log: &mut Log, now_ms: i64, timestamp: i64) -> bool {
    log.now_ms = now_ms;
    match log.decide(Batch { timestamp, ..anonymous(1) }) {
        Decision::Append(PartitionFact::Appended(append), ..) => append.starts_segment,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_segment_ends_before_it_would_be_too_large() {
    at_every_pace(|log| {
        log.settings.segment_bytes = 2 * anonymous(1).build().header.total_bytes() as i32;
        assert_eq!([0; 5].map(|time| starts_segment(log, time, time)), [true, false, true, false, true]);
    });
}

#[test]
fn a_segment_ends_when_it_is_too_old_by_either_clock() {
    at_every_pace(|log| {
        log.settings.segment_ms = 100;
        for (now_ms, timestamp, expected) in
            [(0, 0, true), (100, 100, false), (101, 0, true), (101, 101, true), (202, -1, true), (202, 9000, false)]
        {
            assert_eq!(starts_segment(log, now_ms, timestamp), expected, "record of {timestamp} at {now_ms}");
        }
    });
}

#[test]
fn a_log_that_was_emptied_goes_on_in_a_new_segment() {
    let mut log = Log::new(Pace::Commits);
    log.write(anonymous(2));
    assert_eq!((log.delete_records(Some(1)), starts_segment(&mut log, 0, 0)), (Ok(1), false));
    assert_eq!((log.delete_records(None), starts_segment(&mut log, 0, 0)), (Ok(3), true));
}

#[test]
fn deletion_never_goes_back_or_past_what_has_committed() {
    let mut log = Log::new(Pace::Commits);
    log.write(anonymous(5));
    log.pace = Pace::StaysInFlight;
    log.write(anonymous(5));
    let out_of_range = Err(ErrorCode::OFFSET_OUT_OF_RANGE);
    let starts = [Some(6), Some(-2), Some(3), Some(1), None].map(|offset| log.delete_records(offset));
    assert_eq!(starts, [out_of_range, out_of_range, Ok(3), Ok(3), Ok(5)]);
    log.commit_all_but(0);
    assert_eq!((log.committed.start_offset(), log.committed.high_watermark()), (5, 10));
    log.settings.cleanup_policy = COMPACT_ONLY;
    assert_eq!(log.delete_records(Some(6)), Err(ErrorCode::POLICY_VIOLATION));
}
