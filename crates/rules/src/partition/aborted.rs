//! The aborted transactions that read_committed readers must be told of.

use std::{collections::BTreeSet, ops::Range};

use rpds::RedBlackTreeMapSync;
use serde::{Deserialize, Serialize};
use wire::batch::BatchHeader;

use crate::ProducerId;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct AbortedTransaction {
    pub producer_id: ProducerId,
    pub first_offset: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Entry {
    pub transaction: AbortedTransaction,
    /// No transaction that ends later began below this.
    pub stable_after: i64,
}

/// By the marker's offset. A clone is cheap, so each read takes the list that fits its plan.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AbortedTransactions(RedBlackTreeMapSync<i64, Entry>);

impl AbortedTransactions {
    pub(super) fn add(&mut self, transaction: AbortedTransaction, marker_offset: i64, stable_after: i64) {
        self.0.insert_mut(marker_offset, Entry { transaction, stable_after });
    }

    pub(super) fn forget_ended_before(&mut self, offset: i64) {
        while let Some((&marker_offset, _)) = self.0.first().filter(|(marker_offset, _)| **marker_offset < offset) {
            self.0.remove_mut(&marker_offset);
        }
    }

    /// With its marker's offset.
    pub(super) fn first_ended_from(&self, offset: i64) -> Option<(i64, Entry)> {
        self.0.range(offset..).next().map(|(marker_offset, entry)| (*marker_offset, *entry))
    }

    /// Those that reach into `offsets`, in the order in which `batches` meets them.
    ///
    /// kafkajs takes one entry for each record, in the list's order, and would otherwise deliver aborted ones.
    pub fn in_reading_order(
        &self,
        offsets: Range<i64>,
        batches: impl Iterator<Item = BatchHeader>,
    ) -> Vec<AbortedTransaction> {
        let mut found = self.overlapping(offsets);
        if found.len() > 1 {
            let starts: BTreeSet<_> = batches.map(|batch| (batch.producer_id, batch.base_offset)).collect();
            found.sort_by_cached_key(|&AbortedTransaction { producer_id, first_offset }| {
                let met = starts.range((producer_id, first_offset)..=(producer_id, i64::MAX)).next();
                met.map_or(i64::MAX, |(_, offset)| *offset)
            });
        }
        found
    }

    /// Those that reach into `offsets`.
    pub fn overlapping(&self, offsets: Range<i64>) -> Vec<AbortedTransaction> {
        let mut found = Vec::new();
        for (_, entry) in self.0.range(offsets.start..) {
            if entry.transaction.first_offset < offsets.end {
                found.push(entry.transaction);
            }
            if entry.stable_after >= offsets.end {
                break;
            }
        }
        found
    }
}
