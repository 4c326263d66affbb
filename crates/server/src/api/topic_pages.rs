//! DescribeTopicPartitions: what Metadata says of topics, a page at a time.

use std::collections::BTreeSet;

use node::View;
use wire::{
    ErrorCode,
    messages::{describe_topic_partitions::*, metadata::MetadataResponsePartition},
};

use super::{
    Call, Close, Serve,
    access::{Operation, Resource},
    metadata::{describe_partition, why_missing},
};

/// Kafka's `max.request.partition.size.limit`.
const MAX_PAGE_PARTITIONS: i32 = 2000;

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
            names.retain(|name| call.peer.may(Operation::Describe, Resource::Topic(name)));
        }
        let names = names.into_iter().filter(|name| cursor.is_none_or(|at| *name >= at.topic_name.as_str()));
        Ok(page(call, &view, names, cursor, self.response_partition_limit.clamp(1, MAX_PAGE_PARTITIONS)))
    }
}

fn page<'a>(
    call: &Call,
    view: &View,
    names: impl Iterator<Item = &'a str>,
    cursor: Option<&Cursor>,
    mut room: i32,
) -> DescribeTopicPartitionsResponse {
    let mut response = DescribeTopicPartitionsResponse::default();
    for name in names {
        if let Err(denial) = call.peer.authorize(Operation::Describe, Resource::Topic(name)) {
            response.topics.push(page_refusal(name, denial.code));
            continue;
        }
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
                    .map(|index| page_partition(describe_partition(call, view, &topic.topic, index)))
                    .collect(),
                topic_authorized_operations: call.peer.operations_if_asked(true, Resource::Topic(name)),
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
