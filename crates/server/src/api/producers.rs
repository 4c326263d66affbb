//! DescribeProducers. Kafka's tools also ask followers, which pass the question on to the leader.

use node::{Command, Finding, Question};
use rules::{Refusal, partition::ProducerSummary};
use wire::messages::describe_producers::*;

use super::{
    Call, Close, Serve,
    access::{Operation, Resource},
    controller::code_and_message,
    distinct,
    partitions::{find_partition, find_topic, not_leader},
};
use crate::engine::Pending;

/// Markers carry their transaction's serial number, so partitions have no need to keep the coordinator's epoch.
const NO_COORDINATOR_EPOCH: i32 = -1;

impl Serve for DescribeProducersRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<DescribeProducersResponse, Close> {
        let (engine, view) = (call.engine(), call.engine().view());
        let asked =
            distinct(self.topics, |topic| topic.name.clone()).map(|TopicRequest { name, partition_indexes }| {
                let allowed = call.peer.authorize(Operation::Read, Resource::Topic(&name));
                let topic = allowed.and_then(|()| find_topic(&view, &name, None));
                let ask = |group| engine.ask(group, |reply| Command::Ask(Question::Producers, reply));
                let partitions = distinct(partition_indexes, |index| *index);
                (name, Vec::from_iter(partitions.map(|index| (index, find_partition(&topic, index).map(ask)))))
            });
        let mut topics = Vec::new();
        for (name, asked) in Vec::from_iter(asked) {
            let mut partitions = Vec::new();
            for (partition_index, pending) in asked {
                let found = producers(pending).await;
                let active_producers = found.iter().flatten().map(in_kafkas_words).collect();
                let (error_code, error_message) = code_and_message(found);
                partitions.push(PartitionResponse { partition_index, error_code, error_message, active_producers });
            }
            topics.push(TopicResponse { name, partitions });
        }
        Ok(DescribeProducersResponse { topics, throttle_time_ms: 0 })
    }
}

async fn producers(asked: Result<Pending<Finding>, Refusal>) -> Result<Vec<ProducerSummary>, Refusal> {
    match asked?.await {
        Ok(Finding::Producers(producers)) => Ok(producers),
        _ => Err(not_leader()),
    }
}

fn in_kafkas_words(producer: &ProducerSummary) -> ProducerState {
    ProducerState {
        producer_id: producer.id,
        producer_epoch: producer.epoch.into(),
        last_sequence: producer.last_sequence.unwrap_or(-1),
        last_timestamp: producer.last_timestamp,
        coordinator_epoch: NO_COORDINATOR_EPOCH,
        current_txn_start_offset: producer.open_since.unwrap_or(-1),
    }
}
