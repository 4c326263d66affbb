//! DescribeConfigs, from the one table of settings.

use rules::{
    Refusal,
    controller::{Catalog, Topic, check_topic_name},
    settings::{DEFINITIONS, Definition, Scope, ValueType, reason_to_ignore},
};
use wire::{ErrorCode, messages::describe_configs::*};

use super::{Call, Close, Serve, distinct, partitions::find_topic};
use crate::broker::Broker;

pub const TOPIC_RESOURCE: i8 = 2;
pub const BROKER_RESOURCE: i8 = 4;
const FROM_TOPIC: i8 = 1;
const FROM_CLUSTER: i8 = 3;
const FROM_BROKER: i8 = 4;
const FROM_DEFAULT: i8 = 5;

type Described = DescribeConfigsResourceResult;

impl Serve for DescribeConfigsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<DescribeConfigsResponse, Close> {
        let resources = distinct(self.resources, |resource| (resource.resource_type, resource.resource_name.clone()));
        let results = resources.map(|DescribeConfigsResource { resource_type, resource_name, configuration_keys }| {
            let (error_code, error_message, mut configs) = match of_resource(call, resource_type, &resource_name) {
                Ok(configs) => (ErrorCode::NONE, None, configs),
                Err(refusal) => (refusal.code, Some(refusal.message.into()), Vec::new()),
            };
            if let Some(keys) = configuration_keys.filter(|keys| !keys.is_empty()) {
                configs.retain(|setting| keys.contains(&setting.name));
            }
            for setting in &mut configs {
                setting.synonyms.retain(|_| self.include_synonyms);
                setting.documentation.take_if(|_| !self.include_documentation);
            }
            DescribeConfigsResult { error_code, error_message, resource_type, resource_name, configs }
        });
        Ok(DescribeConfigsResponse { results: results.collect(), ..Default::default() })
    }
}

fn of_resource(call: &Call, resource_type: i8, name: &str) -> Result<Vec<Described>, Refusal> {
    let broker = call.broker();
    match resource_type {
        TOPIC_RESOURCE => {
            check_topic_name(name)?;
            Ok(of_topic(broker, &find_topic(&call.engine().view(), name, None)?.topic))
        }
        BROKER_RESOURCE if name.is_empty() => Ok(Vec::from_iter(draining_nodes(&call.engine().view().catalog))),
        BROKER_RESOURCE if name.parse() == Ok(broker.node_id) => {
            Ok(DEFINITIONS.iter().map(|definition| describe(broker, definition, Scope::Broker, None)).collect())
        }
        BROKER_RESOURCE => {
            let message = format!("this is broker {}, and each broker describes only itself", broker.node_id);
            Err(Refusal::new(ErrorCode::INVALID_REQUEST, message))
        }
        _ => Err(Refusal::new(ErrorCode::INVALID_REQUEST, "only topics and brokers have settings")),
    }
}

/// Kafka's protocol has no field for this, so while it lasts it shows as the cluster's only dynamic default.
fn draining_nodes(catalog: &Catalog) -> Option<Described> {
    let nodes = catalog.nodes().iter().map(|directory| directory.node());
    let draining = Vec::from_iter(nodes.filter(|node| catalog.is_draining(*node)).map(|node| node.to_string()));
    (!draining.is_empty()).then(|| Described {
        name: DRAINING_NODES.into(),
        value: Some(draining.join(",")),
        read_only: true,
        config_source: FROM_CLUSTER,
        config_type: ValueType::List as i8,
        documentation: Some("The nodes that are being emptied, to be removed.".into()),
        ..Default::default()
    })
}

pub fn of_topic(broker: &Broker, topic: &Topic) -> Vec<Described> {
    let in_force = broker.settings.with(Scope::Topic, &topic.settings).expect("the topic was accepted with them");
    let defined = DEFINITIONS.iter().filter_map(|definition| {
        let own = topic.settings.contains_key(definition.topic_name?).then(|| definition.value(&in_force));
        Some(describe(broker, definition, Scope::Topic, own))
    });
    let without_effect = topic.settings.iter().filter_map(|(name, value)| {
        Some(Described {
            name: name.clone(),
            value: Some(value.clone()),
            config_source: FROM_TOPIC,
            config_type: ValueType::String as i8,
            documentation: Some(format!("Has no effect, because {}.", reason_to_ignore(Scope::Topic, name)?)),
            ..Default::default()
        })
    });
    defined.chain(without_effect).collect()
}

fn describe(broker: &Broker, definition: &Definition, scope: Scope, of_topic: Option<String>) -> Described {
    let name = definition.name(scope).expect("the setting has this scope");
    let of_broker = definition.is_in(&broker.given_settings).then(|| definition.value(&broker.settings));
    let sources = [
        (name, of_topic, FROM_TOPIC),
        (definition.broker_name, of_broker, FROM_BROKER),
        (definition.broker_name, Some(definition.default.into()), FROM_DEFAULT),
    ];
    let given = sources.into_iter().filter(|(_, value, _)| value.is_some());
    let is_sensitive = definition.value_type == ValueType::Password;
    let synonyms = Vec::from_iter(given.map(|(name, value, source)| DescribeConfigsSynonym {
        name: name.into(),
        value: value.filter(|_| !is_sensitive),
        source,
    }));
    Described {
        name: name.into(),
        value: synonyms[0].value.clone(),
        read_only: scope == Scope::Broker,
        is_default: synonyms[0].source == FROM_DEFAULT,
        config_source: synonyms[0].source,
        is_sensitive,
        config_type: definition.value_type as i8,
        documentation: Some(definition.documentation.into()),
        synonyms,
    }
}
