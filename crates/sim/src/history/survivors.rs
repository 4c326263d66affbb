//! Checks a whole log, as a read_committed consumer got it, for records that are missing.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use rules::groups::Partition;

use super::{History, Policy, SentBatch, SentRecord};
use crate::invariant::{Checked, require};

impl History {
    /// `left` are the offsets that were not deleted, and `delivered` those of the records that came.
    pub fn check_survivors(&self, partition: Partition, left: Range<i64>, delivered: &BTreeSet<i64>) -> Checked {
        let batches = self.placed_batches(partition).map(|(offset, id)| (offset, &self.batches[id]));
        let committed = batches.filter(|(_, batch)| self.has_committed(batch) == Some(true));
        let is_compacted = self.topics[&partition.topic].policy == Policy::Compact;
        let records = committed.flat_map(|(offset, batch)| {
            let is_stored = move |index: &usize| !self.may_be_duplicate(batch, *index, is_compacted || left.start > 0);
            (0..batch.records.len()).filter(is_stored).map(move |index| (offset + index as i64, &batch.records[index]))
        });
        let mut latest = BTreeMap::new();
        let mut keys_delivered = BTreeSet::new();
        for (offset, record) in records.filter(|(offset, _)| left.contains(offset)) {
            require!(NothingLost, is_compacted || delivered.contains(&offset), "{partition:?} lacks offset {offset}");
            latest.insert(record.key, (offset, record.is_tombstone));
            keys_delivered.extend(delivered.contains(&offset).then_some(record.key));
        }
        for (key, (offset, is_tombstone)) in latest.into_iter().filter(|(_, (offset, _))| !delivered.contains(offset)) {
            let was_deleted = is_tombstone || self.may_have_unseen_tombstone(partition, key);
            require!(NothingLost, was_deleted, "{partition:?} lacks offset {offset}, the latest of key {key}");
            let is_back = keys_delivered.contains(&key);
            require!(DeletedStaysDeleted, !is_back, "key {key} of {partition:?} has outlived its tombstone");
        }
        Ok(())
    }

    pub(super) fn has_committed(&self, batch: &SentBatch) -> Option<bool> {
        batch.transaction.map_or(Some(true), |id| self.transactions.outcome(id))
    }

    /// One whose answer was lost can take effect and expire without any client seeing it.
    fn may_have_unseen_tombstone(&self, partition: Partition, key: u8) -> bool {
        let is_in_doubt =
            |batch: &SentBatch| self.has_committed(batch).is_none_or(|has| has && batch.base_offset.is_none());
        let tombstone = SentRecord { key, is_tombstone: true, id: None };
        self.batches
            .iter()
            .any(|batch| batch.partition == partition && is_in_doubt(batch) && batch.records.contains(&tombstone))
    }
}
