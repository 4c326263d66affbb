//! Memory that a worker's groups share.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

#[derive(Clone)]
pub struct Budget {
    used_bytes: Arc<AtomicUsize>,
    max_bytes: usize,
}

impl Budget {
    pub fn new(max_bytes: usize) -> Self {
        Self { used_bytes: Arc::default(), max_bytes }
    }

    pub fn is_spent(&self) -> bool {
        self.used_bytes.load(Relaxed) >= self.max_bytes
    }

    pub fn charge(&self, bytes: usize) -> Charge {
        let mut charge = Charge { budget: self.clone(), bytes: 0 };
        charge.set(bytes);
        charge
    }
}

/// Given back when it is dropped.
pub struct Charge {
    pub budget: Budget,
    bytes: usize,
}

impl Charge {
    pub fn set(&mut self, bytes: usize) {
        if bytes != self.bytes {
            self.budget.used_bytes.fetch_add(bytes.wrapping_sub(self.bytes), Relaxed);
            self.bytes = bytes;
        }
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.set(0);
    }
}
