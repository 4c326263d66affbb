//! The sequence check. Batches are written as `batch(epoch, first sequence, records)`.

use semel_rules::{partition::Decision, settings::TimestampType};

use crate::log::{Answer::*, *};

const DAY_MS: i64 = 86_400_000;

#[test]
fn each_of_the_five_latest_batches_gets_its_offset_again() {
    at_every_pace(|log| {
        log.expect((0..6).map(|number| (batch(0, 2 * number, 2), Stored(2 * i64::from(number)))));
        log.expect((1..6).map(|number| (batch(0, 2 * number, 2), Duplicate(2 * i64::from(number)))));
        log.expect([(batch(0, 0, 2), OUT_OF_ORDER), (batch(0, 12, 1), Stored(12))]);
    });
}

#[test]
fn only_the_next_sequence_is_accepted() {
    at_every_pace(|log| {
        log.expect([
            (batch(0, 0, 3), Stored(0)),
            (batch(0, 4, 1), OUT_OF_ORDER),
            (batch(0, 2, 2), OUT_OF_ORDER),
            (batch(0, 0, 2), OUT_OF_ORDER),
            (batch(0, 1, 2), OUT_OF_ORDER),
            (batch(0, 0, 4), OUT_OF_ORDER),
            (Batch { timestamp: 99, ..batch(0, 0, 3) }, Duplicate(0)),
            (batch(0, 3, 1), Stored(3)),
        ]);
    });
}

#[test]
fn a_higher_epoch_starts_at_zero_and_shuts_out_the_lower() {
    at_every_pace(|log| {
        log.expect([
            (batch(3, 0, 1), Stored(0)),
            (batch(3, 1, 1), Stored(1)),
            (batch(2, 2, 1), STALE_EPOCH),
            (batch(5, 2, 1), OUT_OF_ORDER),
            (batch(3, 1, 1), Duplicate(1)),
            (batch(5, 0, 1), Stored(2)),
            (batch(3, 1, 1), STALE_EPOCH),
            (batch(5, 1, 1), Stored(3)),
        ]);
    });
}

#[test]
fn an_unknown_producer_starts_anywhere_unless_it_must_have_overtaken_its_first_batch() {
    at_every_pace(|log| {
        log.expect([
            (batch(0, 5, 1), OUT_OF_ORDER),
            (anonymous(1), Stored(0)),
            (Batch { starts_at_zero: true, ..batch(0, 5, 1).vouched(1) }, OUT_OF_ORDER),
            (batch(9, 5, 1), Stored(1)),
            (batch(9, 6, 1), Stored(2)),
        ]);
    });
}

#[test]
fn producers_do_not_share_sequences_and_one_with_no_id_has_none() {
    at_every_pace(|log| {
        log.expect([
            (batch(1, 0, 1), Stored(0)),
            (batch(0, 0, 1).by(8), Stored(1)),
            (anonymous(2), Stored(2)),
            (anonymous(2), Stored(4)),
            (batch(1, 1, 1), Stored(6)),
        ]);
    });
}

#[test]
fn zero_follows_the_largest_sequence_between_batches_and_inside_one() {
    for (records, next) in [(2, 0), (3, 1), (5, 3)] {
        at_every_pace(|log| {
            log.expect([
                (anonymous(1), Stored(0)),
                (batch(0, i32::MAX - 1, records), Stored(1)),
                (batch(0, next + 1, 1), OUT_OF_ORDER),
                (batch(0, next, 1), Stored(1 + i64::from(records))),
                (batch(0, i32::MAX - 1, records), Duplicate(1)),
            ]);
        });
    }
}

#[test]
fn a_batch_that_never_committed_is_forgotten_with_its_leader() {
    let mut log = Log::new(Pace::CommitsOneBehind);
    log.expect([(batch(0, 0, 1), Stored(0)), (batch(0, 1, 1), Stored(1))]);
    log.restart();
    log.expect([(batch(0, 2, 1), OUT_OF_ORDER), (batch(0, 0, 1), Duplicate(0)), (batch(0, 1, 1), Stored(1))]);
}

#[test]
fn a_producer_outlives_its_records() {
    let mut log = Log::new(Pace::CommitsAndRestarts);
    log.expect([(batch(0, 0, 2), Stored(0))]);
    assert_eq!(log.delete_records(None), Ok(2));
    log.expect([(batch(0, 0, 2), Duplicate(0)), (batch(0, 3, 1), OUT_OF_ORDER)]);
}

#[test]
fn a_producer_expires_by_the_brokers_clock_and_never_in_a_transaction() {
    let mut log = Log::new(Pace::CommitsAndRestarts);
    log.now_ms = 10 * DAY_MS;
    log.expect([(batch(0, 0, 1), Stored(0)), (batch(0, 0, 1).by(8).vouched(1), Stored(1))]);
    assert_eq!(log.expire_producers_at(11 * DAY_MS - 1), [PRODUCER, 8]);
    assert_eq!(log.expire_producers_at(11 * DAY_MS), [8]);
    log.expect([(batch(0, 0, 1), Stored(2))]);
    assert_eq!(log.expire_producers_at(20 * DAY_MS), [8]);
    log.mark(8, 0, 1, true);
    assert_eq!(log.expire_producers_at(21 * DAY_MS - 1), [8]);
    assert!(log.expire_producers_at(21 * DAY_MS).is_empty());
}

#[test]
fn a_write_in_flight_keeps_its_producer_from_expiring() {
    let mut log = Log::new(Pace::Commits);
    log.expect([(batch(0, 0, 1), Stored(0))]);
    (log.pace, log.now_ms) = (Pace::StaysInFlight, DAY_MS);
    log.expect([(batch(0, 1, 1), Stored(1))]);
    log.expire_producers_at(DAY_MS);
    log.commit_all_but(0);
    log.expect([(batch(0, 0, 1), Duplicate(0)), (batch(0, 1, 1), Duplicate(1))]);
}

#[test]
fn a_duplicate_is_told_the_time_of_the_original() {
    at_every_pace(|log| {
        log.settings.timestamp_type = TimestampType::LogAppendTime;
        log.now_ms = 500;
        let Decision::Append(_, header, original) = log.decide(batch(0, 0, 1)) else { panic!("not stored") };
        assert_eq!((header.max_timestamp, original.log_append_time), (500, Some(500)));
        log.now_ms = 900;
        assert_eq!(log.decide(batch(0, 0, 1)), Decision::Duplicate(original));
    });
}
