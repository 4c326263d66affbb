use serde::Serialize;

use crate::Notes;

#[derive(Serialize)]
pub struct Topics {
    pub topics: Vec<Summary>,
}

#[derive(Serialize)]
pub struct Summary {
    pub name: String,
    pub internal: bool,
    pub partitions: usize,
    pub replicas: usize,
    pub under_replicated: usize,
    pub leaderless: usize,
    /// None if it does not deduplicate, or the user may not see its settings.
    pub dedup_window_ms: Option<i64>,
}

#[derive(Serialize)]
pub struct Topic {
    pub name: String,
    pub internal: bool,
    pub dedup_window_ms: Option<i64>,
    pub partitions: Vec<Partition>,
    pub settings: Vec<Setting>,
    pub notes: Notes,
}

/// The offsets are None without a leader that answers.
#[derive(Serialize)]
pub struct Partition {
    pub partition: i32,
    pub leader: Option<i32>,
    pub replicas: Vec<i32>,
    pub in_sync: Vec<i32>,
    pub start_offset: Option<i64>,
    /// Where read_committed consumers stop.
    pub stable_offset: Option<i64>,
    pub end_offset: Option<i64>,
    /// Those that wrote last come first.
    pub producers: Vec<Producer>,
}

#[derive(Serialize)]
pub struct Producer {
    pub producer_id: i64,
    pub epoch: i32,
    /// None if it has written nothing in this epoch.
    pub last_sequence: Option<i32>,
    pub last_timestamp_ms: Option<i64>,
    /// Where its open transaction starts here.
    pub transaction_start_offset: Option<i64>,
}

#[derive(Serialize)]
pub struct Setting {
    pub name: String,
    pub value: Option<String>,
    pub source: Source,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Topic,
    Broker,
    Default,
}
