//! Each topic's counters. A connection looks them up once, and then adds without a lock.

use std::{collections::BTreeMap, sync::Arc};

use node::{Counter, View};
use parking_lot::Mutex;
use uuid::Uuid;

#[derive(Default)]
pub struct Traffic {
    pub records_in: Counter,
    pub bytes_in: Counter,
    pub records_out: Counter,
    pub bytes_out: Counter,
    pub retried_batches: Counter,
    pub duplicates_by_sequence: Counter,
    pub duplicates_by_message_id: Counter,
    pub unprotected_records: Counter,
    pub sequence_errors: Counter,
}

impl Traffic {
    fn counters(&self) -> [&Counter; 9] {
        let Self {
            records_in,
            bytes_in,
            records_out,
            bytes_out,
            retried_batches,
            duplicates_by_sequence,
            duplicates_by_message_id,
            unprotected_records,
            sequence_errors,
        } = self;
        [
            records_in,
            bytes_in,
            records_out,
            bytes_out,
            retried_batches,
            duplicates_by_sequence,
            duplicates_by_message_id,
            unprotected_records,
            sequence_errors,
        ]
    }

    fn add(&self, other: &Self) {
        self.counters().into_iter().zip(other.counters()).for_each(|(sum, counter)| sum.add(counter.get()));
    }
}

#[derive(Default)]
pub struct Topics(Mutex<ById>);

/// By id, so that a topic which is created again starts from nothing.
#[derive(Default)]
struct ById {
    live: BTreeMap<Uuid, Arc<Traffic>>,
    /// So that the node's totals never fall.
    deleted: Traffic,
    sweeps_at: usize,
}

impl Topics {
    /// `view` is called under the lock, so that it knows every topic that is counted.
    pub fn counters_for(&self, topic_id: Uuid, view: impl FnOnce() -> Arc<View>) -> Arc<Traffic> {
        let ById { live, deleted, sweeps_at } = &mut *self.0.lock();
        if live.len() > *sweeps_at {
            let view = view();
            live.extract_if(.., |id, _| view.topic(*id).is_none()).for_each(|(_, traffic)| deleted.add(&traffic));
            *sweeps_at = 2 * live.len();
        }
        live.entry(topic_id).or_default().clone()
    }

    /// None for a topic that has had no traffic here.
    pub fn get(&self, topic_id: Uuid) -> Option<Arc<Traffic>> {
        self.0.lock().live.get(&topic_id).cloned()
    }

    pub fn total(&self) -> Traffic {
        let (topics, total) = (self.0.lock(), Traffic::default());
        topics.live.values().map(Arc::as_ref).chain([&topics.deleted]).for_each(|traffic| total.add(traffic));
        total
    }
}
