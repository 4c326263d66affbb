//! Byte rates. A client may save up one second's worth here.

use std::time::{Duration, Instant};

use wire::messages::fetch::FetchRequest;
use wire::messages::produce::ProduceRequest;

use super::*;

/// The client id of every test.
const TESTER: (&str, Option<&str>) = ("client-id", Some("tester"));

fn start() -> (Semel, Partition) {
    let broker = Launcher::new().set("quota.window.num=2").start();
    let partition = broker.partition();
    (broker, partition)
}

fn kilobytes(count: usize) -> bytes::Bytes {
    batch(&["x".repeat(count * 1000)])
}

#[test]
fn a_producer_past_its_rate_is_answered_and_then_not_heard() {
    let (broker, partition) = start();
    broker.set_quota(&[("user", None)], "producer_byte_rate", Some(10_000.0)).unwrap();
    let (producer, request) = (broker.new_connection(), |size| produce_request(&[(&partition, kilobytes(size))]));
    assert_eq!(producer.call(&request(1)).throttle_time_ms, 0);
    let started = Instant::now();
    let (first, second) = (producer.send(&request(15)), producer.send(&request(1)));
    let first = producer.receive(first);
    assert!((500..700).contains(&first.throttle_time_ms), "{first:?}");
    assert_eq!((first_offset(first), first_offset(producer.receive(second))), (Ok(1), Ok(2)));
    assert!(started.elapsed() >= Duration::from_millis(500));

    // Without acknowledgements, too. Other connections are heard, and share the debt.
    producer.send(&ProduceRequest { acks: 0, ..request(900) });
    producer.send(&request(1));
    eventually("the large batch is stored", || broker.end_offset(&partition) == 4);
    assert!(producer.is_silent());
    assert!(broker.new_connection().call(&request(1)).throttle_time_ms > 30_000);
    broker.set_quota(&[("user", None)], "producer_byte_rate", None).unwrap();
    assert_eq!(broker.call(&request(1)).throttle_time_ms, 0);
}

#[test]
fn the_quota_of_a_user_comes_before_that_of_a_client_id() {
    let (broker, partition) = start();
    let is_throttled =
        || broker.new_connection().call(&produce_request(&[(&partition, kilobytes(5))])).throttle_time_ms > 0;
    broker.set_quota(&[("client-id", Some("another"))], "producer_byte_rate", Some(1.0)).unwrap();
    broker.set_quota(&[TESTER], "consumer_byte_rate", Some(1.0)).unwrap();
    assert!(!is_throttled());
    broker.set_quota(&[TESTER], "producer_byte_rate", Some(1.0)).unwrap();
    assert!(is_throttled());
    broker.set_quota(&[("user", Some("ANONYMOUS"))], "producer_byte_rate", Some(1e9)).unwrap();
    assert!(!is_throttled());
}

#[test]
fn a_consumer_gets_every_record_at_its_rate_and_nothing_by_reconnecting() {
    let (broker, partition) = start();
    (0..4).for_each(|_| _ = broker.produce(&partition, kilobytes(15)).unwrap());
    broker.set_quota(&[TESTER], "consumer_byte_rate", Some(20_000.0)).unwrap();
    let (consumer, started, mut session_id) = (broker.new_connection(), Instant::now(), 0);
    let (mut offsets, mut epoch) = (Vec::new(), 0);
    while offsets.len() < 4 {
        let request = fetch_request(&[(&partition, offsets.len() as i64)], Committed);
        let response = consumer.call(&FetchRequest { session_id, session_epoch: epoch, ..request });
        (session_id, epoch) = (response.session_id, epoch + 1);
        offsets.extend(first_partition(response).unwrap().base_offsets());
    }
    assert_eq!((offsets, epoch), (vec![0, 1, 2, 3], 4));
    assert!(started.elapsed() >= Duration::from_millis(1250));

    broker.set_quota(&[TESTER], "consumer_byte_rate", Some(10.0)).unwrap();
    let fetch = || broker.new_connection().call(&fetch_request(&[(&partition, 0)], Committed));
    fetch();
    let response = fetch();
    assert!(response.throttle_time_ms > 0);
    assert_eq!(first_partition(response).unwrap().base_offsets(), NO_OFFSETS);
}
