//! One pass over a log: note the latest offset of each new key, then judge every batch from the start.

use std::{
    collections::BTreeSet,
    ops::{ControlFlow, Range},
};

use wire::batch::{BatchError, BatchHeader, for_each_record};

use super::{Milestone, Need, Progress, aborts::AbortCursor, key_map::KeyMap};
use crate::{ProducerId, partition::Partition, settings::Settings};

/// A century. Records' times count from the horizon, and sarama holds that distance in nanoseconds.
const MAX_DELETE_RETENTION_MS: i64 = 100 * 365 * 86_400_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fate {
    Keep,
    Remove,
    Rewrite {
        /// For each of its records in turn. At least one survives.
        survivors: Vec<bool>,
        /// When its tombstones, or the marker that it is, may go.
        new_horizon_ms: Option<i64>,
    },
}

pub struct Pass {
    start_offset: i64,
    before: Progress,
    /// The offsets whose keys are noted. It shrinks if the map fills up.
    dirty: Range<i64>,
    latest: KeyMap,
    aborts_when_noting: AbortCursor,
    aborts_when_judging: AbortCursor,
    /// Producers with a surviving batch since their last marker.
    awaiting_marker: BTreeSet<ProducerId>,
    delete_retention_ms: i64,
    next_horizon_ms: Option<i64>,
}

impl Pass {
    pub fn new(partition: &Partition, need: Need, settings: &Settings) -> Self {
        let (start_offset, before) = (partition.start_offset(), partition.compaction);
        let dirty = before.clean_until.max(start_offset)..need.until_offset;
        Self {
            start_offset,
            before,
            latest: KeyMap::new(settings.cleaner_key_bytes as u64),
            aborts_when_noting: AbortCursor::new(partition.aborted.clone(), dirty.start),
            aborts_when_judging: AbortCursor::new(partition.aborted.clone(), start_offset),
            dirty,
            awaiting_marker: BTreeSet::new(),
            delete_retention_ms: settings.delete_retention_ms.min(MAX_DELETE_RETENTION_MS),
            next_horizon_ms: None,
        }
    }

    /// Note the batches in this range, in order. Then judge every segment that starts below its end.
    pub fn dirty(&self) -> Range<i64> {
        self.dirty.clone()
    }

    /// Breaks when no further batch need be noted.
    pub fn note(&mut self, header: &BatchHeader, batch: &[u8]) -> Result<ControlFlow<()>, BatchError> {
        if header.end_offset() > self.dirty.start && !self.aborts_when_noting.is_aborted(header) && !header.is_control()
        {
            for_each_record(batch, |record| {
                if let Some(key) = record.key
                    && self.dirty.contains(&record.offset)
                    && !self.latest.put(key, record.offset)
                {
                    self.dirty.end = record.offset;
                    return ControlFlow::Break(());
                }
                ControlFlow::Continue(())
            })?;
        }
        Ok(if header.end_offset() >= self.dirty.end { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    pub fn judge(&mut self, header: &BatchHeader, batch: &[u8], now_ms: i64) -> Result<Fate, BatchError> {
        if header.end_offset() <= self.start_offset || self.aborts_when_judging.is_aborted(header) {
            return Ok(Fate::Remove);
        }
        let has_expired = header.delete_horizon().is_some_and(|horizon_ms| horizon_ms <= now_ms);
        if header.is_control() {
            return Ok(self.judge_control(header, has_expired, now_ms));
        }
        let mut survivors = Vec::new();
        let mut keeps_tombstone = false;
        for_each_record(batch, |record| {
            let is_tombstone = record.value.is_none();
            let survives = record.offset >= self.start_offset
                && record.key.is_some_and(|key| !self.latest.has_later(key, record.offset))
                && !(is_tombstone && has_expired);
            keeps_tombstone |= survives && is_tombstone;
            survivors.push(survives);
            ControlFlow::Continue(())
        })?;
        if !survivors.contains(&true) {
            return Ok(Fate::Remove);
        }
        if header.is_transactional() {
            self.awaiting_marker.insert(header.producer_id);
        }
        let new_horizon_ms = if keeps_tombstone { self.await_horizon(header, now_ms) } else { None };
        Ok(Fate::of_survivors(survivors, new_horizon_ms))
    }

    fn judge_control(&mut self, header: &BatchHeader, has_expired: bool, now_ms: i64) -> Fate {
        let is_placeholder = !header.is_transactional();
        if self.awaiting_marker.remove(&header.producer_id) {
            Fate::Keep
        } else if is_placeholder || has_expired {
            Fate::Remove
        } else {
            Fate::of_survivors(vec![true], self.await_horizon(header, now_ms))
        }
    }

    /// Remembers when the batch is to be looked at again, and returns its horizon if that is new.
    fn await_horizon(&mut self, header: &BatchHeader, now_ms: i64) -> Option<i64> {
        // A tombstone that was never noted has not removed its key's older records yet.
        if header.end_offset() > self.dirty.end {
            return None;
        }
        let horizon_ms = header.delete_horizon().unwrap_or(now_ms + self.delete_retention_ms);
        self.next_horizon_ms = earlier(self.next_horizon_ms, Some(horizon_ms));
        header.delete_horizon().is_none().then_some(horizon_ms)
    }

    /// Where the log stands once all that was judged, up to a segment's end, has taken effect.
    pub fn milestone(&self, rewritten_until: i64) -> Milestone {
        let unseen_horizon_ms = self.before.next_horizon_ms.filter(|_| rewritten_until < self.before.clean_until);
        let progress = Progress {
            clean_until: rewritten_until.min(self.dirty.end).max(self.before.clean_until),
            next_horizon_ms: earlier(self.next_horizon_ms, unseen_horizon_ms),
        };
        Milestone { progress, rewritten_until }
    }
}

impl Fate {
    fn of_survivors(survivors: Vec<bool>, new_horizon_ms: Option<i64>) -> Self {
        let changes = new_horizon_ms.is_some() || survivors.contains(&false);
        if changes { Self::Rewrite { survivors, new_horizon_ms } } else { Self::Keep }
    }
}

fn earlier(one: Option<i64>, other: Option<i64>) -> Option<i64> {
    one.into_iter().chain(other).min()
}
