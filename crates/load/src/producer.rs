//! Producer ids, batches, and the requests that carry them.

use std::{
    iter,
    time::{SystemTime, UNIX_EPOCH},
};

use bytes::Bytes;
use wire::{
    batch::BatchBuilder,
    messages::{
        init_producer_id::{InitProducerIdRequest, InitProducerIdResponse},
        produce::{PartitionProduceData, ProduceRequest, ProduceResponse, TopicProduceData},
    },
};

use crate::{
    connection::Connection,
    failure::{PATIENCE, Result, accepted, patiently},
};

pub const SMALL_RECORD_BYTES: usize = 200;

#[derive(Debug, Clone, Copy)]
pub struct Producer {
    pub id: i64,
    pub epoch: i16,
}

impl Producer {
    pub fn new(connection: &mut Connection) -> Result<Self> {
        patiently(|| Self::granted(&connection.ask(&Self::request())?))
    }

    pub fn request() -> InitProducerIdRequest {
        InitProducerIdRequest { transactional_id: None, ..Default::default() }
    }

    pub fn granted(response: &InitProducerIdResponse) -> Result<Self> {
        accepted("a producer id", response.error_code)?;
        Ok(Self { id: response.producer_id, epoch: response.producer_epoch })
    }

    pub fn batch(self, sequence: i32) -> BatchBuilder {
        BatchBuilder::new().producer(self.id, self.epoch, sequence)
    }

    /// A batch of one record without a key.
    pub fn lone(self, sequence: i32, value: &[u8]) -> Bytes {
        self.batch(sequence).push(now_ms(), None, Some(value), &[]).finish()
    }
}

/// Incompressible, so that no layer under the broker can shrink it.
pub fn payload(bytes: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(bytes as u64);
    iter::repeat_with(|| random.u8(..)).take(bytes).collect()
}

pub fn now_ms() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64)
}

/// With `acks=all`, for batches by their partitions.
pub fn request(topic: &str, batches: impl IntoIterator<Item = (i32, Bytes)>) -> ProduceRequest {
    let partition_data = batches.into_iter().map(|(index, batch)| PartitionProduceData { index, records: Some(batch) });
    let topic = TopicProduceData { name: topic.into(), partition_data: partition_data.collect(), ..Default::default() };
    ProduceRequest {
        transactional_id: None,
        acks: -1,
        timeout_ms: PATIENCE.as_millis() as i32,
        topic_data: vec![topic],
    }
}

/// The offset of its first batch, if all were accepted.
pub fn stored_at(response: &ProduceResponse) -> Result<i64> {
    let partitions = &response.responses[0].partition_responses;
    partitions.iter().try_for_each(|partition| accepted("a batch", partition.error_code))?;
    Ok(partitions[0].base_offset)
}

/// Its batches have sequences, so those that were stored the first time are not stored again.
pub fn write(connection: &mut Connection, request: &ProduceRequest) -> Result<i64> {
    patiently(|| stored_at(&connection.ask(request)?))
}
