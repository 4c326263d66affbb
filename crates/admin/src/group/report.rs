use serde::Serialize;

use crate::{Notes, TopicPartition};

#[derive(Serialize)]
pub struct Groups {
    pub groups: Vec<Summary>,
    pub notes: Notes,
}

#[derive(Serialize)]
pub struct Summary {
    pub id: String,
    pub state: String,
    pub members: usize,
    pub topics: Vec<String>,
    #[serde(flatten)]
    pub lag: Lag,
}

#[derive(Default, Serialize)]
pub struct Group {
    pub id: String,
    pub state: String,
    /// `classic`, or `consumer` where the broker assigns partitions.
    pub protocol: String,
    pub assignor: String,
    pub coordinator: i32,
    pub members: Vec<Member>,
    /// Those with a committed offset or a member.
    pub partitions: Vec<Position>,
    #[serde(flatten)]
    pub lag: Lag,
    pub notes: Notes,
}

#[derive(Serialize)]
pub struct Member {
    pub id: String,
    pub instance_id: Option<String>,
    pub client_id: String,
    pub host: String,
    pub partitions: Vec<TopicPartition>,
}

#[derive(Serialize)]
pub struct Position {
    #[serde(flatten)]
    pub at: TopicPartition,
    pub committed_offset: Option<i64>,
    pub start_offset: Option<i64>,
    pub stable_offset: Option<i64>,
    pub end_offset: Option<i64>,
    #[serde(flatten)]
    pub lag: Lag,
    /// The client id of the member that reads it.
    pub client_id: Option<String>,
}

/// Records still to be read. Markers, aborted records and gaps do not count.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Lag {
    /// None without a committed offset, or without a leader that answers.
    #[serde(rename = "lag")]
    pub records: Option<i64>,
    /// Part of it was counted in offsets, so there may be fewer records.
    #[serde(rename = "lag_is_estimate")]
    pub is_estimate: bool,
    /// The part of it that is behind an open transaction.
    pub held: i64,
}

/// What a seek did, or would do.
#[derive(Serialize)]
pub struct Moves {
    pub group: String,
    pub applied: bool,
    pub partitions: Vec<Move>,
}

#[derive(Serialize)]
pub struct Move {
    #[serde(flatten)]
    pub at: TopicPartition,
    pub from: Option<i64>,
    pub to: i64,
}
