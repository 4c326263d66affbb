//! Vouching, markers, the last stable offset and the aborted list.

use std::ops::Range;

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

use crate::log::{Answer::*, *};

const COMMIT: bool = true;
const ABORT: bool = false;

fn aborted(log: &Log, offsets: Range<i64>) -> Vec<(i64, i64)> {
    log.committed.aborted().overlapping(offsets).iter().map(|found| (found.producer_id, found.first_offset)).collect()
}

#[test]
fn only_the_first_write_of_each_transaction_needs_the_coordinator() {
    at_every_pace(|log| {
        log.expect([
            (batch(0, 0, 1).unvouched(), AskCoordinator),
            (batch(0, 0, 1).vouched(1), Stored(0)),
            (batch(0, 0, 1).unvouched(), Duplicate(0)),
            (batch(0, 1, 1).unvouched(), Stored(1)),
            (batch(1, 0, 1).unvouched(), AskCoordinator),
        ]);
        log.mark(PRODUCER, 0, 1, COMMIT);
        log.expect([(batch(0, 2, 1).unvouched(), AskCoordinator)]);
    });
}

#[test]
fn a_plain_batch_cannot_interrupt_its_producers_transaction() {
    at_every_pace(|log| {
        log.expect([
            (batch(0, 0, 1).vouched(1), Stored(0)),
            (batch(0, 1, 1), WRONG_STATE),
            (batch(1, 0, 1), WRONG_STATE),
            (batch(0, 5, 1), OUT_OF_ORDER),
            (batch(0, 0, 1).by(8), Stored(1)),
        ]);
    });
}

#[test]
fn sequences_run_on_through_a_marker_unless_it_raises_the_epoch() {
    at_every_pace(|log| {
        log.expect([(batch(0, 0, 2).vouched(1), Stored(0))]);
        assert_eq!(log.mark(PRODUCER, 0, 1, COMMIT), Some(2));
        log.expect([(batch(0, 0, 2).vouched(2), Duplicate(0)), (batch(0, 2, 1).vouched(2), Stored(3))]);
        assert_eq!(log.mark(PRODUCER, 1, 2, COMMIT), Some(4));
        log.expect([
            (batch(0, 2, 1).unvouched(), STALE_EPOCH),
            (batch(1, 3, 1).vouched(3), OUT_OF_ORDER),
            (batch(1, 0, 2).vouched(3), Stored(5)),
        ]);
    });
}

#[test]
fn a_marker_that_overtakes_the_coordinators_yes_shuts_the_write_out() {
    for (marker_epoch, expected) in [(0, WRONG_STATE), (1, STALE_EPOCH)] {
        at_every_pace(|log| {
            assert_eq!(log.mark(PRODUCER, marker_epoch, 4, ABORT), Some(0));
            log.expect([(batch(0, 0, 1).vouched(4), expected), (batch(0, 0, 1).vouched(3), expected)]);
        });
    }
}

#[test]
fn a_marker_that_is_sent_again_cannot_end_the_next_transaction() {
    at_every_pace(|log| {
        log.expect([(batch(0, 0, 1).vouched(1), Stored(0))]);
        assert_eq!([log.mark(PRODUCER, 0, 1, ABORT), log.mark(PRODUCER, 0, 1, ABORT)], [Some(1), None]);
        log.expect([(batch(0, 1, 1).vouched(2), Stored(2))]);
        assert_eq!(log.mark(PRODUCER, 0, 1, ABORT), None);
        log.commit_all_but(0);
        assert_eq!(log.committed.last_stable_offset(), 2);
    });
}

#[test]
fn a_marker_with_no_open_transaction_takes_an_offset_but_aborts_nothing() {
    let mut log = Log::new(Pace::Commits);
    assert_eq!(log.mark(PRODUCER, 3, 1, ABORT), Some(0));
    assert_eq!((log.committed.last_stable_offset(), aborted(&log, 0..1)), (1, vec![]));
}

#[test]
fn the_oldest_open_transaction_holds_the_stable_offset_until_its_marker_commits() {
    let mut log = Log::new(Pace::Commits);
    let ends = |log: &Log| (log.committed.last_stable_offset(), log.committed.high_watermark());
    log.expect([
        (anonymous(1), Stored(0)),
        (batch(0, 0, 1).vouched(1), Stored(1)),
        (batch(0, 0, 1).by(8).vouched(2), Stored(2)),
        (batch(0, 1, 1).unvouched(), Stored(3)),
        (anonymous(1), Stored(4)),
    ]);
    log.pace = Pace::StaysInFlight;
    log.mark(PRODUCER, 0, 1, COMMIT);
    log.mark(8, 0, 2, ABORT);
    assert_eq!(ends(&log), (1, 5));
    log.commit_all_but(1);
    assert_eq!(ends(&log), (2, 6));
    log.commit_all_but(0);
    assert_eq!(ends(&log), (7, 7));
}

#[test]
fn deleting_into_a_transaction_neither_lowers_the_stable_offset_nor_hides_its_abort() {
    let mut log = Log::new(Pace::CommitsAndRestarts);
    log.expect([(batch(0, 0, 4).vouched(1), Stored(0))]);
    assert_eq!((log.delete_records(Some(2)), log.committed.last_stable_offset()), (Ok(2), 2));
    assert_eq!(log.mark(PRODUCER, 0, 1, ABORT), Some(4));
    assert_eq!((log.delete_records(Some(4)), aborted(&log, 4..5)), (Ok(4), vec![(PRODUCER, 0)]));
    assert_eq!((log.delete_records(Some(5)), aborted(&log, 0..5)), (Ok(5), vec![]));
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(98), failure_persistence: None, ..Config::default() })]

    /// A step is a producer and either a write or the outcome of its transaction.
    #[test]
    fn the_aborted_list_holds_exactly_those_that_reach_into_the_range(
        steps in prop::collection::vec((0..4usize, any::<Option<bool>>()), 30),
    ) {
        let mut log = Log::new(Pace::Commits);
        let (mut sequences, mut serials, mut open) = ([0; 4], [1; 4], [None; 4]);
        let mut all = Vec::new();
        for (offset, (number, outcome)) in (0..).zip(steps) {
            let producer = number as i64;
            if let Some(commit) = outcome {
                log.mark(producer, 0, serials[number], commit);
                serials[number] += 1;
                all.extend(open[number].take().filter(|_| !commit).map(|first| (producer, first, offset)));
            } else {
                log.expect([(batch(0, sequences[number], 1).by(producer).vouched(serials[number]), Stored(offset))]);
                sequences[number] += 1;
                open[number].get_or_insert(offset);
            }
        }
        for (from, until) in (0..30).flat_map(|from| (from + 1..=30).map(move |until| (from, until))) {
            let reaching = all.iter().filter(|(_, first, marker)| *marker >= from && *first < until);
            let expected: Vec<_> = reaching.map(|(producer, first, _)| (*producer, *first)).collect();
            prop_assert_eq!(aborted(&log, from..until), expected);
        }
    }
}
