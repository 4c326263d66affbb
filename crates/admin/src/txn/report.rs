use serde::Serialize;

use crate::{Notes, TopicPartition};

const ONGOING: &str = "Ongoing";
/// The states in which readers wait.
pub const OPEN_STATES: [&str; 4] = [ONGOING, "PrepareCommit", "PrepareAbort", "PrepareEpochFence"];

#[derive(Serialize)]
pub struct Transactions {
    /// The open ones first, from the oldest.
    pub transactions: Vec<Transaction>,
    pub notes: Notes,
}

/// A transactional id, and its latest transaction.
#[derive(Clone, Serialize)]
pub struct Transaction {
    pub id: String,
    /// Kafka's name for it, such as `Ongoing` or `CompleteCommit`.
    pub state: String,
    pub producer_id: i64,
    pub producer_epoch: i16,
    pub timeout_ms: i32,
    pub coordinator: i32,
    /// None unless it is open.
    pub started_ms: Option<i64>,
    /// By this machine's clock.
    pub open_for_ms: Option<i64>,
    pub partitions: Vec<TopicPartition>,
}

impl Transaction {
    pub fn is_undecided(&self) -> bool {
        self.state == ONGOING
    }

    pub fn is_open(&self) -> bool {
        OPEN_STATES.contains(&self.state.as_str())
    }
}
