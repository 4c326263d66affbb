//! An operator's abort. It names one partition and ends the whole transaction, or the rest could still commit.

use serde::{Deserialize, Serialize};
use wire::ErrorCode;

use super::{Change, Participant, Phase, ProducerIdentity, TransactionCoordinator, TransactionalId};
use crate::Refusal;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct AbortRequest {
    pub producer: ProducerIdentity,
    pub participant: Participant,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Abort {
    /// By this request, or before it.
    Aborted(TransactionalId),
    NothingOpen,
}

impl TransactionCoordinator {
    /// WriteTxnMarkers. The producer cannot recover from it, as it can from a timeout.
    pub fn abort(&mut self, request: AbortRequest, now_ms: i64) -> Result<Abort, Refusal> {
        let AbortRequest { producer, participant } = request;
        let Some((id, transaction)) = self.state.iter().find(|(_, transaction)| transaction.knows(producer)) else {
            return Ok(Abort::NothingOpen);
        };
        let (id, current) = (id.clone(), transaction.producer);
        let is_stale = producer.id != current.id || producer.epoch < current.epoch;
        // Until its markers land, partitions show an ending transaction under the epoch that it was written with.
        let names_latest = !is_stale || (self.is_ending(&id) && transaction.previous == Some(producer));
        let may_be_retry = transaction.previous.is_none() && producer.epoch == current.epoch - 1;
        match transaction.phase {
            Phase::Ending { commit: true, .. } | Phase::Ended { commit: true } if names_latest => {
                Err(Refusal::new(ErrorCode::INVALID_TXN_STATE, "the transaction has committed"))
            }
            Phase::Ending { commit: false, .. } | Phase::Ended { commit: false } if names_latest || may_be_retry => {
                Ok(Abort::Aborted(id))
            }
            _ if is_stale => Err(Refusal::new(ErrorCode::INVALID_PRODUCER_EPOCH, "the producer has a later epoch")),
            Phase::Ongoing { .. } if transaction.participants.contains(&participant) => {
                self.decide_and_raise(&id, current, false, now_ms);
                self.record(&id, Change::Fenced, now_ms);
                Ok(Abort::Aborted(id))
            }
            _ => Ok(Abort::NothingOpen),
        }
    }
}
