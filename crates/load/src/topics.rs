//! Creates, changes and deletes topics, and finds their ends.

use wire::messages::{
    create_topics::{CreatableReplicaAssignment, CreatableTopic, CreatableTopicConfig, CreateTopicsRequest},
    delete_topics::DeleteTopicsRequest,
    incremental_alter_configs::{AlterConfigsResource, AlterableConfig, IncrementalAlterConfigsRequest},
    list_offsets::{ListOffsetsPartition, ListOffsetsRequest, ListOffsetsTopic},
};

use crate::{
    connection::Connection,
    failure::{PATIENCE, Result, accepted, patiently},
};

const TIMEOUT_MS: i32 = PATIENCE.as_millis() as i32;

#[derive(Debug, Clone, clap::Args)]
pub struct Topic {
    pub name: String,
    pub partitions: i32,
}

impl Topic {
    pub fn new(name: impl Into<String>, partitions: i32) -> Self {
        Self { name: name.into(), partitions }
    }

    /// Returns once every partition answers. Without `replicas` the broker places one of each.
    pub fn create(&self, connection: &mut Connection, replicas: &[i32], settings: &[(&str, &str)]) -> Result<()> {
        let configs =
            settings.iter().map(|&(name, value)| CreatableTopicConfig { name: name.into(), value: Some(value.into()) });
        let mut topic = CreatableTopic { name: self.name.clone(), configs: configs.collect(), ..Default::default() };
        (topic.num_partitions, topic.replication_factor) = (self.partitions, 1);
        if !replicas.is_empty() {
            (topic.num_partitions, topic.replication_factor) = (-1, -1);
            topic.assignments = (0..self.partitions)
                .map(|partition_index| CreatableReplicaAssignment { partition_index, broker_ids: replicas.to_vec() })
                .collect();
        }
        let request = CreateTopicsRequest { topics: vec![topic], timeout_ms: TIMEOUT_MS, validate_only: false };
        accepted("a new topic", connection.ask(&request)?.topics[0].error_code)?;
        self.offsets_taken(connection).map(drop)
    }

    /// The sum of its partitions' end offsets.
    pub fn offsets_taken(&self, connection: &mut Connection) -> Result<u64> {
        let latest = |partition_index| ListOffsetsPartition { partition_index, timestamp: -1, ..Default::default() };
        let topic =
            ListOffsetsTopic { name: self.name.clone(), partitions: (0..self.partitions).map(latest).collect() };
        let request =
            ListOffsetsRequest { replica_id: -1, topics: vec![topic], timeout_ms: TIMEOUT_MS, ..Default::default() };
        patiently(|| {
            let response = connection.ask(&request)?;
            let ends = response.topics[0].partitions.iter();
            ends.map(|end| accepted("an end offset", end.error_code).map(|()| end.offset as u64)).sum()
        })
    }
}

pub fn compact(connection: &mut Connection, name: &str) -> Result<()> {
    const TOPIC: i8 = 2;
    let policy = AlterableConfig { name: "cleanup.policy".into(), value: Some("compact".into()), ..Default::default() };
    let resource = AlterConfigsResource { resource_type: TOPIC, resource_name: name.into(), configs: vec![policy] };
    let request = IncrementalAlterConfigsRequest { resources: vec![resource], validate_only: false };
    accepted("a change of policy", connection.ask(&request)?.responses[0].error_code)
}

pub fn delete(connection: &mut Connection, name: &str) -> Result<()> {
    let request = DeleteTopicsRequest { topic_names: vec![name.into()], timeout_ms: TIMEOUT_MS, ..Default::default() };
    accepted("a topic's deletion", connection.ask(&request)?.responses[0].error_code)
}
