use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::{Mutex, MutexGuard};
use rules::{partition::Gaps, transactions::ConnectionId};

/// What workers need to know of a client's connection.
pub struct Connection {
    id: ConnectionId,
    closed: AtomicBool,
    gaps: Mutex<Gaps>,
}

impl Connection {
    pub fn new(id: ConnectionId) -> Self {
        Self { id, closed: false.into(), gaps: Mutex::default() }
    }

    pub fn id(&self) -> ConnectionId {
        self.id
    }

    /// Its held requests are then never decided: the client has moved on, and they would be late.
    pub fn close(&self) {
        self.closed.store(true, Relaxed);
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(Relaxed)
    }

    pub fn gaps(&self) -> MutexGuard<'_, Gaps> {
        self.gaps.lock()
    }
}
