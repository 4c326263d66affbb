//! Fetch, ListOffsets and OffsetForLeaderEpoch.

use std::collections::BTreeSet;

use bytes::Bytes;
use wire::batch::{BatchHeader, HEADER_BYTES, split_batches};
use wire::messages::fetch::{FetchPartition, FetchRequest, FetchResponse, FetchTopic, PartitionData};
use wire::messages::list_offsets::{
    ListOffsetsPartition, ListOffsetsPartitionResponse, ListOffsetsRequest, ListOffsetsTopic,
};
use wire::messages::offset_for_leader_epoch::{
    OffsetForLeaderEpochRequest, OffsetForLeaderPartition, OffsetForLeaderTopic,
};

use super::{Answer, Client, Partition, answer, offsets_and_values};

pub const LATEST: i64 = -1;
pub const EARLIEST: i64 = -2;
pub const MAX_TIMESTAMP: i64 = -3;

#[derive(Debug, Clone, Copy)]
pub enum Isolation {
    Uncommitted = 0,
    Committed = 1,
}

/// Asks, without waiting, for partitions of one topic, each from an offset.
pub fn fetch_request(positions: &[(&Partition, i64)], isolation: Isolation) -> FetchRequest {
    let Partition { topic, topic_id, .. } = positions[0].0.clone();
    let partitions = positions.iter().map(|&(partition, fetch_offset)| FetchPartition {
        partition: partition.index,
        fetch_offset,
        partition_max_bytes: 1 << 20,
        ..Default::default()
    });
    let topics = vec![FetchTopic { topic, topic_id, partitions: partitions.collect() }];
    FetchRequest { min_bytes: 1, isolation_level: isolation as i8, topics, ..Default::default() }
}

pub(super) fn list_offsets_request(
    partition: &Partition,
    timestamp: i64,
    isolation: Isolation,
    current_leader_epoch: i32,
) -> ListOffsetsRequest {
    let asked =
        ListOffsetsPartition { partition_index: partition.index, current_leader_epoch, timestamp, max_num_offsets: 1 };
    let topics = vec![ListOffsetsTopic { name: partition.topic.clone(), partitions: vec![asked] }];

    ListOffsetsRequest { replica_id: -1, isolation_level: isolation as i8, topics, timeout_ms: 30_000 }
}

/// One partition of a reply to Fetch.
#[derive(Debug, PartialEq)]
pub struct Fetched {
    pub batches: Vec<Bytes>,
    /// The producer id and first offset of each aborted transaction.
    pub aborted: Option<Vec<(i64, i64)>>,
    pub log_start: i64,
    pub last_stable: i64,
    pub high_watermark: i64,
}

impl Fetched {
    pub fn headers(&self) -> Vec<BatchHeader> {
        self.batches.iter().map(|batch| BatchHeader::parse(batch).unwrap()).collect()
    }

    pub fn base_offsets(&self) -> Vec<i64> {
        self.headers().iter().map(|header| header.base_offset).collect()
    }
}

impl From<&PartitionData> for Fetched {
    fn from(data: &PartitionData) -> Self {
        let aborted = data.aborted_transactions.as_ref();
        Self {
            batches: split_batches(data.records.to_bytes()).map(Result::unwrap).collect(),
            aborted: aborted.map(|all| all.iter().map(|one| (one.producer_id, one.first_offset)).collect()),
            log_start: data.log_start_offset,
            last_stable: data.last_stable_offset,
            high_watermark: data.high_watermark,
        }
    }
}

pub fn first_partition(response: FetchResponse) -> Answer<Fetched> {
    answer(response.error_code, ())?;
    let data = &response.responses[0].partitions[0];
    answer(data.error_code, data.into())
}

impl Client {
    pub fn fetch(&self, partition: &Partition, offset: i64, isolation: Isolation) -> Answer<Fetched> {
        first_partition(self.call(&fetch_request(&[(partition, offset)], isolation)))
    }

    /// The values that a consumer would get, from the log's start.
    pub fn read(&self, partition: &Partition, isolation: Isolation) -> Vec<String> {
        let mut values = Vec::new();
        let mut position = self.start_offset(partition);
        loop {
            let fetched = self.fetch(partition, position, isolation).unwrap();
            let Some(last) = fetched.headers().pop() else { return values };
            let records = delivered(&fetched).into_iter().filter(|(offset, _)| *offset >= position);
            values.extend(records.map(|(_, value)| value));
            position = last.end_offset();
        }
    }

    pub fn find_offset(&self, partition: &Partition, timestamp: i64, isolation: Isolation) -> Answer<i64> {
        let found = self.list_offsets(partition, timestamp, isolation, -1)?;
        Ok(found.old_style_offsets.first().copied().unwrap_or(found.offset))
    }

    pub fn list_offsets(
        &self,
        partition: &Partition,
        timestamp: i64,
        isolation: Isolation,
        current_leader_epoch: i32,
    ) -> Answer<ListOffsetsPartitionResponse> {
        let request = list_offsets_request(partition, timestamp, isolation, current_leader_epoch);
        let found = self.call(&request).topics.remove(0).partitions.remove(0);
        answer(found.error_code, found)
    }

    pub fn start_offset(&self, partition: &Partition) -> i64 {
        self.find_offset(partition, EARLIEST, Isolation::Uncommitted).unwrap()
    }

    pub fn stable_offset(&self, partition: &Partition) -> i64 {
        self.find_offset(partition, LATEST, Isolation::Committed).unwrap()
    }

    pub fn end_offset(&self, partition: &Partition) -> i64 {
        self.find_offset(partition, LATEST, Isolation::Uncommitted).unwrap()
    }

    /// Returns the epoch that was found, and where it ends.
    pub fn end_of_epoch(
        &self,
        partition: &Partition,
        leader_epoch: i32,
        current_leader_epoch: i32,
    ) -> Answer<(i32, i64)> {
        let partitions =
            vec![OffsetForLeaderPartition { partition: partition.index, current_leader_epoch, leader_epoch }];
        let topics = vec![OffsetForLeaderTopic { topic: partition.topic.clone(), partitions }];
        let found = &self.call(&OffsetForLeaderEpochRequest { replica_id: -1, topics }).topics[0].partitions[0];
        answer(found.error_code, (found.leader_epoch, found.end_offset))
    }
}

/// Drops markers and aborted batches, as Kafka's consumers do.
pub(super) fn delivered(fetched: &Fetched) -> Vec<(i64, String)> {
    /// The low byte of the type in a marker's key, which is 0 for an abort.
    const MARKER_TYPE: usize = HEADER_BYTES + 8;
    let mut listed = fetched.aborted.clone().unwrap_or_default();
    let mut aborting = BTreeSet::new();
    let mut records = Vec::new();
    for (header, batch) in fetched.headers().iter().zip(&fetched.batches) {
        aborting.extend(listed.extract_if(.., |(_, first)| *first < header.end_offset()).map(|(producer, _)| producer));
        if header.is_control() {
            if batch[MARKER_TYPE] == 0 {
                aborting.remove(&header.producer_id);
            }
        } else if !(header.is_transactional() && aborting.contains(&header.producer_id)) {
            records.extend(offsets_and_values(batch));
        }
    }
    records
}
