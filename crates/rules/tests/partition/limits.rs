//! A full partition refuses what is new to it, and nothing else.

use semel_rules::Refusal;
use wire::ErrorCode;

use crate::log::{Answer::*, *};

const FULL: Answer = Refused(ErrorCode::POLICY_VIOLATION);

#[test]
fn only_unknown_producers_are_refused_past_the_limit() {
    at_every_pace(|log| {
        log.settings.max_producers = 2;
        log.expect([
            (batch(0, 0, 1), Stored(0)),
            (batch(0, 1, 1), Stored(1)),
            (batch(0, 0, 1).by(8), Stored(2)),
            (batch(0, 0, 1).by(9), FULL),
            (batch(0, 0, 1).by(9).vouched(1), FULL),
            (batch(0, 0, 1).by(8), Duplicate(2)),
            (batch(1, 0, 1), Stored(3)),
            (anonymous(1), Stored(4)),
        ]);
        assert_eq!(log.mark(9, 0, 1, false), Some(5));
    });
}

#[test]
fn expiry_makes_room_but_not_for_a_batch_behind_a_refused_one() {
    let log = &mut Log::new(Pace::Commits);
    log.settings.max_producers = 1;
    log.expect([(batch(0, 0, 1), Stored(0)), (batch(0, 0, 1).by(8), FULL)]);
    assert!(log.expire_producers_at(log.settings.producer_expiration_ms.into()).is_empty());
    let behind = Some(Refusal::new(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER, "behind"));
    log.expect([(Batch { behind, ..batch(0, 1, 1).by(8) }, OUT_OF_ORDER), (batch(0, 0, 1).by(8), Stored(1))]);
}

#[test]
fn only_new_transactions_are_refused_until_aborted_ones_are_deleted() {
    let log = &mut Log::new(Pace::CommitsAndRestarts);
    log.settings.max_aborted_transactions = 1;
    log.expect([(batch(0, 0, 1).vouched(1), Stored(0)), (batch(0, 0, 1).by(8).vouched(2), Stored(1))]);
    assert_eq!(log.mark(PRODUCER, 0, 1, false), Some(2));
    log.expect([
        (batch(0, 1, 1).vouched(3), FULL),
        (batch(0, 0, 1).by(8).unvouched(), Duplicate(1)),
        (batch(0, 1, 1).by(8).unvouched(), Stored(3)),
        (batch(0, 0, 1).by(9), Stored(4)),
    ]);
    assert_eq!(log.mark(8, 0, 2, false), Some(5));
    assert_eq!(log.delete_records(None), Ok(6));
    log.expect([(batch(0, 1, 1).vouched(3), Stored(6))]);
}
