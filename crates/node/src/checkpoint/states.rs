//! How each kind of state takes again the steps in its checkpoint.

use rules::{
    controller::Catalog,
    partition::Partition,
    shard::{Shard, ShardFact},
};
use serde::{Serialize, de::DeserializeOwned};
use store::Payload;

use crate::replica::fact_in;

/// What a group keeps in its checkpoint.
pub trait Kept: Default + Serialize + DeserializeOwned {
    /// Changes the state as its host did. All else that the entry led to was stored with the checkpoint.
    fn replay(&mut self, term: u64, entry: &Payload);

    fn partition(&mut self) -> Option<&mut Partition> {
        None
    }
}

impl Kept for Partition {
    fn replay(&mut self, term: u64, entry: &Payload) {
        match fact_in(entry) {
            Some(fact) => drop(self.apply(&fact, entry.batch_header().as_ref())),
            None if entry.fact().is_none() => self.begin_epoch(term as i32),
            None => {}
        }
    }

    fn partition(&mut self) -> Option<&mut Partition> {
        Some(self)
    }
}

impl Kept for Shard {
    fn replay(&mut self, _: u64, entry: &Payload) {
        fact_in::<Vec<ShardFact>>(entry).iter().flatten().for_each(|fact| self.apply(fact));
    }
}

impl Kept for Catalog {
    fn replay(&mut self, _: u64, entry: &Payload) {
        fact_in(entry).iter().for_each(|fact| self.apply(fact));
    }
}
