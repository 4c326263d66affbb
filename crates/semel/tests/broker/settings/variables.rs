//! The variables of Kafka's container image, and which source beats which.

use server::{Config, Startup};
use wire::messages::metadata::MetadataRequest;

use super::{file_of, through};
use crate::support::*;

#[test]
fn flags_beat_variables_which_beat_the_file() {
    let launcher = Launcher::new()
        .variable("KAFKA_MESSAGE_MAX_BYTES", "2000")
        .variable("KAFKA_LOG_RETENTION_HOURS", "2")
        .variable("KAFKA_NODE_ID", "2")
        .variable("KAFKA_LOG_DIRS", "/dev/null/unused")
        .set("message.max.bytes=3000")
        .flag("--node-id", "3");
    let file = file_of(&launcher, "message.max.bytes=1000\nlog.retention.hours=1\nnum.partitions=5\nbroker.id=1");
    let semel = launcher.argument(&file).start();
    let names = ["message.max.bytes", "log.retention.hours", "log.retention.ms", "num.partitions", "broker.id"];
    assert_eq!(names.map(|name| semel.setting_of(3, name)), ["3000", "2", "7200000", "5", "3"]);
    assert_eq!(semel.setting_of(3, "log.dirs"), semel.launcher.data().to_str().unwrap());
}

#[test]
fn a_containers_environment_is_enough() {
    let launcher = Launcher::new();
    let data = launcher.data();
    let launcher = launcher
        .variable("CLUSTER_ID", "MkU3OEVBNTcwNTJENDM2Qk")
        .variable("KAFKA_NODE_ID", "7")
        .variable("KAFKA_LOG_DIR", &data)
        .variable("KAFKA_PROCESS_ROLES", "broker,controller")
        .variable("KAFKA_CONTROLLER_QUORUM_VOTERS", "7@broker:29093")
        .variable("KAFKA_CONTROLLER_LISTENER_NAMES", "CONTROLLER")
        .variable("KAFKA_LISTENERS", "CONTROLLER://:29093,TO_HOST://127.0.0.1:0,TO-PODS://127.0.0.1:0")
        .variable("KAFKA_LISTENER_SECURITY_PROTOCOL_MAP", "CONTROLLER:PLAINTEXT,TO_HOST:PLAINTEXT,TO-PODS:PLAINTEXT")
        .variable("KAFKA_LISTENER_NAME_TO__HOST_MAX_CONNECTIONS", "11")
        .variable("KAFKA_LISTENER_NAME_TO___PODS_MAX_CONNECTIONS", "12")
        .variable("KAFKA_HEAP_OPTS", "-Xmx1G")
        .variable("KAFKA_OPTS", "-Dsecret=hunter2 -Djava.security.auth.login.config=/absent/jaas.conf")
        .variable("KAFKA_SSL_KEY_CREDENTIALS", "")
        .variable("KAFKA_JMX_PORT", "9101")
        .variable("KAFKA_PORT", "tcp://10.0.0.1:9092")
        .variable("KAFKA_SSL_SERVICE_HOST", "10.0.0.1")
        .variable("KAFKA_SSL_PORT_9093_TCP_PORT", "9093")
        .variable("KAFKA_SASL_PASSWORD", "hunter2")
        .variable("KAFKA_API_KEY", "hunter2")
        .variable("KAFKA_BYTES", <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(vec![0xff]));
    let mut process = launcher.spawn_only(&[]);
    process.await_address();
    let client = through(&process, "TO-PODS");
    let known = client.call(&MetadataRequest::default());
    assert_eq!((known.cluster_id.unwrap().as_str(), known.controller_id), ("MkU3OEVBNTcwNTJENDM2Qk", 7));
    let limit = |listener| client.setting_of(7, &format!("listener.name.{listener}.max.connections"));
    assert_eq!(["to_host", "to-pods"].map(limit), ["11", "12"]);
    assert_eq!(client.setting_of(7, "semel.jaas.file"), "/absent/jaas.conf");
    assert!(data.join("semel.properties").exists());
    let (log, described) = (process.log(), format!("{:?}", client.described(BROKER, "7")));
    assert!(!log.contains("hunter2") && !described.contains("hunter2") && !log.contains("accepting peers"), "{log}");
}

/// What a start would go on with. Nothing is opened.
fn resolved(startup: Startup, variables: &[(&str, &str)]) -> Config {
    let variables = variables.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    Startup { variables, ..startup }.resolve().unwrap().0
}

#[test]
fn advertised_listeners_imply_the_listeners_as_in_kafkas_image() {
    let advertised = ("KAFKA_ADVERTISED_LISTENERS", "PLAINTEXT://broker:29092,TO_HOST://localhost:9092");
    let listeners = |startup, variables: &[_]| resolved(startup, variables).settings["listeners"].clone();
    let launcher = Launcher::new();
    let on_file = |contents: &str| Startup { file: Some(file_of(&launcher, contents).into()), ..Startup::default() };
    for startup in [Startup::default(), on_file(include_str!("../../../../../deploy/container.properties"))] {
        assert_eq!(listeners(startup, &[advertised]), "PLAINTEXT://:29092,TO_HOST://:9092");
    }

    // Whatever says where to listen still does, and only that variable implies anything.
    assert_eq!(listeners(on_file("listeners=PLAINTEXT://127.0.0.1:7"), &[advertised]), "PLAINTEXT://127.0.0.1:7");
    let flagged = Startup { listen: Some("127.0.0.1:7".parse().unwrap()), ..Startup::default() };
    assert_eq!(listeners(flagged, &[advertised]), "PLAINTEXT://127.0.0.1:7");
    let default = "PLAINTEXT://:9092";
    assert_eq!(listeners(Startup::default(), &[advertised, ("KAFKA_LISTENERS", default)]), default);
    assert_eq!(listeners(Startup::default(), &[("KAFKA_CFG_ADVERTISED_LISTENERS", advertised.1)]), default);
    assert_eq!(listeners(on_file("advertised.listeners=PLAINTEXT://outer.example:7"), &[]), default);
}

#[test]
fn bitnamis_names_count_too() {
    let launcher = Launcher::new()
        .variable("KAFKA_KRAFT_CLUSTER_ID", "abcdefghijklmnopqrstuv")
        .variable("KAFKA_TLS_CLIENT_AUTH", "required")
        .variable("KAFKA_CFG_NODE_ID", "0")
        .variable("KAFKA_CFG_LISTENER_SECURITY_PROTOCOL_MAP", "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT")
        .variable("KAFKA_CFG_NUM_PARTITIONS", "4")
        .variable("KAFKA_NUM_PARTITIONS", "5");
    let semel = launcher.start();
    let names = ["semel.cluster.id", "ssl.client.auth", "num.partitions"];
    assert_eq!(names.map(|name| semel.setting_of(0, name)), ["abcdefghijklmnopqrstuv", "required", "4"]);
}

#[test]
fn the_jaas_file_is_named_in_any_of_javas_ways() {
    for given in ["/etc/jaas", "=/etc/jaas", "\"/etc/jaas\"", "file:/etc/jaas", "=file:///etc/jaas"] {
        let options = format!("-Xss1m -Djava.security.auth.login.config={given}");
        assert_eq!(resolved(Startup::default(), &[("KAFKA_OPTS", &options)]).settings["semel.jaas.file"], "/etc/jaas");
    }
}

#[test]
fn naming_kafkas_own_login_handlers_asks_for_nothing() {
    let handler = "KAFKA_LISTENER_NAME_PLAINTEXT_PLAIN_SASL_SERVER_CALLBACK_HANDLER_CLASS";
    for class in ["plain.internals.PlainServerCallbackHandler", "scram.internals.ScramServerCallbackHandler"] {
        let semel = Launcher::new().variable(handler, format!("org.apache.kafka.common.security.{class}")).start();
        assert!(semel.process.log().contains("callback.handler.class has no effect"), "{}", semel.process.log());
    }
}

#[test]
fn a_bad_value_is_named_with_its_variable_or_flag() {
    for (variable, value, phrase) in [
        ("KAFKA_NUM_PARTITIONS", "many", "the variable KAFKA_NUM_PARTITIONS: num.partitions cannot be \"many\""),
        ("KAFKA_CFG_AUTHORIZER_CLASS_NAME", "any", "KAFKA_CFG_AUTHORIZER_CLASS_NAME: authorizer.class.name cannot be"),
        ("KAFKA_AUTHORIZER_CLASS", "any", "Correct it or remove it. The nearest is authorizer.class.name"),
        ("KAFKA_LISTENER_NAME_SASL_SSL_SSL_CLIENT_AUTH", "required", "in a listener's name is written twice"),
        (
            "KAFKA_SSL_KEY_CREDENTIALS",
            "absent",
            "the variable KAFKA_SSL_KEY_CREDENTIALS: ssl.key.password cannot be read",
        ),
    ] {
        Launcher::new().variable(variable, value).spawn().await_exit().assert(2, &[phrase]);
    }
    Launcher::new().set("num.partitions=0").spawn().await_exit().assert(2, &["--set: num.partitions cannot be"]);
}
