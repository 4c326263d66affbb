//! Decides when a log is compacted and what survives.
//!
//! Each replica compacts by itself, so nothing here is a fact, and no fact may depend on it.
//! A producer's state lives in checkpoints, so no batch is kept for its sake.

mod aborts;
mod key_map;
mod pass;
mod schedule;

pub use pass::{Fate, Pass};
pub use schedule::{Need, may_merge, need};
use serde::{Deserialize, Serialize};

/// How far this replica's segments are compacted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// No key occurs twice below this.
    clean_until: i64,
    /// When the first tombstone or marker may go.
    next_horizon_ms: Option<i64>,
}

/// What a pass has done, to be recorded in the same step as its segments are swapped in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Milestone {
    pub(super) progress: Progress,
    /// No aborted batch is left below this.
    pub(super) rewritten_until: i64,
}
