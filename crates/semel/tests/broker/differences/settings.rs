//! Changing settings.

use wire::messages::incremental_alter_configs::{APPEND, SET};

use crate::support::*;

/// Kafka stores any name, in case a plugin reads it.
#[test]
fn a_broker_takes_no_setting_that_it_does_not_know() {
    let broker = Broker::start();
    assert_eq!(broker.alter_of(BROKER, "", &[(SET, "log.retension.ms=1")]), Err(ErrorCode::INVALID_REQUEST));
}

/// Kafka starts from the built-in `delete`, and so turns retention on.
#[test]
fn a_list_that_the_topic_lacks_starts_from_the_brokers() {
    let semel = Launcher::new().set("log.cleanup.policy=compact").start();
    let topic = semel.partition().topic;
    semel.alter(&topic, &[(APPEND, "cleanup.policy= Compact ")]).unwrap();
    assert_eq!(semel.own_settings(&topic), ["cleanup.policy=compact"]);
}
