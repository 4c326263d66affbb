//! CreateTopics, DeleteTopics, and what Metadata and DescribeConfigs say of a topic.

use wire::messages::create_topics::{CreatableReplicaAssignment, CreatableTopic, CreateTopicsRequest};
use wire::messages::delete_topics::{DeleteTopicState, DeleteTopicsRequest};
use wire::messages::metadata::{MetadataRequest, MetadataRequestTopic};

use crate::support::*;

const UNKNOWN: ErrorCode = ErrorCode::UNKNOWN_TOPIC_OR_PARTITION;

fn by_name(name: &str) -> MetadataRequestTopic {
    MetadataRequestTopic { name: Some(name.into()), ..Default::default() }
}

fn by_id(partition: &Partition) -> MetadataRequestTopic {
    MetadataRequestTopic { name: None, topic_id: partition.topic_id }
}

#[test]
fn a_created_topic_is_described_by_name_and_by_id() {
    let broker = Broker::start();
    let node = broker.call(&MetadataRequest::default()).brokers[0].node_id;
    let [first, ..] = broker.partitions::<3>();
    let mut topic = broker.describe_topic(&first.topic).unwrap();
    assert_eq!(broker.metadata_of(by_id(&first), false).as_ref(), Ok(&topic));
    assert!(!topic.topic_id.is_nil() && !topic.is_internal);
    topic.partitions.sort_by_key(|partition| partition.partition_index);
    let found: Vec<_> = topic
        .partitions
        .into_iter()
        .map(|found| (found.partition_index, found.error_code, found.leader_id, found.replica_nodes, found.isr_nodes))
        .collect();
    assert_eq!(found, [0, 1, 2].map(|index| (index, ErrorCode::NONE, node, vec![node], vec![node])));
}

#[test]
fn metadata_lists_all_topics_or_none_as_the_version_has_it() {
    let broker = Broker::start();
    let name = Some(broker.partition().topic);
    let is_listed = |version, topics| {
        let response = broker.at::<MetadataRequest>(version).call(&MetadataRequest { topics, ..Default::default() });
        response.topics.iter().any(|topic| topic.name == name)
    };
    assert_eq!([is_listed(0, Some(vec![])), is_listed(1, Some(vec![])), is_listed(1, None)], [true, false, true]);
}

#[test]
fn metadata_creates_a_topic_only_if_allowed() {
    let broker = Broker::start();
    let missing = Partition::of_missing_topic();
    assert_eq!(broker.metadata_of(by_id(&missing), true), Err(ErrorCode::UNKNOWN_TOPIC_ID));
    assert_eq!(broker.metadata_of(by_name("no spaces"), true), Err(ErrorCode::INVALID_TOPIC_EXCEPTION));
    assert_eq!(broker.describe_topic(&missing.topic), Err(UNKNOWN));
    eventually("the topic is created", || broker.metadata_of(by_name(&missing.topic), true).is_ok());
    assert_eq!(broker.describe_topic(&missing.topic).unwrap().partitions.len(), 1);
}

#[test]
fn create_topics_reports_what_it_made() {
    let broker = Broker::start();
    let with_defaults =
        CreatableTopic { replication_factor: -1, ..new_topic(&unique_name(), -1, &["retention.ms=5000"]) };
    let created = broker.try_create(with_defaults).unwrap();
    assert_eq!((created.num_partitions, created.replication_factor, created.topic_id.is_nil()), (1, 1, false));
    let settings = created.configs.unwrap();
    let value = |name| settings.iter().find(|setting| setting.name == name).unwrap().value.as_deref();
    assert_eq!((value("retention.ms"), value("cleanup.policy")), (Some("5000"), Some("delete")));
}

#[test]
fn a_bad_topic_is_refused() {
    let broker = Broker::start();
    let name = unique_name();
    let taken = broker.create(new_topic(&format!("{name}.taken"), 1, &[])).topic;
    let placed_on = |node| CreatableTopic {
        replication_factor: -1,
        assignments: vec![CreatableReplicaAssignment { partition_index: 0, broker_ids: vec![node] }],
        ..new_topic(&name, -1, &[])
    };
    let bad_names = ["", ".", "..", "../escape", "a b", "é", &"x".repeat(250), &taken.replace('.', "_")];
    let bad_settings = ["no.such.setting=1", "retention.ms=soon", "segment.bytes=5", "cleanup.policy=shred"];
    let others = [
        (new_topic(&taken, 1, &[]), ErrorCode::TOPIC_ALREADY_EXISTS),
        (new_topic(&name, 0, &[]), ErrorCode::INVALID_PARTITIONS),
        (CreatableTopic { replication_factor: 0, ..new_topic(&name, 1, &[]) }, ErrorCode::INVALID_REPLICATION_FACTOR),
        (CreatableTopic { replication_factor: 2, ..new_topic(&name, 1, &[]) }, ErrorCode::INVALID_REPLICATION_FACTOR),
        (placed_on(999), ErrorCode::INVALID_REPLICA_ASSIGNMENT),
        (CreatableTopic { num_partitions: 1, ..placed_on(1) }, ErrorCode::INVALID_REQUEST),
    ];
    let cases = (bad_names.map(|name| (new_topic(name, 1, &[]), ErrorCode::INVALID_TOPIC_EXCEPTION)).into_iter())
        .chain(bad_settings.map(|setting| (new_topic(&name, 1, &[setting]), ErrorCode::INVALID_CONFIG)))
        .chain(others);
    for (topic, code) in cases {
        assert_eq!(broker.try_create(topic.clone()), Err(code), "{topic:?}");
    }
    assert_eq!(broker.try_create(placed_on(1)).unwrap().num_partitions, 1);
}

#[test]
fn a_dry_run_and_a_name_given_twice_create_nothing() {
    let broker = Broker::start();
    let topic = new_topic(&unique_name(), 1, &[]);
    let first_code = |topics, validate_only| {
        broker.call(&CreateTopicsRequest { topics, validate_only, ..Default::default() }).topics[0].error_code
    };
    assert_eq!(first_code(vec![topic.clone()], true), ErrorCode::NONE);
    assert_eq!(first_code(vec![topic.clone(); 2], false), ErrorCode::INVALID_REQUEST);
    assert_eq!(broker.try_create(topic).map(drop), Ok(()));
}

#[test]
fn a_topic_is_deleted_by_id_once() {
    let broker = Broker::start();
    let partition = broker.partition();
    let topics = vec![DeleteTopicState { name: None, topic_id: partition.topic_id }];
    let request = DeleteTopicsRequest { topics, timeout_ms: 60_000, ..Default::default() };
    let deleted = broker.call(&request).responses.remove(0);
    assert_eq!((deleted.error_code, deleted.name.as_ref()), (ErrorCode::NONE, Some(&partition.topic)));
    assert_eq!(broker.call(&request).responses[0].error_code, ErrorCode::UNKNOWN_TOPIC_ID);
    assert_eq!(broker.delete_topic(&partition.topic), Err(UNKNOWN));
}

#[test]
fn a_topic_made_again_shares_only_its_name() {
    let broker = Broker::start();
    let (old, producer) = (broker.partition(), broker.idempotent_producer());
    broker.produce(&old, producer.batch(0, &["old"])).unwrap();
    broker.delete_topic(&old.topic).unwrap();
    assert_eq!(broker.describe_topic(&old.topic), Err(UNKNOWN));

    let new = broker.create(new_topic(&old.topic, 1, &[]));
    assert_eq!(broker.produce(&old, batch(&["late"])), Err(ErrorCode::UNKNOWN_TOPIC_ID));
    assert_eq!(broker.produce(&new, producer.batch(0, &["new"])), Ok(0));
    assert_eq!(broker.read(&new, Uncommitted), ["new"]);
}

#[test]
fn describe_configs_tells_a_topics_own_settings_from_defaults() {
    const FROM_TOPIC: i8 = 1;
    const DEFAULT: i8 = 5;
    let broker = Broker::start();
    let topic = broker.partition_with(&["retention.ms=5000"]).topic;
    let describe = |name| {
        let settings = broker.topic_settings(&topic, &[name]).unwrap().configs;
        settings.into_iter().map(|setting| (setting.value.unwrap(), setting.config_source)).collect::<Vec<_>>()
    };
    assert_eq!(describe("retention.ms"), [("5000".into(), FROM_TOPIC)]);
    assert_eq!(describe("max.message.bytes"), [("1048588".into(), DEFAULT)]);
    assert_eq!(describe("no.such.setting"), []);
    assert!(broker.topic_settings(&topic, &[]).unwrap().configs.iter().any(|setting| setting.name == "cleanup.policy"));
    assert_eq!(broker.topic_settings(&unique_name(), &[]), Err(UNKNOWN));
    assert_eq!(broker.topic_settings("no spaces", &[]), Err(ErrorCode::INVALID_TOPIC_EXCEPTION));
}
