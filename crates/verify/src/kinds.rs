//! The workloads and faults that a run can be given.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Workload {
    /// The control: without idempotence a retry is stored again.
    Plain,
    Idempotent,
    Transactional,
    Dedup,
}

impl Workload {
    pub const ALL: [Self; 4] = [Self::Plain, Self::Idempotent, Self::Transactional, Self::Dedup];

    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Idempotent => "idempotent",
            Self::Transactional => "transactional",
            Self::Dedup => "dedup",
        }
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FaultKind {
    Kill,
    Pause,
    Partition,
    LostAck,
}

impl FaultKind {
    pub const ALL: [Self; 4] = [Self::Kill, Self::Pause, Self::Partition, Self::LostAck];

    pub fn name(self) -> &'static str {
        match self {
            Self::Kill => "kill",
            Self::Pause => "pause",
            Self::Partition => "partition",
            Self::LostAck => "lost-ack",
        }
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}
