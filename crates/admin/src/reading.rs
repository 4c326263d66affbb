//! Looks at stored records, for what offsets alone cannot tell.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::{ControlFlow, Range},
};

use bytes::Bytes;
use wire::{
    ErrorCode,
    batch::{BatchError, BatchHeader, for_each_record, split_batches},
    messages::fetch::*,
};

use crate::{Answers, Client, Error, TopicPartition, layout::by_topic};

const PARTITION_MAX_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub enum Isolation {
    Uncommitted = 0,
    Committed = 1,
}

/// What one fetch brought of one partition.
#[derive(Default)]
pub struct Page {
    /// Those that an application would be given: no markers, and nothing that the broker lists as aborted.
    batches: Vec<(BatchHeader, Bytes)>,
    /// Each marker's producer, and whether it aborts.
    pub markers: Vec<(i64, bool)>,
    /// The offset after all that came. None if nothing did.
    pub next: Option<i64>,
    pub bytes: usize,
}

impl Page {
    fn of(data: &PartitionData) -> Result<Self, BatchError> {
        let listed = data.aborted_transactions.iter().flatten();
        let mut coming = BTreeSet::from_iter(listed.map(|aborted| (aborted.first_offset, aborted.producer_id)));
        let mut aborting = BTreeSet::new();
        let mut page = Self { bytes: data.records.total_bytes(), ..Self::default() };
        for batch in split_batches(data.records.to_bytes()) {
            let batch = batch?;
            let header = BatchHeader::parse(&batch)?;
            while coming.first().is_some_and(|(first_offset, _)| *first_offset < header.end_offset()) {
                aborting.extend(coming.pop_first().map(|(_, producer)| producer));
            }
            page.next = Some(header.end_offset());
            if header.is_control() {
                let is_abort = is_abort(&batch)?;
                page.markers.push((header.producer_id, is_abort));
                if is_abort {
                    aborting.remove(&header.producer_id);
                }
            } else if !(header.is_transactional() && aborting.contains(&header.producer_id)) {
                page.batches.push((header, batch));
            }
        }
        Ok(page)
    }

    pub fn count(&self, within: &Range<i64>) -> i64 {
        let count = |(header, batch): &(BatchHeader, Bytes)| {
            let is_whole = within.start <= header.base_offset && header.end_offset() <= within.end;
            if is_whole {
                header.record_count.into()
            } else {
                offsets_in(batch).filter(|at| within.contains(at)).count() as i64
            }
        };
        self.batches.iter().map(count).sum()
    }

    pub fn offsets(&self) -> impl Iterator<Item = i64> {
        self.batches.iter().flat_map(|(_, batch)| offsets_in(batch))
    }
}

fn is_abort(marker: &[u8]) -> Result<bool, BatchError> {
    let mut is_abort = false;
    for_each_record(marker, |record| {
        is_abort = matches!(record.key, Some([_, _, 0, 0]));
        ControlFlow::Break(())
    })?;
    Ok(is_abort)
}

/// A batch that cannot be read is taken to fill its range.
fn offsets_in(batch: &[u8]) -> impl Iterator<Item = i64> + use<> {
    let mut offsets = Vec::new();
    let read = for_each_record(batch, |record| {
        offsets.push(record.offset);
        ControlFlow::Continue(())
    });
    let unread = BatchHeader::parse(batch).ok().filter(|_| read.is_err());
    let rest = unread.map(|header| offsets.last().map_or(header.base_offset, |last| last + 1)..header.end_offset());
    offsets.into_iter().chain(rest.unwrap_or(0..0))
}

/// One fetch from each leader, of at most `max_bytes` and a batch. It does not wait for records.
pub fn read(
    client: &mut Client,
    from: &BTreeMap<TopicPartition, i64>,
    isolation: Isolation,
    max_bytes: usize,
) -> Result<Answers<Page>, Error> {
    client.ask_leaders(&Vec::from_iter(from.keys().cloned()), |client, leader, share| {
        let partition_max_bytes = (max_bytes / from.len()).clamp(4096, PARTITION_MAX_BYTES) as i32;
        let topics = by_topic(
            share,
            |at| FetchPartition {
                partition: at.partition,
                fetch_offset: from[at],
                partition_max_bytes,
                ..Default::default()
            },
            |topic, partitions| FetchTopic { topic, partitions, ..Default::default() },
        );
        let (max_bytes, isolation_level) = (max_bytes as i32, isolation as i8);
        let fetched =
            client.call_node(leader, &FetchRequest { max_bytes, isolation_level, topics, ..Default::default() })?;
        Error::unless_none(fetched.error_code, &None)?;
        let replies = fetched.responses.iter().flat_map(|topic| {
            topic.partitions.iter().map(|data| {
                let at = TopicPartition::new(&topic.topic, data.partition_index);
                match Page::of(data) {
                    Ok(page) => (at, data.error_code, page),
                    Err(_) => (at, ErrorCode::CORRUPT_MESSAGE, Page::default()),
                }
            })
        });
        Ok(replies.collect())
    })
}

pub fn read_as_stored(client: &mut Client, at: &TopicPartition, offset: i64) -> Result<Page, Error> {
    let from = BTreeMap::from([(at.clone(), offset)]);
    read(client, &from, Isolation::Uncommitted, PARTITION_MAX_BYTES)?.remove(at).expect("each partition is answered")
}

/// Those of `offsets` that hold no record.
pub fn gaps_among(client: &mut Client, at: &TopicPartition, mut offsets: BTreeSet<i64>) -> Result<Vec<i64>, Error> {
    let mut gaps = Vec::new();
    while let Some(first) = offsets.first().copied() {
        let page = read_as_stored(client, at, first)?;
        let next = page.next.filter(|next| *next > first);
        let next = next.ok_or_else(|| Error::Impossible(format!("{at} gives nothing at offset {first}")))?;
        let later = offsets.split_off(&next);
        page.offsets().for_each(|stored| _ = offsets.remove(&stored));
        gaps.extend(std::mem::replace(&mut offsets, later));
    }
    Ok(gaps)
}
