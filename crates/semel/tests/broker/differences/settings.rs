//! Changing settings.

use wire::messages::incremental_alter_configs::{APPEND, SET};

use crate::support::*;

#[test]
fn a_brokers_settings_are_fixed_and_the_refusal_names_the_cure() {
    let broker = Broker::start();
    for name in ["1", ""] {
        let mut request = alteration_request(name, &[(SET, "log.retention.ms=604800000")]);
        request.resources[0].resource_type = 4;
        let refusal = broker.call(&request).responses.remove(0);
        assert_eq!(refusal.error_code, ErrorCode::INVALID_REQUEST);
        assert!(refusal.error_message.unwrap().contains("--set NAME=VALUE"));
    }
}

/// Kafka starts from the built-in `delete`, and so turns retention on.
#[test]
fn a_list_that_the_topic_lacks_starts_from_the_brokers() {
    let semel = Launcher::new().set("log.cleanup.policy=compact").start();
    let topic = semel.partition().topic;
    semel.alter(&topic, &[(APPEND, "cleanup.policy= Compact ")]).unwrap();
    assert_eq!(semel.own_settings(&topic), ["cleanup.policy=compact"]);
}
