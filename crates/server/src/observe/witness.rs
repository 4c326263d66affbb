//! What the handlers of producers' requests tell the observer.

use std::{sync::Arc, time::Instant};

use node::Connection;
use rules::transactions::{EndRequest, ProducerIdentity};
use wire::{ErrorCode, observations::Client};

use super::sightings::{Act, is_fencing};
use crate::engine::Engine;

/// One client on one connection.
pub struct Witness {
    pub(super) engine: Arc<Engine>,
    pub(super) connection: Arc<Connection>,
    pub(super) client: Arc<Client>,
}

impl Witness {
    pub(super) fn act(&self, producer: ProducerIdentity) -> Act {
        Act { client: self.client.clone(), producer, at_ms: self.engine.observer.uptime_ms() }
    }

    /// InitProducerId. `sent` is the identity that the caller had, if it is recovering.
    pub fn initialized(
        &self,
        id: Option<&str>,
        sent: Option<ProducerIdentity>,
        outcome: Result<ProducerIdentity, ErrorCode>,
    ) {
        let observer = &self.engine.observer;
        match (id, outcome) {
            (_, Ok(given)) if given.epoch == 0 => {
                observer.counts.producer_ids.add(1);
                observer.sightings.lock().gave_producer_id(&self.client, observer.uptime_ms());
            }
            (Some(id), Ok(given)) if sent.is_none() => {
                observer.counts.takeovers.add(1);
                observer.sightings.lock().taken_over(id, self.act(given), &self.connection);
            }
            _ => {}
        }
        if let Some((id, producer)) = id.zip(outcome.ok().or(sent)) {
            self.answered(id, producer, outcome.err().unwrap_or(ErrorCode::NONE));
        }
    }

    /// Any request of a transactional producer.
    pub fn answered(&self, id: &str, producer: ProducerIdentity, code: ErrorCode) {
        let observer = &self.engine.observer;
        if code == ErrorCode::NONE {
            observer.sightings.lock().heard_from(self.act(producer), &self.connection);
        } else if is_fencing(code) {
            observer.counts.fenced.add(1);
            observer.sightings.lock().fenced(id, self.act(producer));
        }
    }

    /// EndTxn, whose answer has the identity to go on with.
    pub fn ended(&self, id: &str, end: EndRequest, asked_at: Instant, outcome: Result<ProducerIdentity, ErrorCode>) {
        if end.commit && outcome.is_ok() {
            self.engine.observer.commit_latency.add(asked_at.elapsed());
        }
        self.answered(id, outcome.unwrap_or(end.producer), outcome.err().unwrap_or(ErrorCode::NONE));
    }
}
