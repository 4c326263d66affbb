//! AlterPartitionReassignments and ListPartitionReassignments. The list also has the moves that the controller planned.

use node::{TopicView, View};
use rules::{
    NodeId, Refusal,
    controller::{ReplicaId, Request, check_topic_name},
};
use wire::{
    ErrorCode,
    messages::{alter_partition_reassignments::*, list_partition_reassignments::*},
};

use super::{
    Call, Close, Serve,
    access::{Operation, Resource},
    controller::{Asked, code_and_message},
    distinct,
    nodes::replica_nodes,
    partitions::unknown,
};

impl Serve for AlterPartitionReassignmentsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<AlterPartitionReassignmentsResponse, Close> {
        let (engine, view) = (call.engine(), call.engine().view());
        let allow_replication_factor_change = self.allow_replication_factor_change;
        let allowed = call.peer.authorize(Operation::Alter, Resource::Cluster);
        let ask = |name: &str, ReassignablePartition { partition_index: partition, replicas: nodes }| {
            // Each partition's request repeats the name, so an overlong one must not get that far.
            let request = allowed.clone().and_then(|()| check_topic_name(name).map_err(|_| unknown()));
            let request = request.and_then(|()| match &nodes {
                Some(nodes) if !allow_replication_factor_change => check_same_factor(&view, name, partition, nodes),
                _ => Ok(()),
            });
            (
                partition,
                Asked::new(engine, request.map(|()| Request::Reassign { topic: name.into(), partition, nodes })),
            )
        };
        let asked = self.topics.into_iter().map(|ReassignableTopic { name, partitions }| {
            (Vec::from_iter(partitions.into_iter().map(|partition| ask(&name, partition))), name)
        });
        let mut responses = Vec::new();
        for (asked, name) in asked.collect::<Vec<_>>() {
            let mut partitions = Vec::new();
            for (partition_index, asked) in asked {
                let (error_code, error_message) = code_and_message(asked.outcome().await);
                partitions.push(ReassignablePartitionResponse { partition_index, error_code, error_message });
            }
            responses.push(ReassignableTopicResponse { name, partitions });
        }
        let (error_code, error_message) = code_and_message(allowed);
        Ok(AlterPartitionReassignmentsResponse {
            allow_replication_factor_change,
            responses,
            error_code,
            error_message,
            throttle_time_ms: 0,
        })
    }
}

fn check_same_factor(view: &View, topic: &str, partition: i32, nodes: &[NodeId]) -> Result<(), Refusal> {
    match view.topic_named(topic).and_then(|known| known.topic.partition(partition)) {
        Some(placed) if placed.replicas.len() != nodes.len() => Err(Refusal::new(
            ErrorCode::INVALID_REPLICATION_FACTOR,
            format!("the replication factor would change from {} to {}", placed.replicas.len(), nodes.len()),
        )),
        _ => Ok(()),
    }
}

impl Serve for ListPartitionReassignmentsRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<ListPartitionReassignmentsResponse, Close> {
        if let Err(Refusal { code, message }) = call.peer.authorize(Operation::Describe, Resource::Cluster) {
            let error_message = Some(message.into());
            return Ok(ListPartitionReassignmentsResponse { error_code: code, error_message, ..Default::default() });
        }
        let view = call.engine().view();
        let topics = match self.topics {
            None => view
                .topics()
                .filter_map(|topic| ongoing(&view, topic, 0..topic.topic.partitions.len() as i32))
                .collect(),
            Some(asked) => {
                let of_topic = |ListPartitionReassignmentsTopics { name, partition_indexes }| {
                    ongoing(&view, view.topic_named(&name)?, distinct(partition_indexes, |index| *index))
                };
                asked.into_iter().filter_map(of_topic).collect()
            }
        };
        Ok(ListPartitionReassignmentsResponse { topics, error_message: None, ..Default::default() })
    }
}

fn ongoing(view: &View, topic: &TopicView, indexes: impl Iterator<Item = i32>) -> Option<OngoingTopicReassignment> {
    let node = |member: &ReplicaId| member.node();
    let partitions = Vec::from_iter(indexes.filter_map(|partition_index| {
        let placed = topic.topic.partition(partition_index)?;
        let moving = view.catalog.move_of(placed.group)?;
        Some(OngoingPartitionReassignment {
            partition_index,
            replicas: replica_nodes(view, placed),
            adding_replicas: placed.replicas.iter().filter(|member| !moving.from.contains(member)).map(node).collect(),
            removing_replicas: moving.leaving.iter().map(node).collect(),
        })
    }));
    (!partitions.is_empty()).then(|| OngoingTopicReassignment { name: topic.topic.name.clone(), partitions })
}
