//! Settings of brokers and groups that change while the broker runs, and what they then do.

use wire::messages::{
    consumer_group_heartbeat::ConsumerGroupHeartbeatRequest,
    incremental_alter_configs::{DELETE, SET},
    metadata::MetadataRequest,
};

use crate::support::*;

#[test]
fn topics_follow_the_brokers_defaults_also_after_a_crash() {
    let mut semel = Launcher::new().set("message.max.bytes=1000").start();
    let (plain, own) = (semel.partition(), semel.partition_with(&["max.message.bytes=1000", "retention.ms=-1"]));
    let takes = |semel: &Semel, partition, bytes| semel.produce(partition, batch(&["x".repeat(bytes)])).is_ok();
    semel.alter_of(BROKER, "", &[(SET, "message.max.bytes=200")]).unwrap();
    assert!(!takes(&semel, &plain, 300) && takes(&semel, &own, 300));
    semel.alter_of(BROKER, "1", &[(SET, "message.max.bytes=500")]).unwrap();
    for flushes in [false, true] {
        if flushes {
            semel.alter_of(BROKER, "1", &[(SET, "message.max.bytes=100000")]).unwrap();
            semel.flush_journal();
            semel.alter_of(BROKER, "1", &[(SET, "message.max.bytes=500")]).unwrap();
        }
        semel.kill_and_resume();
        assert!(takes(&semel, &plain, 300) && !takes(&semel, &plain, 600));
    }
    semel.alter_of(BROKER, "1", &[(DELETE, "message.max.bytes")]).unwrap();
    assert!(!takes(&semel, &plain, 300));
    semel.alter_of(BROKER, "", &[(DELETE, "message.max.bytes"), (SET, "log.retention.ms=1")]).unwrap();
    assert!(takes(&semel, &plain, 600));
    eventually("retention deletes the records", || semel.start_offset(&plain) == 3);
    assert_eq!(semel.start_offset(&own), 0);
}

#[test]
fn a_default_that_contradicts_a_topics_own_setting_stops_nothing() {
    let mut semel = Semel::start();
    let partition = semel.partition_with(&["min.compaction.lag.ms=100"]);
    semel.alter_of(BROKER, "", &[(SET, "log.cleaner.max.compaction.lag.ms=10")]).unwrap();
    semel.kill_and_resume();
    semel.append(&partition, &["a"]);
    assert_eq!(semel.own_settings(&partition.topic), ["min.compaction.lag.ms=100"]);
}

#[test]
fn limits_on_connections_change() {
    let semel = Semel::start();
    semel.alter_of(BROKER, "1", &[(SET, "listener.name.plaintext.max.connections=1")]).unwrap();
    let second = semel.new_connection();
    let pending = second.send(&MetadataRequest::default());
    assert!(second.is_silent());
    semel.alter_of(BROKER, "1", &[(DELETE, "listener.name.plaintext.max.connections")]).unwrap();
    assert_eq!(second.receive(pending).brokers.len(), 1);
    semel.alter_of(BROKER, "", &[(SET, "max.connections.per.ip=2")]).unwrap();
    assert!(semel.new_connection().try_call(&MetadataRequest::default()).is_none());
}

#[test]
fn a_restart_can_set_aside_a_limit_that_shuts_everyone_out() {
    let mut semel = Semel::start();
    let limits = ["max.connections.per.ip=0", "max.connections.per.ip.overrides=127.0.0.2:1"];
    semel.alter_of(BROKER, "", &limits.map(|limit| (SET, limit))).unwrap();
    semel.kill_and_resume();
    assert!(semel.try_call(&MetadataRequest::default()).is_none());
    semel.kill();
    let aside = ["--set", "semel.stored.connection.limits.enable=false"].map(String::from);
    let mut process = semel.launcher.spawn_with("127.0.0.1:0", &aside);
    let client = Client::of_semel(&process.await_address());
    assert_eq!(client.alter_of(BROKER, "", &limits.map(|limit| (DELETE, limit))), Ok(()));
}

#[test]
fn a_refusal_names_its_cause_and_no_secret() {
    let semel = Semel::start();
    let topic = semel.partition().topic;
    for (kind, name, setting, phrase) in [
        (BROKER, "1", "num.partitions=2", "cannot be changed while the broker runs"),
        (BROKER, "", "semel.dedup.window.ms=5", "cannot be changed while the broker runs"),
        (BROKER, "1", "listener.name.plaintext.ssl.key.password=hunter2", "cannot be changed while the broker runs"),
        (BROKER, "1", "log.retension.ms=5", "The nearest is log.retention.ms"),
        (BROKER, "2", "log.retention.ms=5", "the cluster has no node 2"),
        (BROKER, "one", "log.retention.ms=5", "a broker's name is its id"),
        (BROKER, "1", "leader.replication.throttled.rate=1000", "replication is never throttled"),
        (TOPIC, &topic, "follower.replication.throttled.replicas=0:1", "replication is never throttled"),
        (TOPIC, &topic, "remote.storage.enable=true", "there is no tiered storage"),
        (GROUP, "g", "consumer.sesion.timeout.ms=5", "The nearest is consumer.session.timeout.ms"),
    ] {
        let mut request = alteration_request(name, &[(SET, setting)]);
        request.resources[0].resource_type = kind;
        let message = semel.call(&request).responses.remove(0).error_message.unwrap();
        assert!(message.contains(phrase) && !message.contains("hunter2"), "{setting}: {message}");
    }
}

#[test]
fn what_has_no_effect_is_kept_and_says_so() {
    let semel = Semel::start();
    let topic = semel.partition_with(&["flush.ms=1", "message.format.version=3.0"]).topic;
    semel.alter_of(BROKER, "", &[(SET, "num.io.threads=16")]).unwrap();
    assert_eq!(semel.own_settings(&topic), ["flush.ms=1", "message.format.version=3.0"]);
    let described = semel.described(BROKER, "").unwrap().remove(0);
    assert_eq!(described.value.as_deref(), Some("16"));
    assert!(described.documentation.unwrap().starts_with("Has no effect"));
    for name in ["flush.ms", "message.format.version", "num.io.threads"] {
        assert!(semel.process.log().contains(&format!("{name} has no effect")), "{name}");
    }
}

#[test]
fn a_groups_own_session_and_heartbeat_hold_for_it_alone() {
    let launcher = Launcher::new().set("group.consumer.min.session.timeout.ms=1");
    let semel = launcher.set("group.consumer.min.heartbeat.interval.ms=1").start();
    let topic = semel.partition().topic;
    let beat = |group: &str, member_epoch| {
        semel.call(&ConsumerGroupHeartbeatRequest {
            group_id: group.into(),
            member_id: "member".into(),
            member_epoch,
            rebalance_timeout_ms: 60_000,
            subscribed_topic_names: Some(vec![topic.clone()]),
            topic_partitions: Some(Vec::new()),
            ..Default::default()
        })
    };
    let own = [(SET, "consumer.session.timeout.ms=200"), (SET, "consumer.heartbeat.interval.ms=50")];
    semel.alter_of(GROUP, "brisk", &own).unwrap();
    let [brisk, usual] = ["brisk", "usual"].map(|group| beat(group, 0));
    assert_eq!([brisk.heartbeat_interval_ms, usual.heartbeat_interval_ms], [50, 5000]);
    std::thread::sleep(std::time::Duration::from_millis(400));
    assert_eq!(beat("usual", usual.member_epoch).error_code, ErrorCode::NONE);
    eventually("the member's session ends", || {
        std::thread::sleep(std::time::Duration::from_millis(300));
        beat("brisk", brisk.member_epoch).error_code == ErrorCode::UNKNOWN_MEMBER_ID
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_clusters_default_reaches_every_node_and_a_nodes_own_only_that_one() {
    let mut cluster = Cluster::start();
    let [partition] = cluster.partitions(3, &[]);
    let leader = cluster.leader_of(&partition);
    let [other, last] = cluster.others(leader)[..] else { unreachable!() };
    let client = cluster[other].client();
    // A change that goes to a controller which has just died or been deposed times out.
    let change = |of: &str, operation, setting: &str| {
        eventually("the setting is changed", || client.alter_of(BROKER, of, &[(operation, setting)]).is_ok());
    };
    change("", SET, "min.insync.replicas=3");
    change(&last.to_string(), SET, "min.insync.replicas=2");
    for (node, expected) in [(leader, "3"), (other, "3"), (last, "2")] {
        eventually("the node has it", || cluster[node].client().setting_of(node, "min.insync.replicas") == expected);
    }
    cluster[last].kill();
    cluster.await_in_sync(&partition, &[leader, other]);
    let produce = || cluster[cluster.leader_of(&partition)].client().produce(&partition, batch(&["a"]));
    eventually("writes are refused", || produce() == Err(ErrorCode::NOT_ENOUGH_REPLICAS));
    change("", DELETE, "min.insync.replicas");
    eventually("writes are taken", || produce().is_ok());
}
