//! Where partitions are: Metadata, which also creates topics on first use, and DescribeTopicPartitions.

use std::collections::BTreeSet;

use node::{Cluster, Leadership, TopicView, View};
use rules::controller::{NewTopic, check_topic_name, is_internal_topic};
use wire::{
    ErrorCode,
    messages::{describe_topic_partitions::*, metadata::*},
};

use super::{Call, Close, Serve, create_topics::create, distinct, operations};

const FIRST_WITH_LOOKUP_BY_ID: i16 = 12;
/// Kafka's `max.request.partition.size.limit`.
const MAX_PAGE_PARTITIONS: i32 = 2000;

impl Serve for MetadataRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<MetadataResponse, Close> {
        let broker = call.broker();
        let mut topics = match self.topics.filter(|topics| call.version() > 0 || !topics.is_empty()) {
            None => call.engine().view().topics().map(|topic| describe(&call.engine().cluster, topic)).collect(),
            Some(asked) => {
                let may_create = self.allow_auto_topic_creation && broker.settings.auto_create_topics;
                look_up(call, asked, may_create).await?
            }
        };
        for topic in topics.iter_mut().filter(|topic| topic.error_code == ErrorCode::NONE) {
            topic.topic_authorized_operations =
                operations::if_asked(self.include_topic_authorized_operations, operations::ON_TOPIC);
        }
        let (host, port) = (call.peer.advertised.host.clone(), call.peer.advertised.port.into());
        Ok(MetadataResponse {
            brokers: vec![MetadataResponseBroker { node_id: broker.node_id, host, port, rack: None }],
            cluster_id: Some(broker.cluster_id.clone()),
            controller_id: broker.node_id,
            topics,
            cluster_authorized_operations: operations::if_asked(
                self.include_cluster_authorized_operations,
                operations::ON_CLUSTER,
            ),
            ..Default::default()
        })
    }
}

async fn look_up(
    call: &Call<'_>,
    asked: Vec<MetadataRequestTopic>,
    may_create: bool,
) -> Result<Vec<MetadataResponseTopic>, Close> {
    let view = call.engine().view();
    let by_id = |topic: &MetadataRequestTopic| topic.name.is_none() || !topic.topic_id.is_nil();
    let mut topics = Vec::new();
    let mut missing = Vec::new();
    for topic in distinct(asked, |topic| (topic.topic_id, topic.name.clone().filter(|_| !by_id(topic)))) {
        let refused = |error_code, name| MetadataResponseTopic {
            error_code,
            name,
            topic_id: topic.topic_id,
            ..Default::default()
        };
        let name = topic.name.clone().unwrap_or_default();
        let found = if by_id(&topic) { view.topic(topic.topic_id) } else { view.topic_named(&name) };
        match found {
            _ if by_id(&topic) && call.version() < FIRST_WITH_LOOKUP_BY_ID => {
                topics.push(refused(ErrorCode::INVALID_REQUEST, Some(name)))
            }
            Some(found) => topics.push(describe(&call.engine().cluster, found)),
            None if by_id(&topic) => topics.push(refused(ErrorCode::UNKNOWN_TOPIC_ID, None)),
            None => {
                let error_code = why_missing(&name);
                if may_create && error_code == ErrorCode::UNKNOWN_TOPIC_OR_PARTITION && !is_internal_topic(&name) {
                    missing.push((topics.len(), NewTopic { name: name.clone(), ..NewTopic::default() }));
                }
                topics.push(refused(error_code, Some(name)));
            }
        }
    }
    let (positions, new_topics): (Vec<_>, _) =
        missing.into_iter().map(|(position, topic)| (position, Ok(topic))).unzip();
    let created = create(call, new_topics, false).await?;
    let view = call.engine().view();
    for (position, created) in positions.into_iter().zip(created) {
        let topic = &mut topics[position];
        // Another client may have been first.
        match (view.topic_named(topic.name.as_deref().unwrap_or_default()), created) {
            (Some(found), _) => *topic = describe(&call.engine().cluster, found),
            (None, Err(refusal)) if refusal.code != ErrorCode::TOPIC_ALREADY_EXISTS => topic.error_code = refusal.code,
            (None, _) => {}
        }
    }
    Ok(topics)
}

fn why_missing(name: &str) -> ErrorCode {
    check_topic_name(name).map_or_else(|refusal| refusal.code, |()| ErrorCode::UNKNOWN_TOPIC_OR_PARTITION)
}

fn describe(cluster: &Cluster, view: &TopicView) -> MetadataResponseTopic {
    let partitions =
        (0..view.topic.partitions.len() as i32).map(|index| describe_partition(cluster, view, index)).collect();
    MetadataResponseTopic {
        name: Some(view.topic.name.clone()),
        topic_id: view.topic.id,
        partitions,
        ..Default::default()
    }
}

fn describe_partition(cluster: &Cluster, view: &TopicView, partition_index: i32) -> MetadataResponsePartition {
    let replicas = &view.topic.partitions[partition_index as usize].replicas;
    let replica_nodes: Vec<_> = replicas.iter().map(|replica| replica.node()).collect();
    let leadership = view.group(partition_index).and_then(|group| cluster.leadership(group));
    let (error_code, leader_id, leader_epoch, isr_nodes) = match leadership {
        Some(Leadership { leader: Some(leader), epoch, in_sync }) => (ErrorCode::NONE, leader, epoch, in_sync),
        _ => (ErrorCode::LEADER_NOT_AVAILABLE, -1, -1, Vec::new()),
    };
    let offline_replicas = replica_nodes.iter().copied().filter(|node| !cluster.is_up(*node)).collect();
    MetadataResponsePartition {
        error_code,
        partition_index,
        leader_id,
        leader_epoch,
        replica_nodes,
        isr_nodes,
        offline_replicas,
    }
}

impl Serve for DescribeTopicPartitionsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<DescribeTopicPartitionsResponse, Close> {
        let view = call.engine().view();
        let mut names: BTreeSet<&str> = self.topics.iter().map(|topic| topic.name.as_str()).collect();
        let cursor = self.cursor.as_ref();
        if cursor
            .is_some_and(|at| at.partition_index < 0 || !(names.is_empty() || names.contains(at.topic_name.as_str())))
        {
            let topics = names.iter().map(|name| page_refusal(name, ErrorCode::INVALID_REQUEST)).collect();
            return Ok(DescribeTopicPartitionsResponse { topics, ..Default::default() });
        }
        if names.is_empty() {
            names = view.topics().map(|view| view.topic.name.as_str()).collect();
        }
        let names = names.into_iter().filter(|name| cursor.is_none_or(|at| *name >= at.topic_name.as_str()));
        Ok(page(
            &call.engine().cluster,
            &view,
            names,
            cursor,
            self.response_partition_limit.clamp(1, MAX_PAGE_PARTITIONS),
        ))
    }
}

fn page<'a>(
    cluster: &Cluster,
    view: &View,
    names: impl Iterator<Item = &'a str>,
    cursor: Option<&Cursor>,
    mut room: i32,
) -> DescribeTopicPartitionsResponse {
    let mut response = DescribeTopicPartitionsResponse::default();
    for name in names {
        let Some(topic) = view.topic_named(name) else {
            response.topics.push(page_refusal(name, why_missing(name)));
            continue;
        };
        let count = topic.topic.partitions.len() as i32;
        let first = cursor.filter(|at| at.topic_name == name).map_or(0, |at| at.partition_index.min(count));
        let end = count.min(first + room);
        if room > 0 {
            response.topics.push(DescribeTopicPartitionsResponseTopic {
                topic_id: topic.topic.id,
                partitions: (first..end)
                    .map(|index| page_partition(describe_partition(cluster, topic, index)))
                    .collect(),
                topic_authorized_operations: operations::ON_TOPIC,
                ..page_refusal(name, ErrorCode::NONE)
            });
        }
        room -= end - first;
        if end < count {
            response.next_cursor = Some(Cursor { topic_name: name.into(), partition_index: end });
            break;
        }
    }
    response
}

fn page_refusal(name: &str, error_code: ErrorCode) -> DescribeTopicPartitionsResponseTopic {
    DescribeTopicPartitionsResponseTopic { error_code, name: Some(name.into()), ..Default::default() }
}

fn page_partition(partition: MetadataResponsePartition) -> DescribeTopicPartitionsResponsePartition {
    DescribeTopicPartitionsResponsePartition {
        error_code: partition.error_code,
        partition_index: partition.partition_index,
        leader_id: partition.leader_id,
        leader_epoch: partition.leader_epoch,
        replica_nodes: partition.replica_nodes,
        isr_nodes: partition.isr_nodes,
        eligible_leader_replicas: Some(Vec::new()),
        last_known_elr: Some(Vec::new()),
        offline_replicas: partition.offline_replicas,
    }
}
