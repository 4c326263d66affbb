//! Describing and changing the settings of brokers and groups.

use wire::messages::{
    incremental_alter_configs::{APPEND, DELETE, SET},
    list_config_resources::ListConfigResourcesRequest,
};

use crate::support::*;

const CLIENT_METRICS: i8 = 16;

/// Its value and source, then those of each synonym but the built-in default.
fn sources(broker: &Broker, kind: i8, resource: &str, name: &str) -> Vec<String> {
    let Some(found) = broker.described(kind, resource).unwrap().into_iter().find(|one| one.name == name) else {
        return Vec::new();
    };
    let synonyms = found.synonyms.into_iter().filter(|one| one.source != 5);
    let synonyms = synonyms.map(|one| format!("{}={} from {}", one.name, one.value.unwrap(), one.source));
    [format!("{} from {}", found.value.unwrap(), found.config_source)].into_iter().chain(synonyms).collect()
}

#[track_caller]
fn assert_sources(broker: &Broker, kind: i8, resource: &str, name: &str, expected: &[&str]) {
    broker.let_kafka_catch_up("it has the change", || sources(broker, kind, resource, name) == expected);
    assert_eq!(sources(broker, kind, resource, name), expected);
}

#[test]
fn a_topic_beats_its_broker_which_beats_the_cluster() {
    let broker = Broker::start();
    let (name, of_topic) = ("log.cleaner.delete.retention.ms", "delete.retention.ms");
    let topic = broker.partition_with(&["delete.retention.ms=1"]).topic;
    broker.alter_of(BROKER, "", &[(SET, &format!("{name}=3"))]).unwrap();
    broker.alter_of(BROKER, "1", &[(SET, &format!("{name}=2"))]).unwrap();
    let [of_node, of_cluster] = [format!("{name}=2 from 2"), format!("{name}=3 from 3")];
    assert_sources(&broker, BROKER, "", name, &["3 from 3", &of_cluster]);
    assert_sources(&broker, BROKER, "1", name, &["2 from 2", &of_node, &of_cluster]);
    let own = "delete.retention.ms=1 from 1";
    assert_sources(&broker, TOPIC, &topic, of_topic, &["1 from 1", own, &of_node, &of_cluster]);

    broker.alter(&topic, &[(DELETE, of_topic)]).unwrap();
    broker.alter_of(BROKER, "1", &[(DELETE, name)]).unwrap();
    assert_sources(&broker, TOPIC, &topic, of_topic, &["3 from 3", &of_cluster]);
    broker.alter_of(BROKER, "", &[(DELETE, name)]).unwrap();
    assert_sources(&broker, TOPIC, &topic, of_topic, &["86400000 from 5"]);
    assert_sources(&broker, BROKER, "", name, &[]);
}

#[test]
fn what_cannot_change_is_described_as_read_only_and_refused() {
    let broker = Broker::start();
    let described = broker.described(BROKER, "1").unwrap();
    let of = |name: &str| described.iter().find(|one| one.name == name).unwrap();
    for (name, is_read_only) in [("log.dirs", true), ("log.retention.hours", true), ("message.max.bytes", false)] {
        assert_eq!(of(name).read_only, is_read_only, "{name}");
    }
    assert_eq!(
        [&of("node.id").value, &of("log.retention.hours").value].map(Option::as_deref),
        [Some("1"), Some("168")]
    );
    for change in [
        (SET, "auto.create.topics.enable=false"),
        (SET, "log.retention.hours=1"),
        (SET, "message.max.bytes=large"),
        (SET, "max.connections.per.ip=0"),
    ] {
        assert_eq!(broker.alter_of(BROKER, "1", &[change]), Err(ErrorCode::INVALID_REQUEST), "{change:?}");
    }
    assert!(broker.alter_of(BROKER, "1", &[(APPEND, "message.max.bytes=1")]).is_err());
}

/// As `kafka-reassign-partitions --verify` does.
#[test]
fn throttles_can_be_deleted() {
    let broker = Broker::start();
    let of_broker = [
        "leader.replication.throttled.rate",
        "follower.replication.throttled.rate",
        "replica.alter.log.dirs.io.max.bytes.per.second",
    ];
    assert_eq!(broker.alter_of(BROKER, "1", &of_broker.map(|name| (DELETE, name))), Ok(()));
    let of_topic = ["leader.replication.throttled.replicas", "follower.replication.throttled.replicas"];
    assert_eq!(broker.alter(&broker.partition().topic, &of_topic.map(|name| (DELETE, name))), Ok(()));
}

#[test]
fn a_group_has_settings_within_the_brokers_bounds() {
    let broker = Broker::start();
    let (group, name) = (unique_name(), "consumer.session.timeout.ms");
    let described = || sources(&broker, GROUP, &group, name).remove(0);
    assert_eq!(described(), "45000 from 5");
    for unfit in ["consumer.session.timeout.ms=1", "consumer.heartbeat.interval.ms=often", "no.such.setting=1"] {
        assert_eq!(broker.alter_of(GROUP, &group, &[(SET, unfit)]), Err(ErrorCode::INVALID_CONFIG), "{unfit}");
    }
    assert_eq!(
        broker.alter_of(GROUP, "", &[(SET, "consumer.session.timeout.ms=50000")]),
        Err(ErrorCode::INVALID_REQUEST)
    );
    broker.alter_of(GROUP, &group, &[(SET, "consumer.session.timeout.ms=50000")]).unwrap();
    broker.let_kafka_catch_up("it has the change", || described() == "50000 from 8");
    assert_eq!(described(), "50000 from 8");

    let topic = broker.partition().topic;
    let list = |resource_types: &[i8]| {
        let listed = broker.call(&ListConfigResourcesRequest { resource_types: resource_types.into() });
        answer(
            listed.error_code,
            Vec::from_iter(listed.config_resources.into_iter().map(|one| (one.resource_type, one.resource_name))),
        )
    };
    let all = list(&[]).unwrap();
    assert!([(GROUP, group), (TOPIC, topic), (BROKER, "1".into())].iter().all(|one| all.contains(one)), "{all:?}");
    assert_eq!(list(&[BROKER, CLIENT_METRICS]), Ok(vec![(BROKER, "1".into())]));
    assert_eq!(list(&[3]), Err(ErrorCode::UNSUPPORTED_VERSION));
    assert_eq!(
        broker.at::<ListConfigResourcesRequest>(0).call(&ListConfigResourcesRequest::default()).config_resources,
        []
    );
}
