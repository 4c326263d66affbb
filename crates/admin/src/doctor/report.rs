use std::collections::BTreeSet;

use serde::Serialize;
use wire::observations::Client;

use crate::Notes;

#[derive(Default, Serialize)]
pub struct Diagnosis {
    /// The most urgent first.
    pub findings: Vec<Finding>,
    pub unchecked: Vec<Unchecked>,
    /// How far back every node remembers what clients did. None if no node does.
    pub window_ms: Option<i64>,
    pub notes: Notes,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    NodeDown,
    NoController,
    Leaderless,
    FillingDisk,
    OpenTransaction,
    Fencing,
    OutOfOrder,
    NoIdempotence,
    UncommittedReads,
    ProducerChurn,
    UnderReplicated,
}

impl Kind {
    pub fn title(self) -> &'static str {
        match self {
            Self::NodeDown => "Node down",
            Self::NoController => "No controller",
            Self::Leaderless => "Partitions without a leader",
            Self::FillingDisk => "Filling disk",
            Self::OpenTransaction => "Open transaction",
            Self::Fencing => "Producers fencing each other",
            Self::OutOfOrder => "Out-of-order sequences",
            Self::NoIdempotence => "Writes without idempotence",
            Self::UncommittedReads => "Reads without read_committed",
            Self::ProducerChurn => "Producer id churn",
            Self::UnderReplicated => "Under-replicated partitions",
        }
    }
}

/// The texts say everything. The other fields repeat the names in them, for programs.
#[derive(Serialize)]
pub struct Finding {
    pub kind: Kind,
    pub title: &'static str,
    /// What is happening, and what harm it does.
    pub summary: String,
    pub cure: String,
    pub transactional_id: Option<String>,
    pub clients: Vec<Client>,
    pub topics: Vec<String>,
    pub groups: Vec<String>,
    pub nodes: Vec<i32>,
    /// Of a transaction, or since a client was last seen doing it.
    pub age_ms: Option<i64>,
}

impl Finding {
    pub(super) fn new(kind: Kind, summary: String, cure: impl Into<String>) -> Self {
        Self {
            kind,
            title: kind.title(),
            summary,
            cure: cure.into(),
            transactional_id: None,
            clients: Vec::new(),
            topics: Vec::new(),
            groups: Vec::new(),
            nodes: Vec::new(),
            age_ms: None,
        }
    }
}

#[derive(Serialize)]
pub struct Unchecked {
    pub kinds: BTreeSet<Kind>,
    pub reason: String,
}

impl Diagnosis {
    pub(super) fn skip(&mut self, kinds: &[Kind], reason: String) {
        match self.unchecked.iter_mut().find(|unchecked| unchecked.reason == reason) {
            Some(same) => same.kinds.extend(kinds),
            None => self.unchecked.push(Unchecked { kinds: kinds.iter().copied().collect(), reason }),
        }
    }
}
