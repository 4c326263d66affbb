//! Acknowledgements that a test has asked the node to lose.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

#[derive(Default)]
pub struct LostAcks {
    ordered: AtomicU64,
    lost: AtomicU64,
}

impl LostAcks {
    pub fn order_one(&self) {
        self.ordered.fetch_add(1, SeqCst);
    }

    /// Whether to lose the acknowledgement in hand. With none ordered, this only reads.
    pub fn takes(&self) -> bool {
        self.lost.fetch_update(SeqCst, SeqCst, |lost| (lost < self.ordered.load(SeqCst)).then_some(lost + 1)).is_ok()
    }

    pub fn count(&self) -> u64 {
        self.lost.load(SeqCst)
    }
}
