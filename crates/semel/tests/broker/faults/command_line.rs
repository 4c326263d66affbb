//! Starting and stopping: flags, settings, signals and exit statuses.

use std::fs;

use rustix::process::Signal;
use wire::messages::fetch::FetchRequest;
use wire::messages::metadata::{MetadataRequest, MetadataRequestTopic};

use crate::support::*;

#[test]
fn a_wrong_flag_or_setting_is_wrong_usage_and_creates_nothing() {
    let cases = [
        ("--no-such-flag", "1", "--no-such-flag"),
        ("--advertise", "no-port", "no-port"),
        ("--set", "num.partitions", "NAME=VALUE"),
        ("--set", "num.partitons=3", "The nearest is num.partitions"),
        ("--set", "retention.ms=5", "The nearest is log.retention.ms"),
        ("--set", "num.partitions=many", "num.partitions cannot be \"many\""),
        ("--set", "log.segment.bytes=5", "log.segment.bytes cannot be \"5\""),
    ];
    for (flag, value, phrase) in cases {
        let launcher = Launcher::with_defaults().flag(flag, value);
        launcher.spawn().await_exit().assert(2, &[phrase]);
        assert!(!launcher.data().exists(), "{flag} {value}");
    }
}

#[test]
fn a_setting_with_no_meaning_here_is_named_in_the_log() {
    let semel = Launcher::new().set("num.io.threads=8").start();
    assert_eq!(semel.process.log().matches("num.io.threads").count(), 1);
}

#[test]
fn the_brokers_settings_are_its_topics_defaults() {
    let semel = Launcher::new().set("num.partitions=3").set("message.max.bytes=200").start();
    let created = semel.try_create(new_topic("defaults", -1, &[])).unwrap();
    assert_eq!(created.num_partitions, 3);
    let large = batch(&["x".repeat(200)]);
    assert_eq!(semel.produce(&semel.partition(), large.clone()), Err(ErrorCode::MESSAGE_TOO_LARGE));
    assert_eq!(semel.produce(&semel.partition_with(&["max.message.bytes=300"]), large), Ok(0));
}

#[test]
fn creating_on_first_use_and_deleting_can_be_turned_off() {
    let semel = Launcher::new().set("auto.create.topics.enable=false").set("delete.topic.enable=false").start();
    let unknown = MetadataRequestTopic { name: Some("unknown".into()), ..Default::default() };
    assert_eq!(semel.metadata_of(unknown, true), Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION));
    assert_eq!(semel.delete_topic(&semel.partition().topic), Err(ErrorCode::TOPIC_DELETION_DISABLED));
}

#[test]
fn clients_are_told_the_advertised_address() {
    let semel = Launcher::new().flag("--advertise", "broker.example:1234").start();
    let node = semel.call(&MetadataRequest::default()).brokers.remove(0);
    let coordinator = semel.find_coordinator(0, "group").unwrap();
    for address in [(node.host, node.port), (coordinator.host, coordinator.port)] {
        assert_eq!(address, ("broker.example".into(), 1234));
    }
}

#[test]
fn a_second_broker_gets_neither_the_directory_nor_the_port() {
    let semel = Semel::start();
    let partition = semel.partition();
    semel.launcher.spawn().await_exit().assert(1, &["another broker is using it", "--data-dir"]);
    Launcher::new().spawn_on(&semel.address).await_exit().assert(1, &[&semel.address]);
    assert_eq!(semel.produce(&partition, batch(&["a"])), Ok(0));
}

#[test]
fn kafkas_own_directory_is_left_alone() {
    let launcher = Launcher::new();
    fs::create_dir(launcher.data()).unwrap();
    fs::write(launcher.data().join("meta.properties"), "version=1\n").unwrap();
    launcher.spawn().await_exit().assert(1, &["Apache Kafka's data"]);
    assert_eq!(fs::read_dir(launcher.data()).unwrap().count(), 1);
}

#[test]
fn a_signal_stops_the_broker_cleanly_though_requests_are_waiting() {
    let mut semel = Semel::start();
    for signal in [Signal::TERM, Signal::INT] {
        let [written, quiet] = semel.partitions();
        semel.append(&written, &["a"]);
        semel.send(&FetchRequest { max_wait_ms: 600_000, ..fetch_request(&[(&quiet, 0)], Committed) });
        let unfinished = semel.new_connection();
        unfinished.send_bytes(&[0, 0, 1, 0]);
        assert!(semel.is_silent());
        semel.process.signal(signal);
        semel.process.await_exit().assert(0, &[]);

        semel.resume();
        assert_eq!(semel.read(&written, Committed), ["a"]);
        let log = semel.process.log();
        assert!(log.contains("recovered") && !log.contains("WARN"), "{log}");
    }
}
