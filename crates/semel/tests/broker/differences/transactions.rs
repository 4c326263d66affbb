//! Transactions. Requests go out bare here, without the helpers that wait for Kafka.

use wire::messages::fetch::FetchRequest;
use wire::messages::produce::ProduceResponse;

use crate::support::*;

fn codes(response: ProduceResponse) -> Vec<ErrorCode> {
    response.responses[0].partition_responses.iter().map(|result| result.error_code).collect()
}

/// Commits one record to each partition, with no request repeated.
fn commit_at_first_attempt(broker: &Client, transactor: &mut Transactor, partitions: &[&Partition], round: i32) {
    let client = broker.under(transactor.protocol);
    let mut sequence = 0;
    if transactor.protocol == Protocol::First {
        let added = client.call(&transactor.add_request(partitions));
        assert_eq!(
            added.results_by_topic_v3_and_below[0].results_by_partition[0].partition_error_code,
            ErrorCode::NONE
        );
        sequence = round;
    }
    let written = client.call(&transactor.produce_request(partitions, sequence, &["a"]));
    assert_eq!(codes(written), vec![ErrorCode::NONE; partitions.len()]);
    let ended = client.call(&transactor.end_request(Commit));
    assert_eq!(ended.error_code, ErrorCode::NONE);
    if transactor.protocol == Protocol::Second {
        *transactor = transactor.at_epoch(ended.producer_epoch);
    }
}

/// Kafka answers first and writes the markers afterwards.
#[test]
fn a_commit_that_has_returned_is_readable() {
    let broker = Broker::start();
    let reader = broker.new_connection();
    for protocol in Protocol::BOTH {
        let (partitions, group) = (broker.partitions::<3>(), broker.new_group());
        let mut transactor = broker.transactor(protocol);
        for round in 0..100 {
            broker.stage(&transactor, &group, &partitions[0], round.into()).unwrap();
            commit_at_first_attempt(&broker, &mut transactor, &partitions.each_ref(), round);
            for partition in &partitions {
                assert_eq!(reader.fetch(partition, i64::from(2 * round), Committed).unwrap().batches.len(), 2);
            }
            assert_eq!(reader.settled_offset(&group, &partitions[0]), Ok(round.into()));
        }
    }
}

/// Kafka answers CONCURRENT_TRANSACTIONS until the last one's markers are written.
#[test]
fn back_to_back_transactions_are_never_told_to_retry() {
    let broker = Broker::start();
    let partitions = broker.partitions::<3>();
    std::thread::scope(|scope| {
        for protocol in Protocol::BOTH.repeat(2) {
            let (client, partitions) = (broker.new_connection(), partitions.each_ref());
            scope.spawn(move || {
                let mut transactor = client.transactor(protocol);
                (0..100).for_each(|round| commit_at_first_attempt(&client, &mut transactor, &partitions, round));
            });
        }
    });
    for partition in &partitions {
        assert_eq!(broker.read(partition, Committed).len(), 400);
    }
}

/// Kafka starts the abort and answers CONCURRENT_TRANSACTIONS.
#[test]
fn a_new_instance_takes_over_with_one_request() {
    let broker = Broker::start();
    let (partition, mut zombie) = (broker.partition(), broker.transactor(Protocol::First));
    broker.write(&mut zombie, &partition, &["a"]);
    let response = broker.call(&zombie.init_request());
    assert_eq!((response.error_code, response.producer_epoch), (ErrorCode::NONE, 2));
}

/// In Kafka it commits the first half of the next transaction (KAFKA-17754).
#[test]
fn a_late_end_from_an_older_connection_cannot_end_the_next_transaction() {
    let broker = Broker::start();
    let (partition, mut transactor) = (broker.partition(), broker.transactor(Protocol::First));
    let older = broker.new_connection().under(Protocol::First);
    older.write(&mut transactor, &partition, &["kept"]);
    let (delayed, _) = older.encode(&transactor.end_request(Commit));

    let newer = broker.new_connection();
    newer.end(&mut transactor, Commit);
    newer.write(&mut transactor, &partition, &["half"]);
    older.send_bytes(&delayed);
    assert!(older.is_closed());
    newer.end(&mut transactor, Abort);
    assert_eq!(broker.read(&partition, Committed), ["kept"]);
}

/// Kafka answers INVALID_TXN_STATE, which its clients treat as a bug (KAFKA-20785).
#[test]
fn a_commit_that_lost_to_an_abort_is_fenced() {
    let broker = Broker::start();
    let (partition, late) = (broker.partition(), broker.transactor_with_timeout(Protocol::Second, 100));
    broker.add(&late, &partition).unwrap();
    eventually("the transaction times out", || broker.end_offset(&partition) == 1);
    assert_eq!(broker.try_end(&late, Commit), Err(ErrorCode::PRODUCER_FENCED));
}

/// Kafka reports one below the log's start, where no consumer can go.
#[test]
fn the_stable_offset_is_never_below_the_start() {
    let broker = Broker::start();
    let (partition, mut transactor) = (broker.partition(), broker.transactor(Protocol::Second));
    broker.write(&mut transactor, &partition, &["a", "b"]);
    broker.delete_records(&partition, 1).unwrap();
    assert_eq!(broker.stable_offset(&partition), 1);
    let fetched = broker.fetch(&partition, 1, Committed).unwrap();
    assert_eq!((fetched.last_stable, fetched.batches.len()), (1, 0));
}

/// Kafka also lists some that begin later, which is harmless.
#[test]
fn only_aborts_that_begin_within_the_reply_are_listed() {
    let broker = Broker::start();
    let (partition, mut transactor) = (broker.partition(), broker.transactor(Protocol::Second));
    for _ in 0..2 {
        broker.write(&mut transactor, &partition, &["a"]);
        broker.end(&mut transactor, Abort);
    }
    let one_batch = FetchRequest { max_bytes: 1, ..fetch_request(&[(&partition, 0)], Committed) };
    assert_eq!(first_partition(broker.call(&one_batch)).unwrap().aborted, Some(vec![(transactor.producer.id, 0)]));
}

/// Kafka takes any epoch that is one behind for a retry, and answers with the successor's.
#[test]
fn a_zombies_abort_is_no_retry_of_its_successors() {
    let broker = Broker::start();
    let zombie = broker.transactor(Protocol::Second);
    let mut successor = broker.successor(&zombie);
    successor.protocol = Protocol::First;
    broker.write(&mut successor, &broker.partition(), &["a"]);
    broker.end(&mut successor, Abort);
    assert_eq!(broker.try_end(&zombie, Abort), Err(ErrorCode::PRODUCER_FENCED));
}

/// Kafka lists them as they ended, and kafkajs then delivers the records of the one that began first.
#[test]
fn aborted_transactions_are_listed_as_the_reader_meets_them() {
    let broker = Broker::start();
    let partition = broker.partition();
    let mut transactors = [(); 3].map(|()| broker.transactor(Protocol::Second));
    let [outer, middle, inner] = transactors.each_ref().map(|transactor| transactor.producer.id);
    for writer in [0, 1, 2, 1, 0] {
        broker.write(&mut transactors[writer], &partition, &["aborted"]);
    }
    transactors.iter_mut().rev().for_each(|transactor| broker.end(transactor, Abort));
    let listed_from = |offset| broker.fetch(&partition, offset, Committed).unwrap().aborted.unwrap();
    assert_eq!(listed_from(0), [(outer, 0), (middle, 1), (inner, 2)]);
    assert_eq!(listed_from(3), [(middle, 1), (outer, 0), (inner, 2)]);
}
