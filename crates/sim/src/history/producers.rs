//! The producer ids and epochs that were given out.

use std::collections::BTreeMap;

use rules::{
    ProducerEpoch, ProducerId,
    transactions::{ProducerIdentity, TransactionalId},
};

use crate::invariant::{Checked, require};

/// Each id's owner, if it is transactional, and the highest epoch that a client has had.
#[derive(Clone, Default)]
pub struct Producers(BTreeMap<ProducerId, (Option<TransactionalId>, ProducerEpoch)>);

impl Producers {
    pub fn idempotent_given(&mut self, id: ProducerId) -> Checked {
        require!(ProducerIdsNeverReused, self.0.insert(id, (None, 0)).is_none(), "producer id {id} was given twice");
        Ok(())
    }

    /// A new instance must get an epoch above all that were known `before` it asked.
    pub fn instance_started(&mut self, id: &TransactionalId, producer: ProducerIdentity, before: &Self) -> Checked {
        let is_new = before.0.get(&producer.id).is_none_or(|(_, highest)| producer.epoch > *highest);
        require!(ProducerIdsNeverReused, is_new, "a new instance of {id} got {producer:?}, which is not new");
        self.transactional_given(id, producer)
    }

    pub fn transactional_given(&mut self, id: &TransactionalId, producer: ProducerIdentity) -> Checked {
        let (owner, highest) = self.0.entry(producer.id).or_insert((Some(id.clone()), 0));
        require!(
            ProducerIdsNeverReused,
            owner.as_ref() == Some(id),
            "{id} got {producer:?}, which belongs to {owner:?}"
        );
        *highest = producer.epoch.max(*highest);
        Ok(())
    }

    pub fn is_superseded(&self, producer: ProducerIdentity) -> bool {
        self.0[&producer.id].1 > producer.epoch
    }
}
