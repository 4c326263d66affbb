//! Creating, describing and deleting topics.

use uuid::Uuid;
use wire::messages::create_topics::{CreatableTopic, CreatableTopicConfig, CreatableTopicResult, CreateTopicsRequest};
use wire::messages::delete_records::{DeleteRecordsPartition, DeleteRecordsRequest, DeleteRecordsTopic};
use wire::messages::delete_topics::{DeleteTopicState, DeleteTopicsRequest};
use wire::messages::describe_configs::{DescribeConfigsRequest, DescribeConfigsResource, DescribeConfigsResult};
use wire::messages::metadata::{MetadataRequest, MetadataRequestTopic, MetadataResponseTopic};

use super::{Answer, Client, ErrorCode, LATEST, Uncommitted, answer, unique_name};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Partition {
    pub topic: String,
    pub topic_id: Uuid,
    pub index: i32,
}

impl Partition {
    pub fn of_missing_topic() -> Self {
        Self { topic: unique_name(), topic_id: Uuid::from_u128(0xabcdef), index: 0 }
    }

    pub fn sibling(&self, index: i32) -> Self {
        Self { index, ..self.clone() }
    }
}

/// Each setting is `NAME=VALUE`.
pub fn new_topic(name: &str, partitions: i32, settings: &[&str]) -> CreatableTopic {
    let settings = settings.iter().map(|setting| setting.split_once('=').unwrap());
    CreatableTopic {
        name: name.into(),
        num_partitions: partitions,
        replication_factor: 1,
        assignments: Vec::new(),
        configs: settings
            .map(|(name, value)| CreatableTopicConfig { name: name.into(), value: Some(value.into()) })
            .collect(),
    }
}

impl Client {
    /// The only partition of a new topic.
    pub fn partition(&self) -> Partition {
        self.partition_with(&[])
    }

    pub fn partition_with(&self, settings: &[&str]) -> Partition {
        self.create(new_topic(&unique_name(), 1, settings))
    }

    /// All the partitions of a new topic.
    pub fn partitions<const COUNT: usize>(&self) -> [Partition; COUNT] {
        let first = self.create(new_topic(&unique_name(), COUNT as i32, &[]));
        std::array::from_fn(|index| first.sibling(index as i32))
    }

    /// Returns the first partition, once all of them serve.
    pub fn create(&self, topic: CreatableTopic) -> Partition {
        let (name, count) = (topic.name.clone(), topic.num_partitions);
        self.try_create(topic).unwrap();
        let describe = || self.within::<MetadataRequest>(10..=i16::MAX).describe_topic(&name);
        self.let_kafka_catch_up("the topic is known", || describe().is_ok());
        let first = Partition { topic_id: describe().unwrap().topic_id, topic: name, index: 0 };
        self.let_kafka_catch_up("every partition has a leader", || {
            (0..count).all(|index| self.find_offset(&first.sibling(index), LATEST, Uncommitted).is_ok())
        });
        first
    }

    pub fn try_create(&self, topic: CreatableTopic) -> Answer<CreatableTopicResult> {
        let result = self.call(&CreateTopicsRequest { topics: vec![topic], ..Default::default() }).topics.remove(0);
        answer(result.error_code, result)
    }

    pub fn describe_topic(&self, name: &str) -> Answer<MetadataResponseTopic> {
        self.metadata_of(MetadataRequestTopic { name: Some(name.into()), ..Default::default() }, false)
    }

    pub fn metadata_of(&self, topic: MetadataRequestTopic, may_create: bool) -> Answer<MetadataResponseTopic> {
        let request =
            MetadataRequest { topics: Some(vec![topic]), allow_auto_topic_creation: may_create, ..Default::default() };
        let topic = self.call(&request).topics.remove(0);
        answer(topic.error_code, topic)
    }

    pub fn leader_epoch(&self, partition: &Partition) -> i32 {
        self.describe_topic(&partition.topic).unwrap().partitions[0].leader_epoch
    }

    pub fn delete_topic(&self, name: &str) -> Answer {
        let request = DeleteTopicsRequest {
            topics: vec![DeleteTopicState { name: Some(name.into()), ..Default::default() }],
            topic_names: vec![name.into()],
            timeout_ms: 60_000,
        };
        answer(self.call(&request).responses[0].error_code, ())?;
        self.let_kafka_catch_up("the topic is gone", || {
            self.at::<MetadataRequest>(12).describe_topic(name) == Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION)
        });
        Ok(())
    }

    /// Returns the log's new start.
    pub fn delete_records(&self, partition: &Partition, before: i64) -> Answer<i64> {
        let partitions = vec![DeleteRecordsPartition { partition_index: partition.index, offset: before }];
        let topics = vec![DeleteRecordsTopic { name: partition.topic.clone(), partitions }];
        let result = &self.call(&DeleteRecordsRequest { topics, timeout_ms: 60_000 }).topics[0].partitions[0];
        answer(result.error_code, result.low_watermark)
    }

    /// With no `names`, all of them.
    pub fn topic_settings(&self, topic: &str, names: &[&str]) -> Answer<DescribeConfigsResult> {
        self.settings_of(2, topic, names)
    }

    pub fn broker_setting(&self, name: &str) -> String {
        let node = self.call(&MetadataRequest::default()).brokers[0].node_id;
        self.settings_of(4, &node.to_string(), &[name]).unwrap().configs.remove(0).value.unwrap()
    }

    fn settings_of(&self, resource_type: i8, resource: &str, names: &[&str]) -> Answer<DescribeConfigsResult> {
        let configuration_keys = (!names.is_empty()).then(|| names.iter().map(|&name| name.into()).collect());
        let resources =
            vec![DescribeConfigsResource { resource_type, resource_name: resource.into(), configuration_keys }];
        let result = self.call(&DescribeConfigsRequest { resources, ..Default::default() }).results.remove(0);
        answer(result.error_code, result)
    }
}
