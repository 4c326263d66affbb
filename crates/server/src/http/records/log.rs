//! One partition's batches, as a client that may read it gets them, and within a budget.

use std::{
    collections::BTreeMap,
    ops::{ControlFlow, Range},
    slice,
    time::{Duration, Instant},
};

use admin::{
    Answers, Client, Error, TopicPartition,
    offsets::{self, Bounds, Point},
    topic,
};
use bytes::Bytes;
use wire::{
    ErrorCode,
    batch::{BatchHeader, for_each_record, split_batches},
    messages::fetch::*,
};

use super::row::Fate;
use crate::http::problem::Problem;

const FETCH_BYTES: i32 = 256 << 10;
const BUDGET_BYTES: usize = 64 << 20;
const BUDGET_TIME: Duration = Duration::from_secs(2);

pub struct Log<'a> {
    client: &'a mut Client,
    partition: TopicPartition,
    /// The offsets that it held when it was opened.
    pub range: Range<i64>,
    /// Every transaction below this has ended.
    pub stable_end: i64,
    left_bytes: usize,
    deadline: Option<Instant>,
}

impl<'a> Log<'a> {
    pub fn open(client: &'a mut Client, partition: TopicPartition) -> Result<Self, Problem> {
        let Bounds { start, stable, end } = the_one(offsets::bounds(client, slice::from_ref(&partition)))?;
        Ok(Self { client, partition, range: start..end, stable_end: stable, left_bytes: BUDGET_BYTES, deadline: None })
    }

    /// Of the first stable record at or after that time, or else of the stable end.
    pub fn offset_at_time(&mut self, time_ms: i64) -> Result<i64, Problem> {
        let time = Point::Time { unix_ms: time_ms.max(0) };
        let found = the_one(offsets::find(self.client, slice::from_ref(&self.partition), time))?;
        Ok(if found < 0 { self.stable_end } else { found })
    }

    /// With a new budget, and up to what has been written since.
    pub fn reopen(self) -> Result<Self, Problem> {
        Self::open(self.client, self.partition)
    }

    /// Visits the batches that reach into `offsets`, and returns how far it came. It always makes some progress first.
    pub fn scan(
        &mut self,
        offsets: Range<i64>,
        mut visit: impl FnMut(&BatchHeader, &Bytes, Fate) -> Result<ControlFlow<()>, Problem>,
    ) -> Result<i64, Problem> {
        let mut reached = offsets.start;
        while reached < offsets.end {
            let (is_stable, fetched_from) = (reached < self.stable_end, reached);
            let PartitionData { records, aborted_transactions, .. } = self.fetch(reached, is_stable)?;
            let mut aborted = aborted_transactions.unwrap_or_default();
            for batch in records.0.into_iter().flat_map(split_batches) {
                let batch = batch?;
                let header = BatchHeader::parse(&batch)?;
                if header.base_offset >= offsets.end {
                    return Ok(offsets.end);
                }
                if self.is_spent(batch.len()) {
                    return Ok(reached);
                }
                reached = header.end_offset().min(offsets.end);
                if visit(&header, &batch, fate(&header, is_stable, &mut aborted))?.is_break() {
                    return Ok(reached);
                }
            }
            if reached == fetched_from {
                return Ok(reached);
            }
        }
        Ok(offsets.end)
    }

    /// Where each producer's open transaction starts.
    pub fn open_transactions(&mut self) -> Result<BTreeMap<i64, i64>, Problem> {
        let producers = the_one(topic::producers(self.client, slice::from_ref(&self.partition)))?;
        Ok(producers.iter().filter_map(|one| Some((one.producer_id, one.transaction_start_offset?))).collect())
    }

    fn is_spent(&mut self, bytes: usize) -> bool {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() > deadline);
        self.deadline.get_or_insert_with(|| Instant::now() + BUDGET_TIME);
        let is_spent = is_late || self.left_bytes == 0;
        self.left_bytes = self.left_bytes.saturating_sub(bytes);
        is_spent
    }

    fn fetch(&mut self, fetch_offset: i64, is_committed: bool) -> Result<PartitionData, Problem> {
        let TopicPartition { topic, partition } = self.partition.clone();
        let asked = FetchPartition { partition, fetch_offset, partition_max_bytes: FETCH_BYTES, ..Default::default() };
        let topics = vec![FetchTopic { topic, partitions: vec![asked], ..Default::default() }];
        let request = FetchRequest { isolation_level: is_committed.into(), topics, ..Default::default() };
        let fetch = |client: &mut Client| {
            let topics = client.call_leader(&self.partition, &request)?.responses;
            let found = topics.into_iter().flat_map(|topic| topic.partitions).next().unwrap_or_default();
            match found.error_code {
                ErrorCode::NONE => Ok(found),
                code => Err(Error::Refused { code, message: format!("cannot read {}", self.partition) }),
            }
        };
        Ok(self.client.persist(fetch)?)
    }
}

fn the_one<T>(answers: Result<Answers<T>, Error>) -> Result<T, Error> {
    answers?.into_values().next().expect("each partition is answered")
}

/// As a read_committed consumer judges it. An abort's marker takes its entry out of `aborted`.
fn fate(batch: &BatchHeader, is_stable: bool, aborted: &mut Vec<AbortedTransaction>) -> Fate {
    let covers =
        |one: &AbortedTransaction| one.producer_id == batch.producer_id && one.first_offset < batch.end_offset();
    if !batch.is_transactional() {
        Fate::Stored
    } else if !is_stable {
        Fate::Ended
    } else if aborted.iter().any(covers) {
        aborted.retain(|one| !(batch.is_control() && covers(one)));
        Fate::Aborted
    } else {
        Fate::Committed
    }
}

/// What the batch decides, if it is a transaction's marker. Compaction may have emptied it.
pub fn decision(header: &BatchHeader, batch: &[u8]) -> Result<Option<Fate>, Problem> {
    let mut decided = None;
    if header.is_control() && header.is_transactional() {
        for_each_record(batch, |record| {
            let commits = record.key.is_some_and(|key| key.ends_with(&[0, 1]));
            decided = Some(if commits { Fate::Committed } else { Fate::Aborted });
            ControlFlow::Break(())
        })?;
    }
    Ok(decided)
}
