//! Timeouts, markers that are slow to land, and expiry.

use semel_rules::transactions::{Ending::Decided, Phase};
use wire::ErrorCode as E;

use crate::shard::{Version::*, *};

const WEEK_MS: i64 = 7 * 86_400_000;

#[test]
fn a_transaction_is_aborted_the_moment_its_time_is_up_counted_from_its_first_add() {
    story(|s| {
        let producer = s.initialize(None).unwrap();
        s.tick_at(5000);
        s.add(producer, 0).unwrap();
        s.tick_at(5000 + TIMEOUT_MS - 1);
        s.add(producer, 1).unwrap();
        assert_eq!((s.land(), s.leader.next_deadline()), (vec![], Some(5000 + TIMEOUT_MS)));
        s.tick_at(5000 + TIMEOUT_MS);
        let raised = with_epoch(producer, 1);
        assert_eq!(s.land(), [(raised, ABORT); 2]);
        assert_eq!([First, Second].map(|version| s.end(version, producer, COMMIT)), [Err(FENCED); 2]);
        assert_eq!(s.initialize(Some(producer)), Ok(raised));
    });
}

#[test]
fn a_decision_outlasts_the_timeout_and_the_expiry_until_its_markers_land() {
    story(|s| {
        let producer = s.initialize(None).unwrap();
        s.add(producer, 0).unwrap();
        s.end(First, producer, COMMIT).unwrap();
        s.leader.take_deliveries();
        s.tick_at(2 * WEEK_MS);
        assert_eq!((s.initialize(None), s.add(producer, 0)), (Err(BUSY), Err(BUSY)));
        assert_eq!(s.land(), [(producer, COMMIT)]);
        assert_eq!(s.end(First, producer, COMMIT), Ok(Decided(producer)));
    });
}

#[test]
fn only_missing_markers_are_offered_again_but_a_new_leader_offers_all() {
    let s = &mut Shard::new();
    let producer = s.initialize(None).unwrap();
    let serial = s.add(producer, 0).and(s.add(producer, 1)).unwrap();
    s.end(First, producer, COMMIT).unwrap();
    let offered = |s: &mut Shard| {
        Vec::from_iter(s.leader.take_deliveries().iter().map(|offer| (offer.to, offer.marker.coordinator_epoch)))
    };
    assert_eq!(offered(s), [(partition(0), 1), (partition(1), 1)]);
    s.leader.landed(&ID.into(), serial, partition(0), 0);
    s.leader.landed(&ID.into(), serial - 1, partition(1), 0);
    s.tick_at(s.leader.next_deadline().unwrap());
    assert_eq!(offered(s), [(partition(1), 1)]);
    s.fail_over();
    assert_eq!(offered(s), [(partition(0), 2), (partition(1), 2)]);
}

#[test]
fn an_idle_id_is_forgotten_but_its_producer_id_and_serials_are_not_used_again() {
    story(|s| {
        let old = s.initialize(None).unwrap();
        let old_serial = s.add(old, 0).unwrap();
        s.end(First, old, COMMIT).unwrap();
        s.now_ms = 100;
        s.land();
        s.tick_at(100 + WEEK_MS - 1);
        assert_eq!(s.phase(), Some(Phase::Ended { commit: true }));
        s.tick_at(100 + WEEK_MS);
        assert_eq!((s.phase(), s.leader.next_deadline()), (None, None));
        assert_eq!(s.add(old, 0), Err(E::INVALID_PRODUCER_ID_MAPPING));
        let new = s.initialize(Some(old)).unwrap();
        assert!(new.id > old.id && new.epoch == 0 && s.add(new, 0).unwrap() > old_serial);
    });
}
