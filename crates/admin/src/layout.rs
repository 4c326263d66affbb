//! Topics, and where their partitions are.

use std::fmt;

use serde::Serialize;
use wire::{ErrorCode, messages::metadata::*};

use crate::{Client, Error, error::Subject, transport::address_of};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct TopicPartition {
    pub topic: String,
    pub partition: i32,
}

impl TopicPartition {
    pub fn new(topic: &str, partition: i32) -> Self {
        Self { topic: topic.into(), partition }
    }
}

impl fmt::Display for TopicPartition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.topic, self.partition)
    }
}

#[derive(Clone, Serialize)]
pub struct Placement {
    #[serde(flatten)]
    pub at: TopicPartition,
    pub leader: Option<i32>,
    pub replicas: Vec<i32>,
    pub in_sync: Vec<i32>,
}

impl Placement {
    pub fn is_under_replicated(&self) -> bool {
        self.in_sync.len() < self.replicas.len()
    }
}

pub struct Layout {
    pub name: String,
    pub internal: bool,
    /// In order.
    pub partitions: Vec<Placement>,
    pub(crate) error_code: ErrorCode,
}

impl Layout {
    pub fn addresses(&self) -> Vec<TopicPartition> {
        self.partitions.iter().map(|placement| placement.at.clone()).collect()
    }

    /// The partitions with these numbers, or all if there is none.
    pub fn chosen(&self, numbers: &[i32]) -> Result<Vec<TopicPartition>, Error> {
        let mut all = self.addresses();
        if let Some(number) = numbers.iter().find(|number| all.get(**number as usize).is_none()) {
            return Err(Subject::Partition(&TopicPartition::new(&self.name, *number).to_string()).missing());
        }
        all.retain(|at| numbers.is_empty() || numbers.contains(&at.partition));
        Ok(all)
    }

    fn of(topic: MetadataResponseTopic) -> Self {
        let name = topic.name.unwrap_or_default();
        let mut partitions = Vec::from_iter(topic.partitions.into_iter().map(|found| Placement {
            at: TopicPartition::new(&name, found.partition_index),
            leader: Some(found.leader_id).filter(|leader| *leader >= 0),
            replicas: found.replica_nodes,
            in_sync: found.isr_nodes,
        }));
        partitions.sort_by_key(|placement| placement.at.partition);
        Self { name, internal: topic.is_internal, partitions, error_code: topic.error_code }
    }
}

impl Client {
    /// Every topic that the user may see, by name.
    pub fn layouts(&mut self) -> Result<Vec<Layout>, Error> {
        self.persist(|client| client.metadata(None, false))
    }

    pub fn layout(&mut self, topic: &str) -> Result<Layout, Error> {
        self.persist(|client| client.try_layout(topic, false))
    }

    /// Creates the topic if the cluster creates topics on first use.
    pub fn layout_for_writing(&mut self, topic: &str) -> Result<Layout, Error> {
        // Kafka answers that a topic is unknown while it creates it.
        self.persist(|client| match client.try_layout(topic, true) {
            Err(Error::Missing { .. }) => Err(Subject::Topic(topic).refusal(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION)),
            outcome => outcome,
        })
        .or_else(|error| if error.is(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION) { self.layout(topic) } else { Err(error) })
    }

    fn try_layout(&mut self, topic: &str, may_create: bool) -> Result<Layout, Error> {
        let subject = Subject::Topic(topic);
        let layout = self.metadata(Some(&[topic]), may_create)?.pop().ok_or_else(|| subject.missing())?;
        subject.check(layout.error_code, &None).map(|()| layout)
    }

    /// Asks once, and learns the routes.
    pub(crate) fn metadata(&mut self, topics: Option<&[&str]>, may_create: bool) -> Result<Vec<Layout>, Error> {
        let named = |name: &&str| MetadataRequestTopic { name: Some(name.to_string()), ..Default::default() };
        let topics = topics.map(|names| names.iter().map(named).collect());
        let request = MetadataRequest { topics, allow_auto_topic_creation: may_create, ..Default::default() };
        let MetadataResponse { brokers, topics, .. } = self.call(&request)?;
        let mut layouts = Vec::from_iter(topics.into_iter().map(Layout::of));
        layouts.sort_by(|one, other| one.name.cmp(&other.name));
        let nodes = brokers.iter().map(|broker| (broker.node_id, address_of(&broker.host, broker.port)));
        self.routes.learn(nodes.collect(), &layouts);
        Ok(layouts)
    }
}

/// Gathers neighbours of one topic, as requests list them.
pub(crate) fn by_topic<P, T>(
    partitions: &[TopicPartition],
    partition: impl Fn(&TopicPartition) -> P,
    topic: impl Fn(String, Vec<P>) -> T,
) -> Vec<T> {
    let runs = partitions.chunk_by(|one, other| one.topic == other.topic);
    runs.map(|run| topic(run[0].topic.clone(), run.iter().map(&partition).collect())).collect()
}
