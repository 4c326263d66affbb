//! Transactions whose producer adds each partition itself, and whose writes are verified.

use wire::messages::produce::ProduceRequest;
use wire::messages::txn_offset_commit::TxnOffsetCommitRequest;

use crate::support::*;

fn setup() -> (Broker, Partition, Transactor) {
    let broker = Broker::start();
    let (partition, transactor) = (broker.partition(), broker.transactor(Protocol::First));
    (broker, partition, transactor)
}

fn named(name: &str, transactor: &Transactor) -> Transactor {
    let mut renamed = transactor.clone();
    renamed.name = name.into();
    renamed
}

fn with_another_id(transactor: &Transactor) -> Transactor {
    transactor.with_producer(Producer { id: transactor.producer.id + 1_000_000, epoch: 0 })
}

#[test]
fn only_the_current_producer_may_add_or_end() {
    let (broker, partition, mut owner) = setup();
    broker.write(&mut owner, &partition, &["a"]);
    let impostors = [
        (named("", &owner), ErrorCode::INVALID_REQUEST),
        (named(&unique_name(), &owner), ErrorCode::INVALID_PRODUCER_ID_MAPPING),
        (with_another_id(&owner), ErrorCode::INVALID_PRODUCER_ID_MAPPING),
        (owner.at_epoch(1), ErrorCode::PRODUCER_FENCED),
    ];
    for (impostor, code) in impostors {
        assert_eq!(broker.add(&impostor, &partition), Err(code));
        assert_eq!(broker.add_group(&impostor, "group"), Err(code));
        assert_eq!(broker.try_end(&impostor, Abort), Err(code));
    }
    broker.end(&mut owner, Commit);
    assert_eq!(broker.read(&partition, Committed), ["a"]);
}

#[test]
fn an_add_with_a_missing_partition_adds_none() {
    let (broker, partition, transactor) = setup();
    let mut response = broker.call(&transactor.add_request(&[&partition, &partition.sibling(1)]));
    let results = response.results_by_topic_v3_and_below.remove(0).results_by_partition;
    let mut codes: Vec<_> =
        results.iter().map(|result| (result.partition_index, result.partition_error_code)).collect();
    codes.sort();
    assert_eq!(codes, [(0, ErrorCode::OPERATION_NOT_ATTEMPTED), (1, ErrorCode::UNKNOWN_TOPIC_OR_PARTITION)]);
    assert_eq!(broker.try_end(&transactor, Abort), Err(ErrorCode::INVALID_TXN_STATE));
}

#[test]
fn nothing_can_end_before_the_first_add() {
    let (broker, _, transactor) = setup();
    for outcome in [Commit, Abort] {
        assert_eq!(broker.try_end(&transactor, outcome), Err(ErrorCode::INVALID_TXN_STATE));
    }
}

#[test]
fn repeated_adds_and_ends_leave_one_marker_and_an_end_is_final() {
    let (broker, partition, transactor) = setup();
    for (markers, outcome, opposite) in [(1, Commit, Abort), (2, Abort, Commit), (3, Commit, Abort)] {
        broker.add(&transactor, &partition).unwrap();
        broker.add(&transactor, &partition).unwrap();
        broker.try_end(&transactor, outcome).unwrap();
        broker.try_end(&transactor, outcome).unwrap();
        assert_eq!(broker.try_end(&transactor, opposite), Err(ErrorCode::INVALID_TXN_STATE));
        assert_eq!(broker.end_offset(&partition), markers);
    }
}

#[test]
fn adding_a_group_alone_opens_a_transaction() {
    let (broker, _, transactor) = setup();
    broker.add_group(&transactor, &broker.new_group().group).unwrap();
    assert_eq!(broker.try_end(&transactor, Commit), Ok(transactor.producer));
}

#[test]
fn a_write_outside_the_transaction_is_refused() {
    let (broker, added, mut transactor) = setup();
    let (other, group) = (broker.partition(), broker.new_group());
    let assert_refused = |transactor: &Transactor, partition, sequence| {
        for (produce, commit, code) in
            [(10, 3, ErrorCode::INVALID_TXN_STATE), (11, 4, ErrorCode::TRANSACTION_ABORTABLE)]
        {
            let client = broker.at::<ProduceRequest>(produce).at::<TxnOffsetCommitRequest>(commit);
            assert_eq!(client.write_at(transactor, partition, sequence, &["x"]), Err(code));
            assert_eq!(client.stage_without_adding(transactor, &group, partition, 1), Err(code));
        }
    };
    assert_refused(&transactor, &added, 0);
    broker.write(&mut transactor, &added, &["a"]);
    assert_refused(&transactor, &other, 0);
    broker.end(&mut transactor, Abort);
    // Stored, this late write would open a transaction that nothing ends.
    assert_refused(&transactor, &added, 1);
    assert_eq!((broker.end_offset(&added), broker.end_offset(&other)), (2, 0));
}

#[test]
fn a_write_is_verified_against_its_producer() {
    let (broker, partition, owner) = setup();
    let group = broker.new_group();
    broker.add(&owner, &partition).unwrap();
    broker.add_group(&owner, &group.group).unwrap();
    let impostors = [
        (named(&unique_name(), &owner), ErrorCode::INVALID_PRODUCER_ID_MAPPING),
        (with_another_id(&owner), ErrorCode::INVALID_PRODUCER_ID_MAPPING),
        (owner.at_epoch(1), ErrorCode::INVALID_PRODUCER_EPOCH),
    ];
    for (impostor, code) in impostors {
        assert_eq!(broker.write_at(&impostor, &partition, 0, &["x"]), Err(code));
        assert_eq!(broker.stage_without_adding(&impostor, &group, &partition, 1), Err(code));
    }
    assert_eq!(broker.end_offset(&partition), 0);
}

#[test]
fn a_write_that_races_the_end_never_leaves_a_transaction_open() {
    let (broker, partition, mut transactor) = setup();
    let writer = broker.new_connection().under(Protocol::First);
    let mut sequence = 0;
    for _ in 0..100 {
        broker.add(&transactor, &partition).unwrap();
        let write = writer.send(&transactor.produce_request(&[&partition], sequence, &["x"]));
        broker.end(&mut transactor, Abort);
        sequence += i32::from(first_offset(writer.receive(write)).is_ok());
        assert_eq!(broker.stable_offset(&partition), broker.end_offset(&partition));
    }
    assert_eq!(broker.read(&partition, Committed), NOTHING);
}

#[test]
fn a_deleted_partition_does_not_hold_up_the_commit() {
    let (broker, kept, mut transactor) = setup();
    let deleted = broker.partition();
    broker.write(&mut transactor, &deleted, &["a"]);
    broker.write(&mut transactor, &kept, &["b"]);
    broker.delete_topic(&deleted.topic).unwrap();
    broker.end(&mut transactor, Commit);
    broker.write(&mut transactor, &kept, &["c"]);
    assert_eq!(broker.read(&kept, Committed), ["b"]);
}
