//! Reads a topic from its start, as a `read_committed` consumer does.

use std::{cmp::Reverse, collections::HashSet, ops::ControlFlow};

use bytes::Bytes;
use wire::{
    batch::{BatchHeader, for_each_record, split_batches},
    messages::fetch::{FetchPartition, FetchRequest, FetchTopic, PartitionData},
};

use crate::{
    Figures,
    connection::Connection,
    failure::{Failure, Result, accepted},
    tenths::Tenths,
    topics::Topic,
};

/// The Java consumer's default.
const PARTITION_BYTES: i32 = 1 << 20;

pub struct Reader {
    topic: String,
    positions: Vec<i64>,
    /// Whether the last poll reached every partition's stable offset.
    pub caught_up: bool,
}

impl Reader {
    pub fn new(topic: &Topic) -> Self {
        Self { topic: topic.name.clone(), positions: vec![0; topic.partitions as usize], caught_up: false }
    }

    pub fn request(&self) -> FetchRequest {
        let partitions = (0..).zip(&self.positions).map(|(partition, &fetch_offset)| FetchPartition {
            partition,
            fetch_offset,
            partition_max_bytes: PARTITION_BYTES,
            ..Default::default()
        });
        let topic = FetchTopic { topic: self.topic.clone(), partitions: partitions.collect(), ..Default::default() };
        FetchRequest { isolation_level: 1, topics: vec![topic], ..Default::default() }
    }

    /// Visits the committed batches of one fetch, and returns how many offsets it has passed.
    pub fn poll(&mut self, connection: &mut Connection, mut visit: impl FnMut(&Bytes) -> Result<()>) -> Result<u64> {
        let response = connection.ask(&self.request())?;
        accepted("a fetch", response.error_code)?;
        let mut passed = 0;
        self.caught_up = true;
        for partition in response.responses.into_iter().flat_map(|topic| topic.partitions) {
            accepted("a fetch", partition.error_code)?;
            let position = &mut self.positions[partition.partition_index as usize];
            let stable = partition.last_stable_offset;
            let next = visit_committed(partition, &mut visit)?.unwrap_or(*position);
            passed += (next - *position) as u64;
            *position = next;
            self.caught_up &= next >= stable;
        }
        Ok(passed)
    }
}

/// Reads a whole topic. The figures count offsets.
pub fn read_all(
    connection: &mut Connection,
    topic: &Topic,
    mut visit: impl FnMut(&Bytes) -> Result<()>,
) -> Result<Figures> {
    let mut tenths = Tenths::start(topic.offsets_taken(connection)?);
    let mut reader = Reader::new(topic);
    while !reader.caught_up {
        tenths.advance(reader.poll(connection, &mut visit)?);
    }
    Ok(tenths.figures())
}

/// The numbers that a batch's values start with.
pub fn numbers_in(batch: &[u8], numbers: &mut Vec<u64>) -> Result<()> {
    let mut numbered = true;
    for_each_record(batch, |record| {
        match record.value.and_then(<[u8]>::first_chunk) {
            Some(&number) => numbers.push(u64::from_be_bytes(number)),
            None => numbered = false,
        }
        ControlFlow::Continue(())
    })?;
    if numbered { Ok(()) } else { Err(Failure::Wrong("a record was read that was never written".into())) }
}

/// Returns the offset after the last batch.
fn visit_committed(partition: PartitionData, visit: &mut impl FnMut(&Bytes) -> Result<()>) -> Result<Option<i64>> {
    let mut ahead = partition.aborted_transactions.unwrap_or_default();
    ahead.sort_by_key(|aborted| Reverse(aborted.first_offset));
    let mut aborting = HashSet::new();
    let mut next = None;
    for batch in split_batches(partition.records.to_bytes()) {
        let batch = batch?;
        let header = BatchHeader::parse(&batch)?;
        while let Some(aborted) = ahead.pop_if(|aborted| aborted.first_offset < header.end_offset()) {
            aborting.insert(aborted.producer_id);
        }
        if header.is_control() {
            aborting.remove(&header.producer_id);
        } else if !(header.is_transactional() && aborting.contains(&header.producer_id)) {
            visit(&batch)?;
        }
        next = Some(header.end_offset());
    }
    Ok(next)
}
