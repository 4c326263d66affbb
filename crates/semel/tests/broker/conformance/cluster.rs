//! What the broker says about itself, and topics a page at a time.

use wire::messages::describe_cluster::DescribeClusterRequest;
use wire::messages::describe_topic_partitions::{Cursor, DescribeTopicPartitionsRequest, TopicRequest};
use wire::messages::find_coordinator::FindCoordinatorRequest;
use wire::messages::metadata::MetadataRequest;

use crate::support::*;

#[test]
fn every_api_names_the_same_node() {
    let broker = Broker::start();
    let metadata = broker.call(&MetadataRequest::default());
    let [node] = &metadata.brokers[..] else { panic!("{metadata:?}") };
    assert_eq!(format!("{}:{}", node.host, node.port), broker.address);
    assert_eq!(metadata.controller_id, node.node_id);
    let expected = (node.node_id, &node.host, node.port);

    let cluster = broker.call(&DescribeClusterRequest::default());
    assert_eq!((Some(cluster.cluster_id), cluster.controller_id), (metadata.cluster_id, node.node_id));
    assert_eq!(Vec::from_iter(cluster.brokers.iter().map(|node| (node.broker_id, &node.host, node.port))), [expected]);
    for key_type in [0, 1] {
        let coordinator = broker.find_coordinator(key_type, "any").unwrap();
        assert_eq!((coordinator.node_id, &coordinator.host, coordinator.port), expected);
    }
}

#[test]
fn a_broker_does_not_describe_controllers() {
    let response = Broker::start().call(&DescribeClusterRequest { endpoint_type: 2, ..Default::default() });
    assert_eq!(response.error_code, ErrorCode::MISMATCHED_ENDPOINT_TYPE);
}

#[test]
fn find_coordinator_answers_each_key_of_a_known_type() {
    let broker = Broker::start();
    let request = FindCoordinatorRequest { coordinator_keys: vec!["a".into(), "b".into()], ..Default::default() };
    assert_eq!(Vec::from_iter(broker.call(&request).coordinators.into_iter().map(|found| found.key)), ["a", "b"]);
    assert_eq!(broker.find_coordinator(9, "a"), Err(ErrorCode::INVALID_REQUEST));
}

#[test]
fn the_brokers_settings_have_kafkas_defaults() {
    let broker = Broker::start();
    let defaults = [
        ("num.partitions", "1"),
        ("message.max.bytes", "1048588"),
        ("log.segment.bytes", "1073741824"),
        ("producer.id.expiration.ms", "86400000"),
        ("transaction.max.timeout.ms", "900000"),
        ("transactional.id.expiration.ms", "604800000"),
        ("group.min.session.timeout.ms", "6000"),
        ("group.consumer.session.timeout.ms", "45000"),
        ("offsets.retention.minutes", "10080"),
    ];
    for (name, value) in defaults {
        assert_eq!(broker.broker_setting(name), value, "{name}");
    }
}

#[test]
fn partitions_are_described_in_pages_in_order_of_name() {
    let broker = Broker::start();
    let prefix = unique_name();
    let [first, missing, last] = ["a", "b", "c"].map(|suffix| format!("{prefix}-{suffix}"));
    broker.create(new_topic(&first, 3, &[]));
    broker.create(new_topic(&last, 1, &[]));
    let page = |names: &[&String], cursor| {
        let topics = names.iter().map(|&name| TopicRequest { name: name.clone() }).collect();
        let response = broker.call(&DescribeTopicPartitionsRequest { topics, response_partition_limit: 2, cursor });
        let topics = response.topics.into_iter().map(|topic| {
            let indexes: Vec<_> = topic.partitions.iter().map(|partition| partition.partition_index).collect();
            (topic.name.unwrap(), answer(topic.error_code, indexes))
        });
        (topics.collect::<Vec<_>>(), response.next_cursor)
    };
    let cursor = Some(Cursor { topic_name: first.clone(), partition_index: 2 });
    assert_eq!(page(&[&last, &first], None), (vec![(first.clone(), Ok(vec![0, 1]))], cursor.clone()));
    assert_eq!(page(&[&last, &first], cursor), (vec![(first, Ok(vec![2])), (last, Ok(vec![0]))], None));
    assert_eq!(page(&[&missing], None), (vec![(missing, Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION))], None));
}
