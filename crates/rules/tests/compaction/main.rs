//! What compaction keeps, and when it runs.

mod log;
mod schedule;
mod survivors;
