//! What stands at an offset: a record, a transaction's marker, or nothing.

use std::ops::Range;

use rules::{dedup::IdSource, partition::Sequence, settings::Settings};
use serde::Serialize;
use wire::batch::{BatchHeader, Record};

use super::shown::Shown;
use crate::duplicates::Duplicate;

const MAX_HEADERS: usize = 32;
/// A key, a message id and each part of a header get this much less room than the value.
const VALUE_SHARE: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// Written outside any transaction.
    Stored,
    Committed,
    Aborted,
    Open,
    /// Behind an open transaction, and its own marker has not been found.
    Ended,
}

#[derive(Clone, Copy, Serialize)]
pub struct Producer {
    pub id: i64,
    epoch: i16,
    sequence: Option<i32>,
}

#[derive(Serialize)]
pub struct Row {
    pub offset: i64,
    #[serde(flatten)]
    pub content: Content,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Content {
    Record {
        fate: Fate,
        time_ms: i64,
        producer: Option<Producer>,
        key: Option<Shown>,
        value: Option<Shown>,
        message_id: Option<Shown>,
        headers: Vec<(Shown, Option<Shown>)>,
        header_count: usize,
        codec: String,
    },
    Marker {
        fate: Fate,
        time_ms: i64,
        producer: Option<Producer>,
    },
    Gap {
        cause: Cause,
        count: i64,
        /// If the leader still remembers it.
        duplicate: Option<Duplicate>,
    },
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Duplicate,
    Compaction,
    Either,
}

impl Row {
    pub fn record(batch: &BatchHeader, record: &Record, fate: Fate, ids: Option<&IdSource>, max_bytes: usize) -> Self {
        let brief = |bytes| Shown::new(bytes, max_bytes / VALUE_SHARE);
        let sequence = Sequence(batch.base_sequence).advance((record.offset - batch.base_offset) as i32);
        let content = Content::Record {
            fate,
            time_ms: record.timestamp,
            producer: producer(batch, Some(sequence.0)),
            key: record.key.map(brief),
            value: record.value.map(|value| Shown::new(value, max_bytes)),
            message_id: ids.and_then(|source| source.id_of(record).ok()?).map(brief),
            headers: record
                .headers
                .clone()
                .take(MAX_HEADERS)
                .map(|(key, value)| (brief(key), value.map(brief)))
                .collect(),
            header_count: record.headers.clone().count(),
            codec: batch.codec().map(|codec| codec.to_string()).unwrap_or_default(),
        };
        Self { offset: record.offset, content }
    }

    pub fn marker(batch: &BatchHeader, fate: Fate) -> Self {
        let content = Content::Marker { fate, time_ms: batch.max_timestamp, producer: producer(batch, None) };
        Self { offset: batch.base_offset, content }
    }

    /// With its producer's id, if it is a record whose fate is not known yet.
    pub fn undecided(&mut self) -> Option<(i64, &mut Fate)> {
        match &mut self.content {
            Content::Record { fate: fate @ Fate::Ended, producer: Some(producer), .. } => Some((producer.id, fate)),
            _ => None,
        }
    }
}

fn producer(batch: &BatchHeader, sequence: Option<i32>) -> Option<Producer> {
    (batch.producer_id >= 0).then_some(Producer { id: batch.producer_id, epoch: batch.producer_epoch, sequence })
}

/// Accounts for each of `offsets` that `rows` lacks. `known` are duplicates of this partition.
pub fn fill_gaps(rows: &mut Vec<Row>, offsets: Range<i64>, known: Vec<Duplicate>, topic: &Settings) {
    let cause = match (topic.dedup_window_ms > 0, topic.cleanup_policy.compact) {
        (true, false) => Cause::Duplicate,
        (false, true) => Cause::Compaction,
        _ => Cause::Either,
    };
    let gap = |offset, count, cause, duplicate| Row { offset, content: Content::Gap { cause, count, duplicate } };
    let known = known.into_iter().filter(|one| offsets.contains(&one.offset));
    rows.extend(known.map(|one| gap(one.offset, 1, Cause::Duplicate, Some(one))));
    let mut taken = Vec::from_iter(rows.iter().map(|row| row.offset).chain([offsets.start - 1, offsets.end]));
    taken.sort_unstable();
    let runs = taken.windows(2).map(|pair| (pair[0] + 1, pair[1] - pair[0] - 1)).filter(|(_, count)| *count > 0);
    rows.extend(runs.map(|(offset, count)| gap(offset, count, cause, None)));
    rows.sort_by_key(|row| row.offset);
}
