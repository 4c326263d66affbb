//! What compaction keeps, and when it runs.

mod log;
mod model;
mod schedule;
mod survivors;
