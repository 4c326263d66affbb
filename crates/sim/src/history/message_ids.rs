//! Checks that a message id is stored once in its window, and that no record is dropped without cause.

use std::collections::BTreeMap;

use fastrand::Rng;
use rules::groups::Partition;

use super::{BatchId, History, SentBatch, SentRecord};
use crate::invariant::{Checked, require};

/// How far back a repeat may reach, in batches. The nearest are still in flight or in an open transaction.
const REACHES: [usize; 3] = [4, 30, usize::MAX];

impl History {
    /// The key and id of some record that was sent to the partition.
    pub fn any_identified(&self, partition: Partition, random: &mut Rng) -> Option<SentRecord> {
        let batches = self.batches.iter().rev().take(REACHES[random.usize(..REACHES.len())]);
        let records = batches.filter(|batch| batch.partition == partition).flat_map(|batch| &batch.records);
        random.choice(Vec::from_iter(records.filter(|record| record.id.is_some()))).copied()
    }

    /// An acknowledgement or a read has shown that the record was not dropped.
    pub fn record_seen(&mut self, id: BatchId, index: usize, now_ms: i64) {
        self.batches[id].seen_ms.entry(index).or_insert(now_ms);
    }

    /// Whether an earlier record that may have taken effect explains the absence of this one.
    ///
    /// `has_hidden` says that the log has lost records which nobody saw.
    pub(super) fn may_be_duplicate(&self, batch: &SentBatch, index: usize, has_hidden: bool) -> bool {
        let (record, offset) = (batch.records[index], batch.base_offset.map(|base| base + index as i64));
        let mut others = self.batches.iter().filter(|other| other.partition == batch.partition);
        record.id.is_some()
            && !batch.seen_ms.contains_key(&index)
            && others.any(|other| {
                let position = other.records.iter().position(|earlier| *earlier == record);
                let is_earlier =
                    |at: usize| other.base_offset.map_or(has_hidden, |base| Some(base + at as i64) < offset);
                position.is_some_and(is_earlier) && self.has_committed(other) != Some(false)
            })
    }

    /// The first can have committed no sooner than it was sent, and the second no later than it was seen.
    pub fn check_ids_stored_once(&self, partition: Partition, window_ms: i64) -> Checked {
        let mut latest = BTreeMap::new();
        let batches = self.placed_batches(partition).map(|(offset, id)| (offset, &self.batches[id]));
        for (base_offset, batch) in batches.filter(|(_, batch)| self.has_committed(batch) == Some(true)) {
            for (&index, seen_ms) in batch.seen_ms.iter().filter(|(index, _)| batch.records[**index].id.is_some()) {
                let (SentRecord { key, id, .. }, offset) = (batch.records[index], base_offset + index as i64);
                if let Some((first, sent_ms)) = latest.insert((key, id), (offset, batch.timestamp)) {
                    let apart_ms = seen_ms - sent_ms;
                    require!(IdStoredOnce, apart_ms >= window_ms, "{partition:?} has one id at {first} and {offset}");
                }
            }
        }
        Ok(())
    }
}
