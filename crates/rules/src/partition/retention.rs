//! Decides how far a log's start moves up. As in Kafka, it moves by whole segments.

use crate::settings::Settings;

#[derive(Debug, Clone, Copy)]
pub struct Segment {
    pub end_offset: i64,
    pub bytes: u64,
    /// Negative if no record has a time.
    pub max_timestamp: i64,
    pub first_append_ms: i64,
    pub last_append_ms: i64,
}

impl Segment {
    pub fn age_ms(&self, now_ms: i64) -> i64 {
        now_ms.saturating_sub(if self.max_timestamp >= 0 { self.max_timestamp } else { self.last_append_ms })
    }
}

/// Takes the segments oldest first, and returns the end of the last one to delete.
pub fn expired_through(
    segments: impl Iterator<Item = Segment> + Clone,
    settings: &Settings,
    now_ms: i64,
) -> Option<i64> {
    let mut kept_bytes: u64 = segments.clone().map(|segment| segment.bytes).sum();
    let expired = segments.take_while(|segment| {
        kept_bytes -= segment.bytes;
        let too_old = settings.retention_ms >= 0 && segment.age_ms(now_ms) > settings.retention_ms;
        let too_much = u64::try_from(settings.retention_bytes).is_ok_and(|limit| kept_bytes >= limit);
        settings.cleanup_policy.delete && (too_old || too_much)
    });
    expired.last().map(|segment| segment.end_offset)
}
