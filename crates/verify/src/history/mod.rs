//! What the clients of a run did and saw: one `[microseconds, event]` in JSON to a line.
//!
//! The order of the lines is the evidence, and the times only draw the charts. An intent (`send`, `commit`) is written
//! before the client is told of it, and an observation after the client has reported it. So a read above a `commit`
//! line did come before the commit. Whatever has no line with its outcome is unknown.

mod reader;
mod recorder;

pub use reader::{BadHistory, read};
pub use recorder::Recorder;
use serde::{Deserialize, Serialize};

use crate::{FaultKind, Workload};

pub const VERSION: u32 = 1;

/// One producer or consumer, from its creation to its end.
pub type ClientId = u32;
/// One partition of one topic.
pub type LogId = u16;
pub type TxnId = u64;
/// What a record holds. No two sends have the same.
pub type Value = u64;
pub type Offset = i64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Event {
    Start {
        version: u32,
        target: String,
        seconds: u64,
        faults: Vec<FaultKind>,
    },
    Log {
        log: LogId,
        workload: Workload,
        topic: String,
        partition: i32,
    },

    Send(Send),
    Ack {
        value: Value,
        offset: Option<Offset>,
    },
    /// The record never left the client.
    Refused {
        value: Value,
        error: String,
    },
    /// The client gave up, and the record may or may not be stored.
    Unknown {
        value: Value,
        error: String,
    },

    Begin {
        client: ClientId,
        txn: TxnId,
    },
    /// The commit is about to be asked for. A transaction without this line cannot have committed.
    Commit {
        txn: TxnId,
    },
    Committed {
        txn: TxnId,
    },
    Aborted {
        txn: TxnId,
    },

    Read(Read),
    /// A seek or a rebalance. Without an offset, the next read may be anywhere.
    Seek {
        client: ClientId,
        log: LogId,
        offset: Option<Offset>,
    },

    /// Once the faults have healed and the workloads ended, this client writes a last record to logs and reads them whole.
    FinalReader {
        client: ClientId,
    },
    /// The final read has met the record that was written last.
    End {
        log: LogId,
    },
    /// The final read has all that the cluster will serve, long after every transaction's timeout, but not that record.
    Stalled {
        log: LogId,
        stable: Offset,
        high: Offset,
    },
    /// Where the processors' group stands, after the final read.
    GroupOffset {
        log: LogId,
        offset: Offset,
    },

    /// Written when it heals. `landed` counts the nodes, links or answers that it hit.
    Fault {
        kind: FaultKind,
        what: String,
        since: u64,
        landed: u64,
    },
    /// For people: a client's error, for example.
    Remark {
        client: ClientId,
        text: String,
    },
    /// Belongs in the report.
    Note {
        text: String,
    },
    /// The run did not go as planned, so it cannot pass.
    Trouble {
        text: String,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Send {
    pub client: ClientId,
    pub log: LogId,
    pub value: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub txn: Option<TxnId>,
    /// The message id, which every resend of a message repeats.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<u64>,
    /// The record that this one was made from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Value>,
}

/// Every read is `read_committed`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Read {
    pub client: ClientId,
    pub log: LogId,
    pub offset: Offset,
    /// None if the bytes are not what a producer of this run writes.
    pub value: Option<Value>,
    /// The transaction that was open in the application that read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub txn: Option<TxnId>,
}
