//! Running out of epochs. No client gets 32767, which is kept for markers.

use std::{collections::BTreeSet, sync::Arc};

use semel_rules::transactions::{Ending::Decided, ProducerIdentity, TransactionCoordinator};
use wire::ErrorCode as E;

use crate::shard::{Version::*, *};

const LAST: i16 = i16::MAX - 1;

fn successor(old: ProducerIdentity) -> ProducerIdentity {
    ProducerIdentity { id: old.id + 1, epoch: 0 }
}

#[test]
fn initializing_past_the_last_epoch_gives_a_new_producer_id_once() {
    story(|s| {
        let old = s.start_at_epoch(LAST - 1);
        let last = with_epoch(old, LAST);
        assert_eq!(s.initialize(Some(old)), Ok(last));
        assert_eq!([s.initialize(Some(last)), s.initialize(Some(last))], [Ok(successor(old)); 2]);
        assert_eq!((s.initialize(Some(old)), s.add(last, 0)), (Err(FENCED), Err(FENCED)));
    });
}

#[test]
fn a_new_instance_at_the_last_epoch_fences_the_old_one_with_the_reserved_epoch() {
    story(|s| {
        let old = s.start_at_epoch(LAST);
        s.add(old, 0).unwrap();
        assert_eq!(s.initialize(None), Err(BUSY));
        assert_eq!(s.land(), [(with_epoch(old, i16::MAX), ABORT)]);
        assert_eq!(s.initialize(None), Ok(with_epoch(successor(old), 1)));
        assert_eq!((s.initialize(Some(old)), s.add(old, 0)), (Err(FENCED), Err(E::INVALID_PRODUCER_ID_MAPPING)));
    });
}

#[test]
fn the_first_version_goes_on_at_the_last_epoch() {
    story(|s| {
        let producer = s.start_at_epoch(LAST);
        for commit in [COMMIT, ABORT] {
            s.add(producer, 0).unwrap();
            assert_eq!(s.end(First, producer, commit), Ok(Decided(producer)));
            assert_eq!(s.land(), [(producer, commit)]);
        }
    });
}

#[test]
fn the_second_version_changes_the_producer_id_at_the_last_epoch_and_knows_the_retry() {
    for (commit, opposite_gets) in [(COMMIT, E::INVALID_TXN_STATE), (ABORT, FENCED)] {
        story(|s| {
            let old = s.start_at_epoch(LAST);
            let new = successor(old);
            s.add(old, 0).unwrap();
            assert_eq!([s.end(Second, old, commit), s.end(Second, old, commit)], [Ok(Decided(new)), Err(BUSY)]);
            assert_eq!(s.land(), [(with_epoch(old, i16::MAX), commit)]);
            assert_eq!(
                [s.end(Second, old, commit), s.end(Second, old, !commit)],
                [Ok(Decided(new)), Err(opposite_gets)]
            );
            s.add(new, 0).unwrap();
            assert_eq!(s.end(Second, old, commit), Err(FENCED));
            assert_eq!(s.end(Second, new, COMMIT), Ok(Decided(with_epoch(new, 1))));
            assert_eq!(s.end(Second, old, commit), Err(E::INVALID_PRODUCER_ID_MAPPING));
        });
    }
}

#[test]
fn a_producer_that_timed_out_at_the_last_epoch_can_learn_its_new_id() {
    story(|s| {
        let old = s.start_at_epoch(LAST);
        s.add(old, 0).unwrap();
        s.tick_at(TIMEOUT_MS);
        assert_eq!(s.land(), [(with_epoch(old, i16::MAX), ABORT)]);
        assert_eq!([s.end(First, old, COMMIT), s.end(First, old, ABORT), s.end(Second, old, COMMIT)], [Err(FENCED); 3]);
        assert_eq!(s.end(Second, old, ABORT), Ok(Decided(successor(old))));
        assert_eq!(s.initialize(Some(old)), Ok(successor(old)));
    });
}

#[test]
fn the_reserved_epoch_and_negative_ones_are_fenced() {
    story(|s| {
        let producer = s.start_at_epoch(LAST);
        for claimed in [i16::MAX, -1, i16::MIN].map(|epoch| with_epoch(producer, epoch)) {
            assert_eq!((s.initialize(Some(claimed)), s.add(claimed, 0)), (Err(FENCED), Err(FENCED)));
            assert_eq!([First, Second].map(|version| s.end(version, claimed, ABORT)), [Err(FENCED); 2]);
        }
    });
}

#[test]
fn shards_give_out_ids_that_neither_each_other_nor_the_controller_will() {
    let first_id = |shard| {
        let mut coordinator = TransactionCoordinator::new(Default::default(), Arc::default(), shard, 1, 0);
        coordinator.initialize(&ID.into(), None, 1, 0).unwrap().id
    };
    let starts = Vec::from_iter(BTreeSet::from([0, first_id(0), first_id(1), first_id(u16::MAX)]));
    assert!(starts.len() == 4 && starts.windows(2).all(|pair| pair[1] - pair[0] > 1_000_000_000_000), "{starts:?}");
}
