//! What a node counts and notices as it works, for its metrics and for the doctor.
//!
//! Nothing is decided by it, and all of it is lost at a restart. A batch costs a few atomic additions,
//! and whatever can be read from the state is left until somebody asks.

pub mod census;
mod channel;
mod histogram;
pub mod inquiry;
pub mod lag;
mod readers;
mod recent;
pub mod report;
mod sightings;
mod traffic;
mod witness;

use std::{sync::Arc, time::Instant};

pub use channel::{Caller, Channel, Notebook};
pub use histogram::Histogram;
use node::Counter;
use parking_lot::Mutex;
use rules::access::Resource;
use sightings::Sightings;
pub use traffic::{Topics, Traffic};
pub use witness::Witness;

use crate::{clock::now_ms, engine::Engine};

/// Of a client's id, or of a group's id in a label.
const MAX_NAME_BYTES: usize = 256;

/// Whether whoever asks may be told of a topic, a group or a transactional id.
pub type MaySee<'a> = &'a (dyn Fn(Resource) -> bool + Sync);

pub struct Observer {
    started: Instant,
    pub started_ms: i64,
    pub topics: Topics,
    sightings: Mutex<Sightings>,
    pub counts: Counts,
    pub commit_latency: Histogram,
    pub sync_latency: Histogram,
    inquiries: inquiry::Inquiries,
    backlogs: tokio::sync::Mutex<lag::Backlogs>,
}

#[derive(Default)]
pub struct Counts {
    pub producer_ids: Counter,
    pub takeovers: Counter,
    pub fenced: Counter,
    pub failed_logins: Counter,
    pub denials: Counter,
    pub throttled: Counter,
    pub held_back_producers: Counter,
    pub connections_opened: Counter,
    connections_closed: Counter,
}

impl Counts {
    pub fn open_connections(&self) -> u64 {
        let closed = self.connections_closed.get();
        self.connections_opened.get().saturating_sub(closed)
    }
}

impl Observer {
    pub fn new() -> Self {
        Self {
            started: Instant::now(),
            started_ms: now_ms(),
            topics: Topics::default(),
            sightings: Mutex::default(),
            counts: Counts::default(),
            commit_latency: Histogram::default(),
            sync_latency: Histogram::default(),
            inquiries: Default::default(),
            backlogs: Default::default(),
        }
    }

    /// The time of a sighting, which a jump of the wall clock does not change.
    pub fn uptime_ms(&self) -> i64 {
        self.started.elapsed().as_millis() as i64
    }
}

/// Counts a client's connection as open until it is dropped.
pub struct OpenConnection(Arc<Engine>);

impl OpenConnection {
    pub fn new(engine: &Arc<Engine>) -> Self {
        engine.observer.counts.connections_opened.add(1);
        Self(engine.clone())
    }
}

impl Drop for OpenConnection {
    fn drop(&mut self) {
        self.0.observer.counts.connections_closed.add(1);
    }
}

pub fn shortened(name: &str) -> &str {
    &name[..name.floor_char_boundary(MAX_NAME_BYTES)]
}
