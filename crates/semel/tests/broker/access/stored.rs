//! What the samples of the data format hold of users, ACLs, quotas and changed settings.

use wire::messages::{describe_client_quotas::DescribeClientQuotasRequest, incremental_alter_configs::SET};

use super::*;

const RATE: f64 = 1e9;

pub fn store(semel: &Semel, name: &str) {
    semel.add_user(name, "secret");
    semel.create_acls(&[allow(name, Describe, Topic, name)]).unwrap();
    semel.set_quota(&[("user", Some(name))], "producer_byte_rate", Some(RATE)).unwrap();
    semel.alter_of(GROUP, name, &[(SET, "consumer.session.timeout.ms=50000")]).unwrap();
    semel.alter_of(BROKER, "", &[(SET, "message.max.bytes=777777")]).unwrap();
}

pub fn assert_stored(semel: &Semel, name: &str) {
    let user = log_in(&secure_address(&semel.process), name);
    assert_eq!(user.describe_topic(name).map(drop), Ok(()));
    assert_eq!(user.describe_topic("compacted").map(drop), Err(TOPIC_DENIED));

    let quotas = semel.call(&DescribeClientQuotasRequest::default()).entries.unwrap();
    let own = quotas.iter().find(|quota| quota.entity[0].entity_name.as_deref() == Some(name)).unwrap();
    assert_eq!((own.values[0].key.as_str(), own.values[0].value), ("producer_byte_rate", Float64::new(RATE)));

    let group = semel.described(GROUP, name).unwrap();
    let session = group.into_iter().find(|setting| setting.name == "consumer.session.timeout.ms").unwrap();
    assert_eq!(session.value.as_deref(), Some("50000"));
    assert_eq!(semel.setting_of(1, "message.max.bytes"), "777777");
}
