//! What only the workers can count. Nothing is decided by it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rules::transactions::{Change, Phase, TransactionFact, Transactions};

#[derive(Default)]
pub struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, count: u64) {
        self.0.fetch_add(count, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

#[derive(Default)]
pub struct Counters {
    pub commits: Counter,
    pub aborts: Counter,
    pub timeouts: Counter,
    /// Won here, in a group that has other voters and is past its first term.
    pub elections: Counter,
}

impl Counters {
    /// For a fact that has committed, and is about to be applied to `before`.
    pub(crate) fn count_outcome(&self, before: &Transactions, TransactionFact { id, at_ms, change }: &TransactionFact) {
        if let Change::Decided { commit, .. } = *change
            && let Some(transaction) = before.get(id)
            && let Phase::Ongoing { started_ms } = transaction.phase
        {
            let counter = match commit {
                true => &self.commits,
                false if at_ms - started_ms >= i64::from(transaction.timeout_ms) => &self.timeouts,
                false => &self.aborts,
            };
            counter.add(1);
        }
    }
}
