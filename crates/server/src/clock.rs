use std::time::{Duration, SystemTime};

/// The wall clock, as Kafka's timestamps count it.
pub fn now_ms() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64)
}

/// Below zero counts as zero.
pub fn millis(count: impl Into<i64>) -> Duration {
    Duration::from_millis(count.into().max(0) as u64)
}
