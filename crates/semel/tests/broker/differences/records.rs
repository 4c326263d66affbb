//! Topics, writes and reads.

use wire::messages::fetch::FetchRequest;
use wire::messages::metadata::MetadataRequest;

use crate::support::*;

/// Kafka stores them, and readers see the wrong offsets.
#[test]
fn uncompressed_offset_deltas_must_count_from_zero() {
    let broker = Broker::start();
    let skipping = forge(&batch(&["a"]), |_, records| records[3] = 2);
    assert_eq!(broker.produce(&broker.partition(), skipping), Err(ErrorCode::INVALID_RECORD));
}

/// Kafka never answers.
#[test]
fn null_records_are_refused() {
    let broker = Broker::start();
    let mut request = produce_request(&[(&broker.partition(), batch(&["a"]))]);
    request.topic_data[0].partition_data[0].records = None;
    assert_eq!(first_offset(broker.call(&request)), Err(ErrorCode::INVALID_RECORD));
}

/// Kafka accepts it, and the batch that it overtook can then never be written (KAFKA-15591).
#[test]
fn a_partitions_first_batch_cannot_be_overtaken() {
    let broker = Broker::start();
    let (partition, producer) = (broker.partition(), broker.idempotent_producer());
    assert_eq!(broker.produce(&partition, producer.batch(1, &["b"])), Err(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER));
    assert_eq!(broker.produce(&partition, producer.batch(0, &["a"])), Ok(0));
}

/// Kafka takes a new producer at any sequence, so the resend of the first batch lands after the second.
#[test]
fn a_refused_batch_that_will_be_resent_cannot_be_overtaken() {
    let broker = Broker::start();
    let partition = broker.partition_with(&["max.message.bytes=1000"]);
    broker.append(&partition, &["earlier"]);
    let [damaging, splitting] = [(); 2].map(|()| broker.idempotent_producer());
    let mut damaged = damaging.batch(0, &["a"]).to_vec();
    *damaged.last_mut().unwrap() ^= 1;
    let too_large = splitting.batch(0, &["a".repeat(2000)]);
    for (producer, first, codes) in [
        (damaging, damaged.into(), [ErrorCode::CORRUPT_MESSAGE; 2]),
        (splitting, too_large, [ErrorCode::MESSAGE_TOO_LARGE, ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER]),
    ] {
        assert_eq!([first, producer.batch(1, &["b"])].map(|batch| broker.produce(&partition, batch)), codes.map(Err));
        broker.produce(&partition, producer.batch(0, &["a"])).unwrap();
        broker.produce(&partition, producer.batch(1, &["b"])).unwrap();
    }
    assert_eq!(broker.read(&partition, Committed), ["earlier", "a", "b", "a", "b"]);
}

/// Kafka's can be used from any connection.
#[test]
fn a_fetch_session_belongs_to_its_connection() {
    let broker = Broker::start();
    let request = FetchRequest { session_epoch: 0, ..fetch_request(&[(&broker.partition(), 0)], Uncommitted) };
    let next = FetchRequest { session_id: broker.call(&request).session_id, session_epoch: 1, ..request };
    assert_eq!(broker.new_connection().call(&next).error_code, ErrorCode::FETCH_SESSION_ID_NOT_FOUND);
    assert_eq!(broker.call(&next).error_code, ErrorCode::NONE);
}

/// Kafka's slot stays taken until it is evicted.
#[test]
fn a_closed_connection_frees_its_fetch_session() {
    let semel = Launcher::new().set("max.incremental.fetch.session.cache.slots=1").start();
    let request = FetchRequest { session_epoch: 0, ..fetch_request(&[(&semel.partition(), 0)], Uncommitted) };
    let first = semel.new_connection();
    assert_ne!(first.call(&request).session_id, 0);
    let declined = semel.call(&request);
    assert_eq!((declined.session_id, declined.responses.len()), (0, 1));
    drop(first);
    eventually("the slot is free", || semel.call(&request).session_id != 0);
}

/// Kafka's start at 0. Semel's are Raft's terms.
#[test]
fn leader_epochs_start_at_one() {
    let broker = Broker::start();
    assert_eq!(broker.leader_epoch(&broker.partition()), 1);
}

/// Kafka keeps offsets and transactions in topics.
#[test]
fn there_are_no_internal_topics() {
    let broker = Broker::start();
    broker.classic_member();
    broker.transactor(Protocol::First);
    let topics = broker.call(&MetadataRequest { topics: None, ..Default::default() }).topics;
    assert!(topics.iter().all(|topic| !topic.is_internal));
    assert_eq!(broker.describe_topic("__consumer_offsets").map(drop), Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION));
}
