//! Produce, outside transactions.

use bytes::Bytes;
use wire::messages::produce::{PartitionProduceData, ProduceRequest, ProduceResponse, TopicProduceData};

use super::{Answer, Client, Partition, Producer, answer, batch};

/// The partitions are all of one topic.
pub fn produce_request(batches: &[(&Partition, Bytes)]) -> ProduceRequest {
    let Partition { topic, topic_id, .. } = batches[0].0.clone();
    let partition_data = batches
        .iter()
        .map(|(partition, batch)| PartitionProduceData { index: partition.index, records: Some(batch.clone()) })
        .collect();
    let topic_data = vec![TopicProduceData { name: topic, topic_id, partition_data }];
    ProduceRequest { transactional_id: None, acks: -1, timeout_ms: 30_000, topic_data }
}

pub fn first_offset(response: ProduceResponse) -> Answer<i64> {
    let result = &response.responses[0].partition_responses[0];
    answer(result.error_code, result.base_offset)
}

impl Client {
    #[track_caller]
    pub fn produce(&self, partition: &Partition, batch: Bytes) -> Answer<i64> {
        first_offset(self.call(&produce_request(&[(partition, batch)])))
    }

    /// Stores each value in a batch of its own.
    #[track_caller]
    pub fn append(&self, partition: &Partition, values: &[impl AsRef<str>]) {
        for value in values {
            self.produce(partition, batch(&[value])).unwrap();
        }
    }

    pub fn idempotent_producer(&self) -> Producer {
        self.init_producer(None, -1, Producer::NONE).unwrap()
    }
}
