//! The gaps in producers' sequences that a change of leader made.
//!
//! A client that learns of a new leader sends its next batches there, while earlier ones are still
//! on their way to the old one. It resends in order, so a batch that finds a gap twice has a true one.

use std::collections::BTreeMap;

use wire::{ErrorCode, batch::BatchHeader};

use super::producer::Sequence;
use crate::{ProducerEpoch, ProducerId, Refusal};

/// Twice the time that clients wait for an answer by default.
const LIFETIME_MS: i64 = 60_000;
const MAX_PRODUCERS: usize = 1 << 16;

pub struct Succession {
    since_ms: i64,
    /// The latest batch of each producer that was excused.
    excused: BTreeMap<ProducerId, (ProducerEpoch, Sequence)>,
}

impl Succession {
    pub fn new(now_ms: i64) -> Self {
        Self { since_ms: now_ms, excused: BTreeMap::new() }
    }

    pub fn is_over(&self, now_ms: i64) -> bool {
        now_ms - self.since_ms >= LIFETIME_MS
    }

    /// What to answer instead of "out of order", should the batch find a gap.
    pub fn excuse(&self, batch: &BatchHeader) -> Option<Refusal> {
        let is_new =
            |&(epoch, first): &_| batch.producer_epoch != epoch || Sequence(batch.base_sequence).is_after(first);
        let message = "the leader is new, and earlier batches may have gone to the old one";
        self.excused
            .get(&batch.producer_id)
            .is_none_or(is_new)
            .then(|| Refusal::new(ErrorCode::NOT_LEADER_OR_FOLLOWER, message))
    }

    pub fn excused(&mut self, batch: &BatchHeader) {
        if self.excused.len() == MAX_PRODUCERS {
            self.excused.pop_first();
        }
        self.excused.insert(batch.producer_id, (batch.producer_epoch, Sequence(batch.base_sequence)));
    }
}
