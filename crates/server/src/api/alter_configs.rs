//! AlterConfigs and IncrementalAlterConfigs. Only a topic's settings change while a node runs.

use std::collections::BTreeMap;

use rules::{
    Refusal,
    controller::{Request, SettingChange, SettingChanges, check_topic_name},
    settings::Scope,
};
use wire::{
    ErrorCode,
    messages::{
        alter_configs::*,
        incremental_alter_configs::{
            self as incremental, IncrementalAlterConfigsRequest, IncrementalAlterConfigsResponse,
        },
    },
};

use super::{
    Call, Close, Serve,
    configs::{BROKER_RESOURCE, TOPIC_RESOURCE},
    controller::{Asked, code_and_message},
    repeated,
};
use crate::broker::log_ignored;

struct Alteration {
    resource_type: i8,
    resource_name: String,
    changes: Result<SettingChanges, Refusal>,
}

impl Serve for AlterConfigsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<AlterConfigsResponse, Close> {
        let resources = self.resources.into_iter();
        let alterations = resources.map(|AlterConfigsResource { resource_type, resource_name, configs }| {
            let values = configs.into_iter().map(|setting| (setting.name, not_null(setting.value)));
            Alteration { resource_type, resource_name, changes: by_name(values).map(SettingChanges::All) }
        });
        let responses = alter(call, alterations.collect(), self.validate_only).await;
        Ok(AlterConfigsResponse { responses, throttle_time_ms: 0 })
    }
}

impl Serve for IncrementalAlterConfigsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<IncrementalAlterConfigsResponse, Close> {
        let resources = self.resources.into_iter();
        let alterations =
            resources.map(|incremental::AlterConfigsResource { resource_type, resource_name, configs }| {
                let changes = configs.into_iter().map(|one| (one.name, change(one.config_operation, one.value)));
                Alteration { resource_type, resource_name, changes: by_name(changes).map(SettingChanges::Each) }
            });
        let responses = alter(call, alterations.collect(), self.validate_only).await;
        Ok(IncrementalAlterConfigsResponse { responses, throttle_time_ms: 0 })
    }
}

fn change(operation: i8, value: Option<String>) -> Result<SettingChange, Refusal> {
    match operation {
        incremental::SET => not_null(value).map(SettingChange::Set),
        incremental::DELETE => Ok(SettingChange::Delete),
        incremental::APPEND => not_null(value).map(SettingChange::Append),
        incremental::SUBTRACT => not_null(value).map(SettingChange::Subtract),
        _ => Err(invalid("a setting can only be set, deleted, appended to or subtracted from")),
    }
}

fn not_null(value: Option<String>) -> Result<String, Refusal> {
    value.ok_or(invalid("a setting's value is null"))
}

fn by_name<T>(settings: impl Iterator<Item = (String, Result<T, Refusal>)>) -> Result<BTreeMap<String, T>, Refusal> {
    let mut named = BTreeMap::new();
    for (name, value) in settings {
        if named.insert(name, value?).is_some() {
            return Err(invalid("the request names a setting twice"));
        }
    }
    Ok(named)
}

fn invalid(message: &'static str) -> Refusal {
    Refusal::new(ErrorCode::INVALID_REQUEST, message)
}

fn check_resource(resource_type: i8, name: &str) -> Result<(), Refusal> {
    match resource_type {
        TOPIC_RESOURCE if name.is_empty() => Err(invalid("name a topic: the defaults for topics are the broker's")),
        TOPIC_RESOURCE => check_topic_name(name),
        BROKER_RESOURCE => Err(invalid(
            "a broker's settings are fixed while it runs. Restart it with --set NAME=VALUE, or set it on the topic",
        )),
        _ => Err(invalid("only a topic's settings can be changed")),
    }
}

async fn alter(call: &Call<'_>, all: Vec<Alteration>, validate_only: bool) -> Vec<AlterConfigsResourceResponse> {
    let engine = call.engine();
    let repeated = repeated(all.iter().map(|one| (one.resource_type, one.resource_name.clone())));
    let mut asked = Vec::new();
    for Alteration { resource_type, resource_name, changes } in all {
        let allowed = match repeated.contains(&(resource_type, resource_name.clone())) {
            true => Err(invalid("the request names this resource twice")),
            false => check_resource(resource_type, &resource_name),
        };
        // A shorter retention is a cure for a full disk.
        let room = engine.room().await.or_else(|full| if engine.is_on_reserve() { Err(full) } else { Ok(()) });
        let request = |changes| Request::AlterSettings { topic: resource_name.clone(), changes, validate_only };
        let request = allowed.and(room).and(changes).map(request);
        asked.push((resource_type, resource_name, Asked::new(engine, request)));
    }
    let mut responses = Vec::new();
    for (resource_type, resource_name, asked) in asked {
        let outcome = asked.topic().await;
        if let (Ok(topic), false) = (&outcome, validate_only) {
            tracing::info!(topic = topic.name, settings = ?topic.settings, "changed settings");
            log_ignored(Scope::Topic, &topic.settings);
        }
        let (error_code, error_message) = code_and_message(outcome);
        responses.push(AlterConfigsResourceResponse { error_code, error_message, resource_type, resource_name });
    }
    responses
}
