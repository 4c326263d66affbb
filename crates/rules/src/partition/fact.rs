//! What a partition's log holds beside records. Encoded by position, so new variants and fields go last.

use serde::{Deserialize, Serialize};
use wire::batch::BatchHeader;

use super::TransactionSerial;
use crate::{
    ProducerEpoch, ProducerId,
    dedup::{MessageIds, Tick},
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum PartitionFact {
    /// Comes with a record batch, whose header tells the rest.
    Appended(Append),
    StartAdvanced(i64),
    ProducersExpired {
        idle_since_ms: i64,
    },
    /// With the ids that are new, since applying never reads records.
    AppendedWithIds(Append, MessageIds),
    /// All of a batch's records were duplicates. Comes with a placeholder.
    Emptied(Append, Emptied),
    Ticked(Tick),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Append {
    pub at_ms: i64,
    pub starts_segment: bool,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Plain,
    InTransaction(TransactionSerial),
    Marker { serial: TransactionSerial, commit: bool },
}

/// What a placeholder does not say of the batch that it stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Emptied {
    producer_id: ProducerId,
    producer_epoch: ProducerEpoch,
    base_sequence: i32,
    last_offset_delta: i32,
    max_timestamp: i64,
}

impl Emptied {
    pub(super) fn of(batch: &BatchHeader) -> Self {
        let BatchHeader { producer_id, producer_epoch, base_sequence, last_offset_delta, max_timestamp, .. } = *batch;
        Self { producer_id, producer_epoch, base_sequence, last_offset_delta, max_timestamp }
    }

    pub(super) fn restore(self, placeholder: &BatchHeader) -> BatchHeader {
        let Self { producer_id, producer_epoch, base_sequence, last_offset_delta, max_timestamp } = self;
        let base_offset = placeholder.base_offset - i64::from(last_offset_delta);
        BatchHeader {
            base_offset,
            producer_id,
            producer_epoch,
            base_sequence,
            last_offset_delta,
            max_timestamp,
            ..*placeholder
        }
    }
}

impl PartitionFact {
    /// If it comes with a batch: how that was appended, and the offsets and sequences that it took.
    pub fn append(&self, stored: Option<&BatchHeader>) -> Option<(Append, BatchHeader)> {
        let stored = || *stored.expect("an append comes with its batch");
        match self {
            Self::Appended(append) | Self::AppendedWithIds(append, _) => Some((*append, stored())),
            Self::Emptied(append, emptied) => Some((*append, emptied.restore(&stored()))),
            Self::StartAdvanced(_) | Self::ProducersExpired { .. } | Self::Ticked(_) => None,
        }
    }
}
