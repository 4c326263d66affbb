//! The idempotent and transactional producers that partitions remember.

use std::cmp::Reverse;

use wire::messages::describe_producers::*;

use super::Producer;
use crate::{Answers, Client, Error, TopicPartition, layout::by_topic};

pub fn producers(client: &mut Client, partitions: &[TopicPartition]) -> Result<Answers<Vec<Producer>>, Error> {
    client.ask_leaders(partitions, |client, leader, share| {
        let topics =
            by_topic(share, |at| at.partition, |name, partition_indexes| TopicRequest { name, partition_indexes });
        let described = client.call_node(leader, &DescribeProducersRequest { topics })?;
        let replies = described.topics.iter().flat_map(|topic| {
            topic.partitions.iter().map(|found| {
                let mut producers = Vec::from_iter(found.active_producers.iter().map(producer));
                producers.sort_by_key(|producer| Reverse((producer.last_timestamp_ms, producer.producer_id)));
                (TopicPartition::new(&topic.name, found.partition_index), found.error_code, producers)
            })
        });
        Ok(replies.collect())
    })
}

fn producer(state: &ProducerState) -> Producer {
    Producer {
        producer_id: state.producer_id,
        epoch: state.producer_epoch,
        last_sequence: Some(state.last_sequence).filter(|sequence| *sequence >= 0),
        last_timestamp_ms: Some(state.last_timestamp).filter(|time| *time >= 0),
        transaction_start_offset: Some(state.current_txn_start_offset).filter(|offset| *offset >= 0),
    }
}
