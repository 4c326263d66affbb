//! AlterConfigs and IncrementalAlterConfigs. They change topics, brokers and groups.

use std::collections::BTreeMap;

use rules::{
    Refusal,
    controller::{Configured, Outcome, Request, SettingChange, SettingChanges, check_topic_name},
    settings::{Given, Scope},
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
    access::Operation,
    configs::{BROKER_RESOURCE, GROUP_RESOURCE, TOPIC_RESOURCE, guarded_as},
    controller::{Asked, code_and_message, room_for_cure},
    repeated,
};
use crate::{broker::log_ignored, engine::Engine};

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

/// None for a topic.
fn whom(resource_type: i8, name: &str) -> Result<Option<Configured>, Refusal> {
    match resource_type {
        TOPIC_RESOURCE if name.is_empty() => Err(invalid("name a topic: the defaults for topics are the broker's")),
        TOPIC_RESOURCE => check_topic_name(name).map(|()| None),
        BROKER_RESOURCE if name.is_empty() => Ok(Some(Configured::Brokers)),
        BROKER_RESOURCE => match name.parse() {
            Ok(node) => Ok(Some(Configured::Broker(node))),
            Err(_) => Err(invalid("a broker's name is its id, or empty for the defaults of all")),
        },
        GROUP_RESOURCE => Ok(Some(Configured::Group(name.into()))),
        _ => Err(invalid("only the settings of topics, brokers and groups can be changed")),
    }
}

fn request(resource_type: i8, name: &str, changes: SettingChanges, validate_only: bool) -> Result<Request, Refusal> {
    Ok(match whom(resource_type, name)? {
        None => Request::AlterSettings { topic: name.into(), changes, validate_only },
        Some(whom) => {
            whom.check(&changes)?;
            Request::Configure { whom, changes, validate_only }
        }
    })
}

async fn alter(call: &Call<'_>, all: Vec<Alteration>, validate_only: bool) -> Vec<AlterConfigsResourceResponse> {
    let engine = call.engine();
    let repeated = repeated(all.iter().map(|one| (one.resource_type, one.resource_name.clone())));
    let mut asked = Vec::new();
    for Alteration { resource_type, resource_name, changes } in all {
        let allowed = match repeated.contains(&(resource_type, resource_name.clone())) {
            true => Err(invalid("the request names this resource twice")),
            false => call.peer.authorize(Operation::AlterConfigs, guarded_as(resource_type, &resource_name)),
        };
        // A shorter retention is a cure for a full disk.
        let room = room_for_cure(engine).await;
        let changes = allowed.and(room).and(changes);
        let request = changes.and_then(|changes| request(resource_type, &resource_name, changes, validate_only));
        asked.push((resource_type, resource_name, Asked::new(engine, request)));
    }
    let mut responses = Vec::new();
    for (resource_type, resource_name, asked) in asked {
        let outcome = asked.outcome().await;
        if let (Ok(outcome), false) = (&outcome, validate_only) {
            log_change(engine, whom(resource_type, &resource_name).ok().flatten(), outcome);
        }
        let (error_code, error_message) = code_and_message(outcome);
        responses.push(AlterConfigsResourceResponse { error_code, error_message, resource_type, resource_name });
    }
    responses
}

/// No setting that can change is a secret.
fn log_change(engine: &Engine, whom: Option<Configured>, outcome: &Outcome) {
    if let Outcome::Topic(topic) = outcome {
        tracing::info!(topic = topic.name, settings = ?topic.settings, "changed settings");
        log_ignored(Scope::Topic, &topic.settings);
    } else if let Some(whom) = whom {
        let settings: Given = engine.view().catalog.settings_of(&whom).cloned().unwrap_or_default();
        tracing::info!(of = ?whom, ?settings, "changed settings");
        log_ignored(whom.scope(), &settings);
    }
}
