//! Semel's own: what one node has lately seen of its clients, which no request of Kafka's can ask.
//!
//! It travels as JSON, so fields may be added, and a reader takes a missing one as empty.

mod carriage;
mod contests;

pub use carriage::{OBSERVATIONS, pieces};
pub use contests::{Contest, contests};
use serde::{Deserialize, Serialize};

/// Each list has the most recent entry first, and an `age_ms` is counted back from `time_ms`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Observations {
    pub node_id: i32,
    /// By the node's wall clock.
    pub time_ms: i64,
    pub uptime_ms: i64,
    /// What is older is forgotten.
    pub window_ms: i64,
    pub plain_producers: Vec<PlainProducer>,
    pub sequence_errors: Vec<SequenceErrors>,
    /// Put those of all nodes together with [`contests`].
    pub fencings: Vec<Fencing>,
    /// The most first.
    pub new_producer_ids: Vec<NewProducerIds>,
    /// Those that this node coordinates, the oldest first, whatever their age.
    pub open_transactions: Vec<OpenTransaction>,
    pub uncommitted_readers: Vec<UncommittedReader>,
    pub disk: Disk,
    pub totals: Totals,
}

/// The id is the client's own text, cut to 256 bytes.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Client {
    pub id: String,
    /// An IP address, without Kafka's leading slash.
    pub host: String,
    /// Such as `User:ANONYMOUS`.
    pub principal: String,
}

/// It has written records that have neither a producer id nor a message id, so a retry would store them twice.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlainProducer {
    pub client: Client,
    pub topic: String,
    pub age_ms: i64,
}

/// Batches refused with OUT_OF_ORDER_SEQUENCE_NUMBER. The details are the latest one's.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SequenceErrors {
    pub client: Client,
    pub topic: String,
    pub count: u64,
    pub partition: i32,
    pub producer_id: i64,
    pub message: String,
    pub age_ms: i64,
}

/// The coordinator sees the takeovers of an id. Any node may see refusals.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fencing {
    pub transactional_id: String,
    /// The latest eight.
    pub takeovers: Vec<Takeover>,
    /// The latest for each of the latest eight epochs.
    pub refusals: Vec<Fenced>,
}

/// A producer has started under an id that was in use before. An ordinary restart is one too.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Takeover {
    pub by: Client,
    pub from: Option<Client>,
    /// The earlier producer still had its connection.
    pub was_connected: bool,
    pub producer_id: i64,
    pub producer_epoch: i16,
    pub age_ms: i64,
}

/// A request was refused for its old epoch, which follows a takeover or a transaction's timeout.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fenced {
    pub client: Client,
    pub producer_id: i64,
    pub producer_epoch: i16,
    pub age_ms: i64,
}

/// Producer ids given to one client. Ids that differ only in their digits, as Java's `producer-7`
/// and `producer-8` do, count as one client, and the latest is shown.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct NewProducerIds {
    pub client: Client,
    pub count: u64,
    pub age_ms: i64,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct OpenTransaction {
    pub transactional_id: String,
    pub producer_id: i64,
    pub producer_epoch: i16,
    /// None if this node has not heard from the producer since it started.
    pub client: Option<Client>,
    pub timeout_ms: i32,
    /// Since it was opened.
    pub age_ms: i64,
}

/// It has fetched with read_uncommitted from a topic that transactions write to.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct UncommittedReader {
    pub client: Client,
    pub topic: String,
    /// Those of the whole cluster in which a member with this client's id and host reads the topic.
    pub groups: Vec<String>,
    /// The same client id and host also fetch with read_committed, so some of the groups may be in order.
    pub is_ambiguous: bool,
    pub age_ms: i64,
}

/// The file system of the data directory. The sizes are zero if it cannot be asked.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Disk {
    pub total_bytes: u64,
    pub available_bytes: u64,
    /// Writes are being refused.
    pub is_full: bool,
}

/// Since the node started. Only a leader counts, so a cluster's totals are the sums of its nodes'.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    /// Stored, so without duplicates.
    pub records_in: u64,
    pub bytes_in: u64,
    pub records_out: u64,
    pub bytes_out: u64,
    pub duplicates_by_sequence: u64,
    pub duplicates_by_message_id: u64,
    pub commits: u64,
    pub aborts: u64,
    pub timeouts: u64,
    pub commit_latency: Histogram,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Histogram {
    /// Each bucket's upper bound.
    pub bounds_seconds: Vec<f64>,
    /// Not cumulative. The last one is for what passed every bound.
    pub counts: Vec<u64>,
    pub sum_seconds: f64,
}
