//! The order of requests and replies on one connection, and what closes it.

use wire::messages::api_versions::ApiVersionsRequest;
use wire::messages::fetch::FetchRequest;
use wire::messages::metadata::MetadataRequest;
use wire::messages::produce::ProduceRequest;
use wire::{Request, decode_response};

use crate::support::*;

fn unacknowledged(partition: &Partition, value: &str) -> ProduceRequest {
    ProduceRequest { acks: 0, ..produce_request(&[(partition, batch(&[value]))]) }
}

#[test]
fn pipelined_writes_are_stored_and_answered_in_order() {
    let broker = Broker::start();
    let (partitions, producer) = (broker.partitions::<3>(), broker.idempotent_producer());
    let writes = (0..100).flat_map(|sequence| partitions.iter().map(move |partition| (partition, sequence)));
    let send = |(partition, sequence)| {
        (sequence, broker.send(&produce_request(&[(partition, producer.batch(sequence, &["a"]))])))
    };
    for (sequence, pending) in writes.map(send).collect::<Vec<_>>() {
        assert_eq!(first_offset(broker.receive(pending)), Ok(sequence.into()));
    }
}

#[test]
fn replies_queue_behind_a_waiting_fetch() {
    let broker = Broker::start();
    let [quiet, written] = broker.partitions();
    let fetch = broker.send(&FetchRequest { max_wait_ms: 600_000, ..fetch_request(&[(&quiet, 0)], Uncommitted) });
    let produce = broker.send(&produce_request(&[(&written, batch(&["a"]))]));
    let metadata = broker.send(&MetadataRequest::default());
    assert!(broker.is_silent());
    broker.new_connection().append(&quiet, &["wake"]);
    assert_eq!(first_partition(broker.receive(fetch)).unwrap().base_offsets(), [0]);
    assert_eq!(first_offset(broker.receive(produce)), Ok(0));
    assert_eq!(broker.receive(metadata).brokers.len(), 1);
}

#[test]
fn a_pipelined_request_sees_the_effects_of_those_before_it() {
    let broker = Broker::start();
    for protocol in Protocol::BOTH {
        let (partition, transactor) = (broker.partition(), broker.transactor(protocol));
        let client = broker.under(protocol);
        let add = client.send(&transactor.add_request(&[&partition]));
        let writes = [0, 1].map(|sequence| client.send(&transactor.produce_request(&[&partition], sequence, &["a"])));
        let fetch = client.send(&fetch_request(&[(&partition, 0)], Uncommitted));
        let end = client.send(&transactor.end_request(Commit));
        client.receive(add);
        assert_eq!(writes.map(|write| first_offset(client.receive(write))), [Ok(0), Ok(1)]);
        assert_eq!(first_partition(client.receive(fetch)).unwrap().base_offsets(), [0, 1]);
        assert_eq!(client.receive(end).error_code, ErrorCode::NONE);
    }
}

#[test]
fn a_request_may_arrive_a_byte_at_a_time() {
    let broker = Broker::start();
    let (frame, pending) = broker.encode(&produce_request(&[(&broker.partition(), batch(&["a"]))]));
    frame.chunks(1).for_each(|byte| broker.send_bytes(byte));
    assert_eq!(first_offset(broker.receive(pending)), Ok(0));
}

#[test]
fn acks_0_gets_no_reply() {
    let broker = Broker::start();
    let partition = broker.partition();
    broker.send(&unacknowledged(&partition, "a"));
    assert_eq!(broker.produce(&partition, batch(&["b"])), Ok(1));
}

#[test]
fn acks_0_is_stored_though_the_client_hangs_up() {
    let broker = Broker::start();
    let partition = broker.partition();
    let hasty = broker.new_connection();
    for _ in 0..20 {
        hasty.send(&unacknowledged(&partition, "a"));
    }
    drop(hasty);
    eventually("every record is stored", || broker.end_offset(&partition) == 20);
}

#[test]
fn an_error_under_acks_0_closes_the_connection() {
    let broker = Broker::start();
    broker.send(&unacknowledged(&broker.partition().sibling(1), "a"));
    assert!(broker.is_closed());
}

#[test]
fn too_new_an_api_versions_is_answered_in_the_oldest_layout() {
    let broker = Broker::start();
    broker.at::<ApiVersionsRequest>(99).send(&ApiVersionsRequest::default());
    let (_, response) = decode_response::<ApiVersionsRequest>(0, broker.receive_frame().unwrap()).unwrap();
    assert_eq!(response.error_code, ErrorCode::UNSUPPORTED_VERSION);
    assert!(response.api_keys.iter().any(|api| api.api_key == ApiVersionsRequest::KEY));
    assert_eq!(broker.call(&MetadataRequest::default()).brokers.len(), 1);
}

#[test]
fn produce_is_advertised_from_v0_and_served_from_v3() {
    let broker = Broker::start();
    let advertised = broker.at::<ApiVersionsRequest>(0).call(&ApiVersionsRequest::default()).api_keys;
    assert_eq!(advertised.iter().find(|api| api.api_key == ProduceRequest::KEY).unwrap().min_version, 0);
    let request = produce_request(&[(&broker.partition(), batch(&["a"]))]);
    for version in [0, 1, 2, 99] {
        let client = broker.new_connection().at::<ProduceRequest>(version);
        client.send(&request);
        assert!(client.is_closed(), "v{version}");
    }
}
