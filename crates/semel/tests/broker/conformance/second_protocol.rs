//! Transactions whose writes add their own partitions, and whose every end raises the epoch.

use wire::messages::api_versions::ApiVersionsRequest;

use crate::support::*;

const FENCED: Answer<i16> = Err(ErrorCode::PRODUCER_FENCED);
const WRONG_STATE: Answer<i16> = Err(ErrorCode::INVALID_TXN_STATE);
const CURRENT: i16 = 2;
const RETRY: i16 = 1;

/// Checks the epoch that each EndTxn returns, each time for a new producer that `prepare` has
/// taken from epoch 1 to epoch 2.
#[track_caller]
fn assert_ends(prepare: impl Fn(&Client, &mut Transactor, &Partition), expected: &[(Outcome, i16, Answer<i16>)]) {
    let broker = Broker::start();
    let partition = broker.partition();
    let strays = [(Commit, 0, FENCED), (Abort, 0, FENCED), (Commit, 3, FENCED), (Abort, 3, FENCED)];
    for &(outcome, epoch, answer) in expected.iter().chain(&strays) {
        let mut transactor = broker.successor(&broker.transactor(Protocol::Second));
        prepare(&broker, &mut transactor, &partition);
        assert_eq!(transactor.producer.epoch, CURRENT);
        let next = answer.map(|epoch| transactor.producer.at_epoch(epoch));
        assert_eq!(broker.try_end(&transactor.at_epoch(epoch), outcome), next, "{outcome:?} at epoch {epoch}");
    }
}

#[test]
fn the_features_that_clients_look_for_are_finalized() {
    let request = ApiVersionsRequest {
        client_software_name: "tester".into(),
        client_software_version: "1".into(),
        ..Default::default()
    };
    let response = Broker::start().call(&request);
    let level =
        |name| response.finalized_features.iter().find(|feature| feature.name == name).unwrap().max_version_level;
    assert_eq!((level("transaction.version"), level("group.version")), (2, 1));
    assert!(response.finalized_features_epoch >= 0);
}

#[test]
fn ending_an_open_transaction() {
    let open = |broker: &Client, transactor: &mut Transactor, partition: &Partition| {
        *transactor = broker.successor(transactor);
        broker.write(transactor, partition, &["a"]);
    };
    assert_ends(
        open,
        &[(Commit, CURRENT, Ok(3)), (Commit, RETRY, FENCED), (Abort, CURRENT, Ok(3)), (Abort, RETRY, FENCED)],
    );
}

#[test]
fn ending_before_any_transaction() {
    assert_ends(
        |broker, transactor, _| *transactor = broker.successor(transactor),
        &[(Commit, CURRENT, WRONG_STATE), (Commit, RETRY, FENCED), (Abort, CURRENT, Ok(3)), (Abort, RETRY, FENCED)],
    );
}

#[test]
fn ending_after_a_commit() {
    let commit = |broker: &Client, transactor: &mut Transactor, partition: &Partition| {
        broker.write(transactor, partition, &["a"]);
        broker.end(transactor, Commit);
    };
    assert_ends(
        commit,
        &[(Commit, CURRENT, WRONG_STATE), (Commit, RETRY, Ok(2)), (Abort, CURRENT, Ok(3)), (Abort, RETRY, WRONG_STATE)],
    );
}

#[test]
fn ending_after_an_abort() {
    let abort = |broker: &Client, transactor: &mut Transactor, partition: &Partition| {
        broker.write(transactor, partition, &["a"]);
        broker.end(transactor, Abort);
    };
    assert_ends(abort, &[(Commit, CURRENT, WRONG_STATE), (Abort, CURRENT, Ok(3)), (Abort, RETRY, Ok(2))]);
}

#[test]
fn one_request_adds_all_of_its_partitions() {
    let broker = Broker::start();
    let partitions = broker.partitions::<4>();
    let mut transactor = broker.transactor(Protocol::Second);
    let response = broker.call(&transactor.produce_request(&partitions.each_ref(), 0, &["a"]));
    let codes: Vec<_> = response.responses[0].partition_responses.iter().map(|result| result.error_code).collect();
    assert_eq!(codes, [ErrorCode::NONE; 4]);
    broker.end(&mut transactor, Commit);
    for partition in &partitions {
        assert_eq!(broker.read(partition, Committed), ["a"]);
    }
}

#[test]
fn late_requests_cannot_touch_the_next_transaction() {
    let broker = Broker::start();
    let [written, untouched] = broker.partitions();
    let mut transactor = broker.transactor(Protocol::Second);
    broker.write(&mut transactor, &written, &["aborted"]);
    let earlier = transactor.clone();
    broker.end(&mut transactor, Abort);
    broker.write(&mut transactor, &written, &["kept"]);

    assert_eq!(broker.write_at(&earlier, &written, 1, &["x"]), Err(ErrorCode::INVALID_PRODUCER_EPOCH));
    assert_eq!(broker.write_at(&earlier, &untouched, 0, &["x"]), Err(ErrorCode::INVALID_PRODUCER_EPOCH));
    assert_eq!(broker.try_end(&earlier, Abort), Err(ErrorCode::PRODUCER_FENCED));
    broker.end(&mut transactor, Commit);
    assert_eq!(broker.read(&written, Committed), ["kept"]);
    assert_eq!(broker.end_offset(&untouched), 0);
}

#[test]
fn a_producer_may_change_protocol_between_transactions() {
    let broker = Broker::start();
    let (partition, mut transactor) = (broker.partition(), broker.transactor(Protocol::First));
    for (protocol, value) in [(Protocol::First, "a"), (Protocol::Second, "b"), (Protocol::First, "c")] {
        transactor.protocol = protocol;
        broker.write(&mut transactor, &partition, &[value]);
        broker.end(&mut transactor, Commit);
    }
    assert_eq!(broker.read(&partition, Committed), ["a", "b", "c"]);
}
