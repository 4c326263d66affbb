//! The two ends of a log, and how full its newest segment is.

use serde::{Deserialize, Serialize};
use wire::batch::BatchHeader;

use super::Append;
use crate::settings::Settings;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct ActiveSegment {
    bytes: u64,
    started_ms: i64,
    first_timestamp: i64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub start: i64,
    pub end: i64,
    segment: Option<ActiveSegment>,
}

impl Head {
    pub fn needs_new_segment(&self, batch: &BatchHeader, settings: &Settings, now_ms: i64) -> bool {
        let max_lag_ms = if settings.cleanup_policy.compact { settings.max_compaction_lag_ms } else { i64::MAX };
        let max_age_ms = settings.segment_ms.min(max_lag_ms);
        self.segment.is_none_or(|segment| {
            let is_too_late = |since: i64, time: i64| since >= 0 && time.saturating_sub(since) > max_age_ms;
            segment.bytes + batch.total_bytes() as u64 > settings.segment_bytes as u64
                || is_too_late(segment.started_ms, now_ms)
                || is_too_late(segment.first_timestamp, batch.max_timestamp)
        })
    }

    pub fn append(&mut self, append: &Append, batch: &BatchHeader) {
        assert_eq!(batch.base_offset, self.end, "a batch does not start at the log's end");
        self.end = batch.end_offset();
        if append.starts_segment {
            self.segment =
                Some(ActiveSegment { bytes: 0, started_ms: append.at_ms, first_timestamp: batch.max_timestamp });
        }
        self.segment.as_mut().expect("the first batch starts a segment").bytes += batch.total_bytes() as u64;
    }

    pub fn advance_start(&mut self, offset: i64) {
        assert!(offset <= self.end, "the start {offset} would pass the end {}", self.end);
        self.start = self.start.max(offset);
        if self.start == self.end {
            self.segment = None;
        }
    }
}
