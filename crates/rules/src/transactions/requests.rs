//! The answers to what producers, and the partitions they write to, ask of the coordinator.

use wire::ErrorCode;

use super::{
    Change, ConnectionId, Denial, Participant, Phase, ProducerIdentity, Transaction, TransactionCoordinator,
    TransactionalId,
};
use crate::{Refusal, limits::Limit, partition::TransactionSerial};

#[derive(Debug, Clone, Copy)]
pub struct EndRequest {
    pub producer: ProducerIdentity,
    pub commit: bool,
    /// The second version of the protocol, in which each transaction has an epoch of its own.
    pub raises_epoch: bool,
    pub connection: ConnectionId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// With the identity to use from now on.
    Decided(ProducerIdentity),
    /// It may have been meant for an earlier transaction, so its connection is to be closed.
    FromOlderConnection,
}

fn refused<T>(code: ErrorCode, message: &'static str) -> Result<T, Denial> {
    Err(Denial::Refused(Refusal::new(code, message)))
}

fn fenced<T>() -> Result<T, Denial> {
    refused(ErrorCode::PRODUCER_FENCED, "a later producer has this transactional id, or the transaction timed out")
}

fn wrong_phase<T>() -> Result<T, Denial> {
    refused(ErrorCode::INVALID_TXN_STATE, "no transaction is open, and the last one did not end this way")
}

fn check_id(id: &str) -> Result<(), Denial> {
    if id.is_empty() { refused(ErrorCode::INVALID_REQUEST, "the transactional id is empty") } else { Ok(()) }
}

impl Transaction {
    pub(super) fn knows(&self, producer: ProducerIdentity) -> bool {
        producer.id == self.producer.id || Some(producer) == self.previous
    }

    fn check_not_ending(&self) -> Result<(), Denial> {
        if matches!(self.phase, Phase::Ending { .. }) { Err(Denial::Busy) } else { Ok(()) }
    }
}

impl TransactionCoordinator {
    /// InitProducerId. `sent` is the identity that the caller had, if it is recovering.
    pub fn initialize(
        &mut self,
        id: &TransactionalId,
        sent: Option<ProducerIdentity>,
        timeout_ms: i32,
        now_ms: i64,
    ) -> Result<ProducerIdentity, Denial> {
        check_id(id)?;
        if !(1..=self.settings.transaction_max_timeout_ms).contains(&timeout_ms) {
            let message = "the timeout is below 1 or above transaction.max.timeout.ms";
            return refused(ErrorCode::INVALID_TRANSACTION_TIMEOUT, message);
        }
        let (producer, previous) = match self.state.get(id) {
            None => {
                Limit::transactional_ids(&self.settings).check(self.state.count()).map_err(Denial::Refused)?;
                (self.new_producer(), None)
            }
            Some(known) if sent.is_some_and(|sent| !known.knows(sent)) => return fenced(),
            Some(known) => {
                known.check_not_ending()?;
                if matches!(known.phase, Phase::Ongoing { .. }) {
                    self.decide_and_raise(id, known.producer, false, now_ms);
                    return self.initialize(id, sent, timeout_ms, now_ms);
                }
                match sent {
                    Some(sent) if Some(sent) == known.previous => (known.producer, known.previous),
                    Some(sent) if sent != known.producer => return fenced(),
                    _ => (self.successor(known.producer), sent),
                }
            }
        };
        self.record(id, Change::Initialized { producer, previous, timeout_ms }, now_ms);
        Ok(producer)
    }

    /// Adds to the open transaction, or opens one. A producer that asks by itself names its connection.
    pub fn add(
        &mut self,
        id: &TransactionalId,
        producer: ProducerIdentity,
        mut participants: Vec<Participant>,
        connection: Option<ConnectionId>,
        now_ms: i64,
    ) -> Result<TransactionSerial, Denial> {
        let transaction = self.writable_by(id, producer)?;
        let opens = !matches!(transaction.phase, Phase::Ongoing { .. });
        participants.retain(|participant| !transaction.participants.contains(participant));
        if opens || !participants.is_empty() {
            self.record(id, Change::Added(participants), now_ms);
        }
        // The one that opens it may itself be late, and older than a late EndTxn.
        if let Some(connection) = connection {
            let newest = self.added_by.entry(id.clone()).or_default();
            *newest = connection.max(*newest);
        }
        Ok(self.owned_by(id, producer)?.serial)
    }

    /// Whether the open transaction includes `participant`, so that a marker is sure to reach it.
    pub fn verify(
        &self,
        id: &str,
        producer: ProducerIdentity,
        participant: Participant,
    ) -> Result<TransactionSerial, Denial> {
        let transaction = self.writable_by(id, producer)?;
        if !transaction.participants.contains(&participant) {
            return refused(ErrorCode::TRANSACTION_ABORTABLE, "this was not added to an open transaction");
        }
        Ok(transaction.serial)
    }

    /// EndTxn. While [`is_ending`](Self::is_ending) holds afterwards, the outcome is not readable yet.
    pub fn end(&mut self, id: &TransactionalId, request: EndRequest, now_ms: i64) -> Result<Ending, Denial> {
        let EndRequest { producer, commit, raises_epoch, connection } = request;
        let transaction = self.owned_by(id, producer)?;
        let is_current = producer == transaction.producer;
        if raises_epoch {
            match transaction.phase {
                _ if !is_current && transaction.previous != Some(producer) => return fenced(),
                Phase::Ending { .. } => return Err(Denial::Busy),
                Phase::Empty | Phase::Ended { .. } if is_current && commit => return wrong_phase(),
                _ if is_current => self.decide_and_raise(id, producer, commit, now_ms),
                Phase::Ended { commit: stored } if stored == commit => {}
                Phase::Ended { commit: true } => return wrong_phase(),
                // A commit that finds its transaction aborted lost to a timeout or a successor.
                Phase::Empty | Phase::Ongoing { .. } | Phase::Ended { commit: false } => return fenced(),
            }
        } else {
            match transaction.phase {
                _ if !is_current => return fenced(),
                Phase::Ongoing { .. } if self.added_by.get(id).is_some_and(|newest| connection < *newest) => {
                    return Ok(Ending::FromOlderConnection);
                }
                Phase::Ongoing { .. } => self.record(id, Change::Decided { commit, next: producer }, now_ms),
                Phase::Ending { commit: stored, .. } if stored == commit => return Err(Denial::Busy),
                Phase::Ended { commit: stored } if stored == commit => {}
                Phase::Empty | Phase::Ending { .. } | Phase::Ended { .. } => return wrong_phase(),
            }
        }
        Ok(Ending::Decided(self.owned_by(id, producer)?.producer))
    }

    fn owned_by(&self, id: &str, producer: ProducerIdentity) -> Result<&Transaction, Denial> {
        check_id(id)?;
        match self.state.get(id) {
            Some(transaction) if transaction.knows(producer) => Ok(transaction),
            _ => refused(ErrorCode::INVALID_PRODUCER_ID_MAPPING, "the transactional id does not have this producer id"),
        }
    }

    fn writable_by(&self, id: &str, producer: ProducerIdentity) -> Result<&Transaction, Denial> {
        let transaction = self.owned_by(id, producer)?;
        if producer != transaction.producer {
            return fenced();
        }
        transaction.check_not_ending()?;
        Ok(transaction)
    }
}
