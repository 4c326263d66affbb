//! What librdkafka tells a consumer on the side.

use std::collections::BTreeSet;

use parking_lot::Mutex;
use rdkafka::{
    ClientContext,
    consumer::{BaseConsumer, Consumer, ConsumerContext, Rebalance},
    error::KafkaError,
};

#[derive(Default)]
pub struct Context {
    /// None while the group decides.
    pub assigned: Mutex<Option<BTreeSet<i32>>>,
    /// The words that came with the error that `poll` has just returned.
    pub reason: Mutex<String>,
}

impl ClientContext for Context {
    fn error(&self, _: KafkaError, reason: &str) {
        *self.reason.lock() = reason.into();
    }
}

impl ConsumerContext for Context {
    fn post_rebalance(&self, consumer: &BaseConsumer<Self>, rebalance: &Rebalance) {
        let assignment = consumer.assignment().ok().filter(|_| matches!(rebalance, Rebalance::Assign(_)));
        *self.assigned.lock() = assignment.map(|list| list.elements().iter().map(|each| each.partition()).collect());
    }
}
