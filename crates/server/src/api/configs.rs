//! DescribeConfigs and ListConfigResources.

use std::collections::BTreeSet;

use rules::{
    Refusal,
    controller::{Catalog, Configured, Topic, check_topic_name},
    settings::{Given, Scope, ValueType},
};
use wire::{
    ErrorCode,
    messages::{describe_configs::*, list_config_resources::*},
};

use super::{
    Call, Close, Serve,
    access::{Operation, Resource},
    described_settings::{FROM_CLUSTER, FROM_LOGGER, Layers},
    distinct,
    partitions::find_topic,
};
use crate::broker::Broker;

pub const TOPIC_RESOURCE: i8 = 2;
pub const BROKER_RESOURCE: i8 = 4;
pub const LOGGER_RESOURCE: i8 = 8;
pub const CLIENT_METRICS_RESOURCE: i8 = 16;
pub const GROUP_RESOURCE: i8 = 32;

type Described = DescribeConfigsResourceResult;

/// What the ACLs must allow, to describe or change a resource's settings.
pub fn guarded_as(resource_type: i8, name: &str) -> Resource<'_> {
    match resource_type {
        TOPIC_RESOURCE => Resource::Topic(name),
        GROUP_RESOURCE => Resource::Group(name),
        _ => Resource::Cluster,
    }
}

impl Serve for DescribeConfigsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<DescribeConfigsResponse, Close> {
        let mut results = Vec::new();
        for resource in distinct(self.resources, |resource| (resource.resource_type, resource.resource_name.clone())) {
            if let Some(observations) = call.observations_for(&resource).await {
                results.push(observations);
                continue;
            }
            let DescribeConfigsResource { resource_type, resource_name, configuration_keys } = resource;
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
            results.push(DescribeConfigsResult { error_code, error_message, resource_type, resource_name, configs });
        }
        Ok(DescribeConfigsResponse { results, ..Default::default() })
    }
}

fn of_resource(call: &Call, resource_type: i8, name: &str) -> Result<Vec<Described>, Refusal> {
    call.peer.authorize(Operation::DescribeConfigs, guarded_as(resource_type, name))?;
    let (broker, view) = (call.broker(), call.engine().view());
    let invalid = |message: String| Err(Refusal::new(ErrorCode::INVALID_REQUEST, message));
    match resource_type {
        TOPIC_RESOURCE => {
            check_topic_name(name)?;
            Ok(of_topic(broker, &find_topic(&view, name, None)?.topic))
        }
        BROKER_RESOURCE if name.is_empty() => {
            Ok(Layers::of_cluster(&view).given().into_iter().chain(draining_nodes(&view.catalog)).collect())
        }
        // By its text, since each further spelling of the number would be described in full.
        BROKER_RESOURCE | LOGGER_RESOURCE if name != broker.node_id.to_string() => {
            invalid(format!("this is broker {}, and each broker describes only itself", broker.node_id))
        }
        BROKER_RESOURCE => Ok(Layers::of_node(broker, &view).all()),
        LOGGER_RESOURCE => Ok(vec![root_logger()]),
        GROUP_RESOURCE | CLIENT_METRICS_RESOURCE if name.is_empty() => invalid("the name is empty".into()),
        GROUP_RESOURCE => {
            let own = view.catalog.settings_of(&Configured::Group(name.into()));
            Ok(Layers::of_node(broker, &view).under(Scope::Group, own.unwrap_or(&Given::new())))
        }
        CLIENT_METRICS_RESOURCE => Ok(Vec::new()),
        _ => invalid("only topics, brokers and groups have settings".into()),
    }
}

/// Kafka's protocol has no field for this, so while it lasts it shows among the cluster's defaults.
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

fn root_logger() -> Described {
    Described {
        name: "root".into(),
        value: Some(tracing::level_filters::LevelFilter::current().to_string().to_uppercase()),
        read_only: true,
        config_source: FROM_LOGGER,
        config_type: ValueType::String as i8,
        documentation: Some("The level of the one log.".into()),
        ..Default::default()
    }
}

pub fn of_topic(broker: &Broker, topic: &Topic) -> Vec<Described> {
    Layers::of_node(broker, &broker.engine.view()).under(Scope::Topic, &topic.settings)
}

impl Serve for ListConfigResourcesRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<ListConfigResourcesResponse, Close> {
        let refused = |error_code| Ok(ListConfigResourcesResponse { error_code, ..Default::default() });
        if let Err(refusal) = call.peer.authorize(Operation::DescribeConfigs, Resource::Cluster) {
            return refused(refusal.code);
        }
        let types: &[i8] = match &self.resource_types[..] {
            _ if call.version() == 0 => &[CLIENT_METRICS_RESOURCE],
            [] => &[TOPIC_RESOURCE, BROKER_RESOURCE, LOGGER_RESOURCE, GROUP_RESOURCE],
            asked => asked,
        };
        let (catalog, mut config_resources) = (&call.engine().view().catalog, Vec::new());
        for &resource_type in BTreeSet::from_iter(types) {
            let names: Vec<String> = match resource_type {
                TOPIC_RESOURCE => catalog.topics().map(|topic| topic.name.clone()).collect(),
                BROKER_RESOURCE | LOGGER_RESOURCE => catalog.nodes().iter().map(|it| it.node().to_string()).collect(),
                GROUP_RESOURCE => catalog.configured_groups().map(|(id, _)| id.clone()).collect(),
                CLIENT_METRICS_RESOURCE => Vec::new(),
                _ => return refused(ErrorCode::UNSUPPORTED_VERSION),
            };
            config_resources
                .extend(names.into_iter().map(|resource_name| ConfigResource { resource_name, resource_type }));
        }
        Ok(ListConfigResourcesResponse { config_resources, ..Default::default() })
    }
}
