//! A batch sent behind one that the broker refused gets the same error, and not "out of order".

use semel_rules::{Refusal, partition::Gaps};
use wire::ErrorCode;

use crate::log::{Answer::*, *};

const GROUP: u64 = 20;

fn not_leader() -> Refusal {
    Refusal::new(ErrorCode::NOT_LEADER_OR_FOLLOWER, "not yet")
}

fn after_refusing(refused: &[Batch]) -> Gaps {
    let mut gaps = Gaps::default();
    refused.iter().for_each(|batch| gaps.refused(GROUP, &batch.build().header, &not_leader(), 0));
    gaps
}

fn is_behind(gaps: &Gaps, batch: &Batch) -> bool {
    gaps.behind(GROUP, &batch.build().header, 0) == Some(not_leader())
}

#[test]
fn only_later_batches_of_the_same_producer_and_epoch_are_behind_a_gap() {
    for (refused, sent, expected) in [
        (vec![batch(0, 5, 1)], batch(0, 6, 1), true),
        (vec![batch(0, 5, 1)], batch(0, 5, 1), false),
        (vec![batch(0, 5, 1)], batch(0, 4, 1), false),
        (vec![batch(0, 5, 1)], batch(1, 6, 1), false),
        (vec![batch(0, 5, 1)], batch(0, 6, 1).by(8), false),
        (vec![batch(0, i32::MAX, 1)], batch(0, 0, 1), true),
        (vec![batch(0, 0, 1)], batch(0, i32::MAX, 1), false),
        (vec![batch(0, 5, 1), batch(0, 7, 1)], batch(0, 6, 1), true),
        (vec![batch(0, 7, 1), batch(0, 5, 1)], batch(0, 6, 1), true),
        (vec![batch(0, 5, 1).by(-1)], batch(0, 6, 1).by(-1), false),
    ] {
        assert_eq!(is_behind(&after_refusing(&refused), &sent), expected, "{sent:?} after {refused:?}");
    }
}

#[test]
fn a_gap_belongs_to_one_partition_and_lasts_half_a_minute() {
    let (gaps, next) = (after_refusing(&[batch(0, 5, 1)]), batch(0, 6, 1).build().header);
    let behind = [(GROUP, 29_999), (GROUP, 30_000), (GROUP + 1, 0)].map(|(group, now)| gaps.behind(group, &next, now));
    assert_eq!(behind, [Some(not_leader()), None, None]);
}

#[test]
fn a_gap_does_not_age_while_its_connection_is_muted() {
    let (mut gaps, next) = (after_refusing(&[batch(0, 5, 1)]), batch(0, 6, 1).build().header);
    gaps.muted(100_000);
    gaps.muted(50_000);
    assert_eq!([129_999, 130_000].map(|now| gaps.behind(GROUP, &next, now)), [Some(not_leader()), None]);
}

#[test]
fn a_gap_closes_when_anything_but_an_earlier_batch_is_stored() {
    for (stored, stays_open) in [(batch(0, 4, 1), true), (batch(0, 5, 1), false), (batch(1, 0, 1), false)] {
        let mut gaps = after_refusing(&[batch(0, 5, 1)]);
        gaps.stored(GROUP, &stored.build().header);
        assert_eq!(is_behind(&gaps, &batch(0, 9, 1)), stays_open, "{stored:?}");
    }
}

#[test]
fn a_batch_for_an_unknown_partition_leaves_a_gap_in_any() {
    let mut gaps = Gaps::default();
    gaps.refused_as_unknown(&batch(0, 0, 1).build().header, 0);
    assert!(gaps.behind(GROUP, &batch(0, 1, 1).build().header, 0).is_some());
    assert!(gaps.behind(GROUP, &batch(0, 0, 1).build().header, 0).is_none());
}

#[test]
fn the_earlier_refusal_stands_in_for_out_of_order_and_for_nothing_else() {
    let behind = |batch| Batch { behind: Some(not_leader()), ..batch };
    at_every_pace(|log| {
        log.expect([
            (anonymous(1), Stored(0)),
            (behind(batch(1, 1, 1)), Refused(not_leader().code)),
            (batch(1, 0, 1), Stored(1)),
            (behind(batch(1, 2, 1)), Refused(not_leader().code)),
            (behind(batch(1, 1, 1)), Stored(2)),
            (behind(batch(1, 1, 1)), Duplicate(2)),
            (behind(batch(0, 2, 1)), STALE_EPOCH),
        ]);
    });
}
