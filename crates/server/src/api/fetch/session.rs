//! Incremental fetch sessions (KIP-227).
//!
//! A session belongs to its connection and ends with it, so nobody can use or evict another's.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use parking_lot::Mutex;
use rules::settings::Settings;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use wire::{ErrorCode, messages::fetch::FetchRequest};

use super::interest::Interest;

const FIRST_EPOCH: i32 = 0;
const LAST_EPOCH: i32 = -1;
const NO_SESSION: i32 = 0;
/// For all sessions of a node: some 800,000 partitions.
const MEMORY_BYTES: usize = 256 << 20;

/// What a node has for sessions. A reader that finds none left goes on with full fetches.
pub struct SessionRoom {
    slots: Arc<Semaphore>,
    memory: Arc<Semaphore>,
}

impl SessionRoom {
    pub fn new(settings: &Settings) -> Self {
        let slots = Arc::new(Semaphore::new(settings.fetch_sessions as usize));
        Self { slots, memory: Arc::new(Semaphore::new(MEMORY_BYTES)) }
    }

    fn reserve(&self, held: Option<Reservation>, bytes: usize) -> Option<Reservation> {
        let memory = |bytes: usize| self.memory.clone().try_acquire_many_owned(bytes.try_into().ok()?).ok();
        let Some(mut held) = held else {
            return Some(Reservation { _slot: self.slots.clone().try_acquire_owned().ok()?, memory: memory(bytes)? });
        };
        match bytes.checked_sub(held.memory.num_permits()) {
            Some(more) => held.memory.merge(memory(more)?),
            None => drop(held.memory.split(held.memory.num_permits() - bytes)),
        }
        Some(held)
    }
}

struct Reservation {
    _slot: OwnedSemaphorePermit,
    memory: OwnedSemaphorePermit,
}

/// A fetch that asks for no session has one too, which ends with it.
pub struct Session {
    pub interest: Interest,
    id: i32,
    epoch: i32,
    has_topic_ids: bool,
    reservation: Option<Reservation>,
}

/// A connection's session, between its fetches.
#[derive(Default)]
pub struct SessionSlot {
    session: Mutex<Option<Box<Session>>>,
    opened: AtomicU32,
}

impl SessionSlot {
    pub fn open(&self, request: &FetchRequest, has_topic_ids: bool) -> Result<Box<Session>, ErrorCode> {
        let &FetchRequest { session_id: id, session_epoch: epoch, .. } = request;
        let mut slot = self.session.lock();
        if matches!(epoch, FIRST_EPOCH | LAST_EPOCH) {
            slot.take_if(|former| former.id == id || epoch == FIRST_EPOCH);
            // Any id will do that this connection has not had.
            let id = (self.opened.fetch_add(1, Relaxed) % i32::MAX as u32) as i32 + 1;
            return Ok(Box::new(Session {
                interest: Interest::default(),
                id,
                epoch,
                has_topic_ids,
                reservation: None,
            }));
        }
        match slot.as_ref().filter(|session| session.id == id) {
            None => Err(ErrorCode::FETCH_SESSION_ID_NOT_FOUND),
            Some(session) if session.epoch != epoch => Err(ErrorCode::INVALID_FETCH_SESSION_EPOCH),
            Some(session) if session.has_topic_ids != has_topic_ids => Err(ErrorCode::FETCH_SESSION_TOPIC_ID_ERROR),
            Some(_) => Ok(slot.take().expect("it was just seen")),
        }
    }

    /// Returns the id for the response.
    pub fn keep(&self, mut session: Box<Session>, room: &SessionRoom) -> i32 {
        if session.epoch == LAST_EPOCH || (session.epoch != FIRST_EPOCH && session.interest.is_empty()) {
            return NO_SESSION;
        }
        session.reservation = room.reserve(session.reservation.take(), session.interest.bytes());
        if session.reservation.is_none() {
            return NO_SESSION;
        }
        session.epoch = session.epoch.checked_add(1).unwrap_or(1);
        self.session.lock().insert(session).id
    }
}
