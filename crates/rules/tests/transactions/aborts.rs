//! An operator's abort, and what operators are told of transactions.

use semel_rules::{controller::Catalog, transactions::*};
use wire::{ErrorCode, messages::list_transactions::ListTransactionsRequest};

use crate::shard::{Version::*, *};

const STALE: ErrorCode = ErrorCode::INVALID_PRODUCER_EPOCH;

fn abort(s: &mut Shard, producer: ProducerIdentity, index: i32) -> Result<Abort, ErrorCode> {
    let outcome = s.leader.abort(AbortRequest { producer, participant: partition(index) }, s.now_ms);
    s.answer(outcome.map_err(Denial::Refused))
}

fn aborted() -> Result<Abort, ErrorCode> {
    Ok(Abort::Aborted(ID.into()))
}

fn land_all(s: &mut Shard) -> Vec<(ProducerIdentity, bool)> {
    let mut markers = s.land();
    markers.dedup();
    assert!(matches!(s.phase(), Some(Phase::Ended { .. })));
    markers
}

#[test]
fn an_abort_of_one_partition_marks_them_all_and_leaves_the_producer_no_way_on() {
    story(|s| {
        let producer = s.initialize(None).unwrap();
        s.add(producer, 0).and_then(|_| s.add(producer, 1)).unwrap();
        assert_eq!([abort(s, producer, 1), abort(s, producer, 0)], [aborted(), aborted()]);
        assert_eq!(land_all(s), [(with_epoch(producer, 1), ABORT)]);
        assert_eq!(abort(s, producer, 1), aborted());
        for (version, outcome) in [(First, COMMIT), (First, ABORT), (Second, COMMIT), (Second, ABORT)] {
            assert_eq!(s.end(version, producer, outcome), Err(FENCED));
        }
        assert_eq!((s.add(producer, 0), s.initialize(Some(producer))), (Err(FENCED), Err(FENCED)));
        assert_eq!(s.initialize(None), Ok(with_epoch(producer, 2)));
    });
}

#[test]
fn a_decided_commit_stands() {
    for (version, afterwards) in [(First, ErrorCode::INVALID_TXN_STATE), (Second, STALE)] {
        story(|s| {
            let producer = s.initialize(None).unwrap();
            s.add(producer, 0).unwrap();
            s.end(version, producer, COMMIT).unwrap();
            for epoch in [0, 1, i16::MAX] {
                assert_eq!(abort(s, with_epoch(producer, epoch), 0), Err(ErrorCode::INVALID_TXN_STATE));
            }
            assert!(land_all(s).iter().all(|(_, commit)| *commit));
            assert_eq!(abort(s, producer, 0), Err(afterwards));
        });
    }
}

#[test]
fn an_abort_that_names_something_else_leaves_the_transaction_open() {
    story(|s| {
        let old = s.initialize(None).unwrap();
        let producer = s.initialize(None).unwrap();
        s.add(producer, 0).unwrap();
        assert_eq!(abort(s, old, 0), Err(STALE));
        assert_eq!(abort(s, producer, 1), Ok(Abort::NothingOpen));
        assert_eq!(abort(s, ProducerIdentity { id: producer.id + 1, ..producer }, 0), Ok(Abort::NothingOpen));
        assert!(matches!(s.phase(), Some(Phase::Ongoing { .. })));
    });
}

#[test]
fn an_abort_at_the_last_epoch_marks_under_the_old_id() {
    story(|s| {
        let producer = s.start_at_epoch(i16::MAX - 1);
        s.add(producer, 0).unwrap();
        assert_eq!(abort(s, producer, 0), aborted());
        assert_eq!(s.leader.describe(ID.into(), &Catalog::default()).producer_id, producer.id);
        assert_eq!(land_all(s), [(with_epoch(producer, i16::MAX), ABORT)]);
        assert_eq!(s.initialize(Some(producer)), Err(FENCED));
    });
}

#[test]
fn a_producer_id_names_its_shard() {
    let producer = Shard::new().initialize(None).unwrap();
    assert_eq!([producer.id, 0, 1000, -1, i64::MAX].map(shard_of_producer), [Some(0), None, None, None, None]);
}

#[test]
fn a_transaction_has_a_duration_until_its_markers_land() {
    let s = &mut Shard::new();
    let longer_than = |s: &Shard, duration_filter| {
        let filter = ListFilter::new(ListTransactionsRequest { duration_filter, ..Default::default() }).unwrap();
        s.leader.list(&filter, s.now_ms).pop().map(|listed| listed.transaction_state)
    };
    let producer = s.initialize(None).unwrap();
    s.now_ms = 100;
    assert_eq!((longer_than(s, -1).as_deref(), longer_than(s, 0)), (Some("Empty"), None));
    s.add(producer, 0).unwrap();
    s.now_ms = 300;
    assert_eq!((longer_than(s, 199).as_deref(), longer_than(s, 200)), (Some("Ongoing"), None));
    s.end(Second, producer, COMMIT).unwrap();
    assert_eq!(longer_than(s, 199).as_deref(), Some("PrepareCommit"));
    land_all(s);
    assert_eq!((longer_than(s, -1).as_deref(), longer_than(s, 0)), (Some("CompleteCommit"), None));
}
