//! Changing a topic's settings. Each is written `NAME=VALUE`, or `NAME` for a null value.

use wire::messages::alter_configs::{self, AlterConfigsRequest};
use wire::messages::incremental_alter_configs::{
    AlterConfigsResource, AlterableConfig, IncrementalAlterConfigsRequest, SET,
};

use super::{Answer, Client, Partition, answer};

const TOPIC_RESOURCE: i8 = 2;
const FROM_TOPIC: i8 = 1;

fn name_and_value(setting: &str) -> (String, Option<String>) {
    setting.split_once('=').map_or((setting.into(), None), |(name, value)| (name.into(), Some(value.into())))
}

/// Each setting comes after its operation.
pub fn alteration_request(topic: &str, changes: &[(i8, &str)]) -> IncrementalAlterConfigsRequest {
    let configs = changes.iter().map(|&(config_operation, setting)| {
        let (name, value) = name_and_value(setting);
        AlterableConfig { name, config_operation, value }
    });
    let (resource_name, configs) = (topic.into(), configs.collect());
    let resources = vec![AlterConfigsResource { resource_type: TOPIC_RESOURCE, resource_name, configs }];
    IncrementalAlterConfigsRequest { resources, validate_only: false }
}

pub fn replacement_request(topic: &str, settings: &[&str]) -> AlterConfigsRequest {
    let configs = settings.iter().map(|setting| name_and_value(setting));
    let configs = configs.map(|(name, value)| alter_configs::AlterableConfig { name, value }).collect();
    let resources = vec![alter_configs::AlterConfigsResource {
        resource_type: TOPIC_RESOURCE,
        resource_name: topic.into(),
        configs,
    }];
    AlterConfigsRequest { resources, validate_only: false }
}

impl Client {
    pub fn alter(&self, topic: &str, changes: &[(i8, &str)]) -> Answer {
        answer(self.call(&alteration_request(topic, changes)).responses[0].error_code, ())
    }

    pub fn replace_settings(&self, topic: &str, settings: &[&str]) -> Answer {
        answer(self.call(&replacement_request(topic, settings)).responses[0].error_code, ())
    }

    /// Returns once it is in force.
    #[track_caller]
    pub fn set(&self, partition: &Partition, setting: &str) {
        self.alter(&partition.topic, &[(SET, setting)]).unwrap();
        self.let_kafka_catch_up("it is set", || self.own_settings(&partition.topic).iter().any(|own| own == setting));
    }

    /// In order of name.
    pub fn own_settings(&self, topic: &str) -> Vec<String> {
        let all = self.topic_settings(topic, &[]).unwrap().configs.into_iter();
        let own = all.filter(|setting| setting.config_source == FROM_TOPIC);
        let mut own = Vec::from_iter(own.map(|setting| format!("{}={}", setting.name, setting.value.unwrap())));
        own.sort();
        own
    }
}
