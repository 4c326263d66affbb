//! Decides whether a log is worth compacting, how far, and which segments share a file afterwards.

use crate::{
    partition::{Partition, retention::Segment},
    settings::Settings,
};

/// Past this many, dirty segments weigh at least `CROWDED_SEGMENT_BYTES` each, or a trickle of
/// tiny ones behind a large clean part would pile up for ever.
const CROWD: usize = 100;
const CROWDED_SEGMENT_BYTES: u64 = 1 << 20;
/// A merged segment expires with its newest record, which may be later by this part of `retention.ms`.
const RETENTION_PARTS: i64 = 4;

/// Why a pass is due.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Need {
    /// Keys below this offset are to be made unique.
    pub until_offset: i64,
    /// The higher goes first.
    pub urgency: f64,
}

/// Takes closed segments, oldest first and from the log's start.
pub fn need(
    partition: &Partition,
    closed: impl Iterator<Item = Segment>,
    settings: &Settings,
    now_ms: i64,
) -> Option<Need> {
    if !settings.cleanup_policy.compact {
        return None;
    }
    let progress = partition.compaction;
    let mut closed = closed.peekable();
    let holds_clean_records = progress.clean_until > partition.start_offset() && closed.peek().is_some();
    let clean = std::iter::from_fn(|| closed.next_if(|segment| segment.end_offset <= progress.clean_until));
    let clean_bytes: u64 = clean.map(|segment| segment.bytes).sum();
    let is_old_enough = |segment: &Segment| {
        settings.min_compaction_lag_ms == 0 || segment.age_ms(now_ms) >= settings.min_compaction_lag_ms
    };
    let dirty: Vec<_> = closed
        .take_while(|segment| segment.end_offset <= partition.last_stable_offset() && is_old_enough(segment))
        .collect();

    if let Some(last) = dirty.last() {
        let least_bytes = if dirty.len() > CROWD { CROWDED_SEGMENT_BYTES } else { 1 };
        let dirty_bytes: u64 = dirty.iter().map(|segment| segment.bytes.max(least_bytes)).sum();
        let ratio = dirty_bytes as f64 / (clean_bytes + dirty_bytes) as f64;
        let is_overdue = dirty.iter().any(|segment| waited_ms(segment, now_ms) >= settings.max_compaction_lag_ms);
        if is_overdue || ratio > settings.min_dirty_ratio {
            return Some(Need { until_offset: last.end_offset, urgency: ratio + f64::from(is_overdue) });
        }
    }
    // This pass takes in nothing new, so it sets no horizon that would call for yet another.
    let has_expired = progress.next_horizon_ms.is_some_and(|horizon_ms| horizon_ms <= now_ms);
    (has_expired && holds_clean_records).then_some(Need { until_offset: progress.clean_until, urgency: 0.0 })
}

/// Of its oldest record, by the broker's clock or by the records' own times.
fn waited_ms(segment: &Segment, now_ms: i64) -> i64 {
    now_ms.saturating_sub(segment.first_append_ms).max(segment.age_ms(now_ms))
}

/// Whether what survives of `next` joins the `written_bytes` that survived up to the end of `previous`.
pub fn may_merge(written_bytes: u64, previous: &Segment, next: &Segment, settings: &Settings) -> bool {
    let expires = settings.cleanup_policy.delete && settings.retention_ms >= 0;
    // Fixed periods, because a limit on the distance would let a segment creep forward with each pass.
    let period = |segment: &Segment| segment.last_append_ms / (settings.retention_ms / RETENTION_PARTS).max(1);
    written_bytes < settings.segment_bytes as u64 / 2 && (!expires || period(previous) == period(next))
}
