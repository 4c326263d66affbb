//! The gaps in one connection's sequences that the broker's own refusals made.
//!
//! A client that hears "out of order" raises its epoch and resends what is already stored. So the
//! batches that were sent behind a refused one get the same retriable error instead.

use std::collections::BTreeMap;

use wire::{ErrorCode, batch::BatchHeader};

use super::producer::Sequence;
use crate::{ProducerEpoch, ProducerId, Refusal};

/// After this the client has given the batch up, and the gap is its own.
const LIFETIME_MS: i64 = 30_000;
const MAX_GAPS: usize = 1 << 16;
/// Stands for whichever partitions this node had yet to hear of.
const UNHEARD_OF: u64 = u64::MAX;

struct Gap {
    epoch: ProducerEpoch,
    first: Sequence,
    refusal: Refusal,
    at_ms: i64,
}

impl Gap {
    fn precedes(&self, batch: &BatchHeader) -> bool {
        batch.producer_epoch == self.epoch && Sequence(batch.base_sequence).is_after(self.first)
    }
}

#[derive(Default)]
pub struct Gaps {
    /// By the partition's group and the producer.
    gaps: BTreeMap<(u64, ProducerId), Gap>,
    unread_until_ms: i64,
}

impl Gaps {
    /// Notes that the connection is left unread. The batches behind a gap wait that long, so it does not age meanwhile.
    pub fn muted(&mut self, until_ms: i64) {
        self.unread_until_ms = self.unread_until_ms.max(until_ms);
    }

    /// Notes a refused batch, and what those behind it are told.
    pub fn refused(&mut self, group: u64, batch: &BatchHeader, refusal: &Refusal, now_ms: i64) {
        if batch.producer_id < 0 || self.behind_in(group, batch, now_ms).is_some() {
            return;
        }
        if self.gaps.len() == MAX_GAPS {
            self.gaps.pop_first();
        }
        let (epoch, first) = (batch.producer_epoch, Sequence(batch.base_sequence));
        self.gaps.insert((group, batch.producer_id), Gap { epoch, first, refusal: refusal.clone(), at_ms: now_ms });
    }

    /// Notes a batch for a partition that this node may know by the time of the next.
    pub fn refused_as_unknown(&mut self, batch: &BatchHeader, now_ms: i64) {
        let message = "an earlier batch of this producer came before this node had heard of its partition";
        self.refused(UNHEARD_OF, batch, &Refusal::new(ErrorCode::NOT_LEADER_OR_FOLLOWER, message), now_ms);
    }

    /// Notes that a batch is stored. One from before the gap leaves it open.
    pub fn stored(&mut self, group: u64, batch: &BatchHeader) {
        let key = (group, batch.producer_id);
        let is_earlier =
            |gap: &Gap| gap.epoch == batch.producer_epoch && gap.first.is_after(Sequence(batch.base_sequence));
        if self.gaps.get(&key).is_some_and(|gap| !is_earlier(gap)) {
            self.gaps.remove(&key);
        }
    }

    pub fn behind(&self, group: u64, batch: &BatchHeader, now_ms: i64) -> Option<Refusal> {
        self.behind_in(group, batch, now_ms).or_else(|| self.behind_in(UNHEARD_OF, batch, now_ms))
    }

    fn behind_in(&self, group: u64, batch: &BatchHeader, now_ms: i64) -> Option<Refusal> {
        let gap = self.gaps.get(&(group, batch.producer_id))?;
        let is_alive = now_ms - gap.at_ms.max(self.unread_until_ms) < LIFETIME_MS;
        (is_alive && gap.precedes(batch)).then(|| gap.refusal.clone())
    }
}
