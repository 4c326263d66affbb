//! What handlers tell the observer, and how DescribeConfigs gives out what it has seen.

use node::Isolation;
use rules::{Refusal, settings::ValueType};
use wire::{
    messages::{describe_configs::*, fetch::FetchResponse},
    observations::{OBSERVATIONS, pieces},
};

use super::{
    Call, Peer,
    access::{Operation, Resource},
    configs::BROKER_RESOURCE,
    described_settings::FROM_START,
    partitions::find_topic,
};
use crate::observe::{Caller, report};

impl Peer {
    pub(super) fn caller<'a>(&'a self, client_id: &'a Option<String>) -> Caller<'a> {
        Caller {
            engine: &self.broker.engine,
            connection: &self.connection,
            notebook: &self.notebook,
            client_id: client_id.as_deref().unwrap_or_default(),
            host: &self.host,
            principal: self.principal.as_str(),
        }
    }
}

impl Call<'_> {
    pub(super) fn caller(&self) -> Caller<'_> {
        self.peer.caller(&self.header.client_id)
    }

    pub(super) fn count_fetched(&self, response: &FetchResponse, isolation: Isolation) {
        if self.peer.is_console {
            return;
        }
        let mut view = None;
        for fetched in &response.responses {
            let mut batches = fetched.partitions.iter().flat_map(|partition| &partition.records.0).peekable();
            if batches.peek().is_some() {
                let view = view.get_or_insert_with(|| self.engine().view());
                let id = Some(fetched.topic_id).filter(|id| !id.is_nil());
                if let Ok(found) = find_topic(view, &fetched.topic, id) {
                    self.caller().channel(found.topic.id).fetched(batches, isolation);
                }
            }
        }
    }

    /// None unless they are asked for alone, by name and of this node.
    pub(super) async fn observations_for(&self, asked: &DescribeConfigsResource) -> Option<DescribeConfigsResult> {
        let DescribeConfigsResource { resource_type, resource_name, configuration_keys } = asked;
        let is_this_node = *resource_type == BROKER_RESOURCE && resource_name.parse() == Ok(self.broker().node_id);
        if !is_this_node || configuration_keys.as_deref()? != [OBSERVATIONS] {
            return None;
        }
        let result = DescribeConfigsResult {
            resource_type: *resource_type,
            resource_name: resource_name.clone(),
            error_message: None,
            ..Default::default()
        };
        if let Err(Refusal { code, message }) = self.peer.authorize(Operation::Describe, Resource::Cluster) {
            return Some(DescribeConfigsResult { error_code: code, error_message: Some(message.into()), ..result });
        }
        let peer = self.peer;
        let observed = report::observations(self.broker(), &|resource| peer.may(Operation::Describe, resource)).await;
        let configs = pieces(&observed).into_iter().map(|(name, value)| DescribeConfigsResourceResult {
            name,
            value: Some(value),
            read_only: true,
            config_source: FROM_START,
            config_type: ValueType::String as i8,
            documentation: None,
            ..Default::default()
        });
        Some(DescribeConfigsResult { configs: configs.collect(), ..result })
    }
}
