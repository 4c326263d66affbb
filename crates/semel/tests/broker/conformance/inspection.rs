//! What operators' tools are told of producers, transactions, directories and features.

use wire::messages::describe_log_dirs::DescribeLogDirsRequest;
use wire::messages::list_transactions::ListTransactionsRequest as List;

use crate::support::*;

#[test]
fn a_partition_tells_each_producers_last_sequence_and_open_transaction() {
    let broker = Broker::start();
    let (partition, plain) = (broker.partition(), broker.idempotent_producer());
    assert_eq!(broker.producers(&partition), Ok(vec![]));
    let of = |producer: Producer| {
        let found = broker.producers(&partition).unwrap().into_iter().find(|each| each.producer_id == producer.id);
        found.map(|found| (found.producer_epoch, found.last_sequence, found.current_txn_start_offset))
    };
    let records = plain.batch(0, &["a", "b", "c"]);
    broker.produce(&partition, records).unwrap();
    let written_at = broker.fetch(&partition, 0, Uncommitted).unwrap().headers()[0].max_timestamp;
    assert_eq!(broker.producers(&partition).unwrap()[0].last_timestamp, written_at);
    assert_eq!(of(plain), Some((0, 2, -1)));

    for (protocol, afterwards) in [(Protocol::First, (0, 2, -1)), (Protocol::Second, (1, -1, -1))] {
        let mut transactor = broker.transactor(protocol);
        let first = broker.write(&mut transactor, &partition, &["d", "e"]);
        broker.write(&mut transactor, &partition, &["f"]);
        assert_eq!(of(transactor.producer), Some((0, 2, first)));
        broker.end(&mut transactor, Commit);
        assert_eq!(of(transactor.producer), Some(afterwards));
    }
    for missing in [partition.sibling(1), Partition::of_missing_topic()] {
        assert_eq!(broker.producers(&missing), Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION));
    }
}

#[test]
fn a_transaction_is_described_with_its_partitions_and_offsets() {
    let broker = Broker::start();
    let (partitions, group) = (broker.partitions::<3>(), broker.new_group());
    let mut transactor = broker.transactor_with_timeout(Protocol::Second, 123_456);
    let fresh = broker.describe_transaction(&transactor.name).unwrap();
    assert_eq!((&*fresh.transaction_state, fresh.transaction_start_time_ms), ("Empty", -1));
    assert_eq!((fresh.producer_id, fresh.transaction_timeout_ms), (transactor.producer.id, 123_456));

    let before_ms = now_ms();
    broker.write(&mut transactor, &partitions[2], &["a"]);
    broker.stage(&transactor, &group, &partitions[0], 1).unwrap();
    let mut open = broker.describe_transaction(&transactor.name).unwrap();
    open.topics.sort_by(|left, right| left.topic.cmp(&right.topic));
    assert_eq!((&*open.transaction_state, open.producer_epoch), ("Ongoing", 0));
    assert!((before_ms..=now_ms()).contains(&open.transaction_start_time_ms));
    assert_eq!(
        Vec::from_iter(open.topics.iter().map(|each| &*each.topic)),
        ["__consumer_offsets", &partitions[0].topic]
    );
    assert_eq!(open.topics[1].partitions, [2]);

    broker.end(&mut transactor, Abort);
    let ended = broker.describe_transaction(&transactor.name).unwrap();
    assert_eq!((&*ended.transaction_state, ended.producer_epoch, ended.topics.len()), ("CompleteAbort", 1, 0));
    assert_eq!(broker.describe_transaction(&unique_name()), Err(ErrorCode::TRANSACTIONAL_ID_NOT_FOUND));
    assert_eq!(broker.describe_transaction(""), Err(ErrorCode::INVALID_REQUEST));
}

#[test]
fn transactions_are_listed_by_state_producer_duration_and_pattern() {
    let broker = Broker::start();
    let mut transactor = broker.transactor(Protocol::First);
    broker.write(&mut transactor, &broker.partition(), &["a"]);
    let (name, id) = (&transactor.name, transactor.producer.id);
    let states =
        |names: &[&str]| List { state_filters: names.iter().map(|name| name.to_string()).collect(), ..List::default() };
    let pattern = |pattern: &str| List { transactional_id_pattern: Some(pattern.into()), ..List::default() };
    for (request, is_listed) in [
        (List::default(), true),
        (states(&["Empty", "Ongoing"]), true),
        (states(&["Empty"]), false),
        (states(&["ongoing"]), false),
        (List { producer_id_filters: vec![id], ..List::default() }, true),
        (List { producer_id_filters: vec![id + 1], ..states(&["Ongoing"]) }, false),
        (List { duration_filter: 600_000, ..List::default() }, false),
        (pattern(""), true),
        (pattern("test-.*"), true),
        (pattern("test-"), false),
    ] {
        assert_eq!(broker.listed_transaction(name, &request), Ok(is_listed.then(|| "Ongoing".into())), "{request:?}");
    }
    let older = List { duration_filter: 20, ..List::default() };
    eventually("it has run for that long", || broker.listed_transaction(name, &older).unwrap().is_some());
    assert_eq!(broker.call(&states(&["Dead", "ongoing"])).unknown_state_filters, ["ongoing"]);
    assert_eq!(broker.listed_transaction(name, &pattern("(")), Err(ErrorCode::INVALID_REGULAR_EXPRESSION));
}

#[test]
fn an_abort_marker_frees_readers_unless_its_epoch_is_stale() {
    let broker = Broker::start();
    for protocol in Protocol::BOTH {
        let (partition, old) = (broker.partition(), broker.transactor(protocol));
        let mut transactor = broker.successor(&old);
        broker.write(&mut transactor, &partition, &["aborted"]);
        let plain = broker.idempotent_producer();
        broker.produce(&partition, plain.at_epoch(1).batch(0, &["behind"])).unwrap();

        for stale in [old.producer, plain] {
            assert_eq!(broker.write_marker(stale, &partition, Abort), Err(ErrorCode::INVALID_PRODUCER_EPOCH));
        }
        let missing = broker.write_marker(transactor.producer, &partition.sibling(1), Abort);
        assert_eq!(missing, Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION));
        assert_eq!(broker.stable_offset(&partition), 0);
        for _ in 0..2 {
            assert_eq!(broker.write_marker(transactor.producer, &partition, Abort), Ok(()));
            assert_eq!(broker.read(&partition, Committed), ["behind"]);
        }
    }
}

#[test]
fn the_one_directory_has_a_size_and_is_the_only_place_for_a_replica() {
    let broker = Broker::start();
    let partition = broker.partition();
    let directory = broker.call(&DescribeLogDirsRequest::default()).results.remove(0);
    assert!(0 < directory.usable_bytes && directory.usable_bytes < directory.total_bytes, "{directory:?}");
    assert!(!directory.is_cordoned);
    assert_eq!(broker.move_to_directory(&partition, &directory.log_dir), Ok(()));
    assert_eq!(broker.move_to_directory(&partition, "/elsewhere"), Err(ErrorCode::LOG_DIR_NOT_FOUND));
}

#[test]
fn a_feature_takes_its_own_level_and_no_unknown_one() {
    let broker = Broker::start();
    assert_eq!(broker.update_feature("transaction.version", 2), Ok(()));
    for (name, level) in [("transaction.version", 9), ("transaction.version", 1), ("no.such", 1)] {
        assert_eq!(broker.update_feature(name, level), Err(ErrorCode::INVALID_UPDATE_VERSION), "{name} {level}");
    }
}
