//! Tells which batches are aborted, on a walk through a log in offset order.

use std::collections::BTreeMap;

use wire::batch::BatchHeader;

use crate::{ProducerId, partition::AbortedTransactions};

/// Looks at each aborted transaction once, however long the transactions around it are.
pub struct AbortCursor {
    aborted: AbortedTransactions,
    /// First offsets, by producer and marker offset.
    loaded: BTreeMap<(ProducerId, i64), i64>,
    next_marker_offset: i64,
    /// Every transaction that began below this has been loaded.
    loaded_until: i64,
}

impl AbortCursor {
    pub fn new(aborted: AbortedTransactions, from_offset: i64) -> Self {
        Self { aborted, loaded: BTreeMap::new(), next_marker_offset: from_offset, loaded_until: 0 }
    }

    /// False for markers.
    pub fn is_aborted(&mut self, batch: &BatchHeader) -> bool {
        if !batch.is_transactional() {
            return false;
        }
        let (producer_id, offset) = (batch.producer_id, batch.base_offset);
        while self.loaded_until <= offset
            && let Some(entry) = self.aborted.first_ended_from(self.next_marker_offset)
        {
            self.loaded.insert((entry.transaction.producer_id, entry.marker_offset), entry.transaction.first_offset);
            (self.next_marker_offset, self.loaded_until) = (entry.marker_offset + 1, entry.stable_after);
        }
        if batch.is_control() {
            self.loaded.remove(&(producer_id, offset));
            return false;
        }
        let mut ending_later = self.loaded.range((producer_id, offset)..=(producer_id, i64::MAX));
        ending_later.next().is_some_and(|(_, first_offset)| *first_offset <= offset)
    }
}
