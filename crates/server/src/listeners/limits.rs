//! Limits on connections: how many, from where, and how fast. Storage always keeps the open files that it needs.

use std::{collections::BTreeMap, net::IpAddr, sync::Arc, time::Duration};

use parking_lot::Mutex;
use rules::settings::Settings;
use rustix::process::{Resource, getrlimit};
use tokio::{
    net::lookup_host,
    sync::Notify,
    time::{Instant, sleep_until, timeout},
};

use crate::http;

/// For the journal, the mover, the cleaner, the runtimes and HTTP.
const RESERVED_FILES: u64 = 56 + http::MAX_CONNECTIONS as u64;
/// For its readers.
const RESERVED_FILES_PER_WORKER: u64 = 12;
/// For the links of a hundred nodes, and for callers at the peer port.
const RESERVED_FILES_FOR_PEERS: u64 = 240;
/// Its socket, and the connection that waits there.
const FILES_PER_LISTENER: u64 = 2;
/// Nothing announces that a limit was raised.
const LOOK_AGAIN: Duration = Duration::from_millis(250);
const LOOKUP_PATIENCE: Duration = Duration::from_secs(2);
const BETWEEN_WARNINGS: Duration = Duration::from_secs(10);
const SECOND: Duration = Duration::from_secs(1);

pub fn reserved_files(workers: usize, has_peers: bool) -> u64 {
    RESERVED_FILES + RESERVED_FILES_PER_WORKER * workers as u64 + if has_peers { RESERVED_FILES_FOR_PEERS } else { 0 }
}

/// The node's open connections.
pub struct Places {
    /// What the limit on open files leaves.
    most: u64,
    taken: Mutex<Taken>,
    freed: Notify,
}

struct Taken {
    by_listener: Vec<u64>,
    by_address: BTreeMap<IpAddr, u64>,
    pace: Pace,
}

impl Places {
    pub fn new(reserved_files: u64, listeners: usize) -> Arc<Self> {
        let files = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
        let most = files.saturating_sub(reserved_files + FILES_PER_LISTENER * (listeners as u64 - 1)).max(1);
        let taken = Taken { by_listener: vec![0; listeners], by_address: BTreeMap::new(), pace: Pace::new() };
        Arc::new(Self { most, taken: taken.into(), freed: Notify::new() })
    }
}

/// Counts as a connection until it is dropped.
pub struct Place {
    places: Arc<Places>,
    listener: usize,
    address: IpAddr,
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut taken = self.places.taken.lock();
        taken.by_listener[self.listener] -= 1;
        match taken.by_address.get_mut(&self.address) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(taken.by_address.remove(&self.address)),
        }
        self.places.freed.notify_waiters();
    }
}

/// Lets a second's worth of connections through at once, and spaces out the rest.
struct Pace {
    /// When those so far would all have passed, had they been spaced out.
    paid_until: Instant,
}

impl Pace {
    fn new() -> Self {
        Self { paid_until: Instant::now() }
    }

    /// When the next may pass.
    fn turn(&mut self, per_second: i32) -> Instant {
        let now = Instant::now();
        self.paid_until = self.paid_until.max(now) + SECOND / per_second.cast_unsigned();
        now + self.paid_until.duration_since(now).saturating_sub(SECOND)
    }
}

/// What the settings allow on one listener.
struct Limits {
    broker: Arc<Settings>,
    connections: u64,
    per_second: i32,
    by_address: BTreeMap<IpAddr, i32>,
}

impl Limits {
    async fn new(broker: Arc<Settings>, listener: &str) -> Self {
        let own = broker.of_listener(listener);
        let mut by_address = BTreeMap::new();
        for (host, most) in &broker.max_connections_by_host {
            match timeout(LOOKUP_PATIENCE, lookup_host((host.as_str(), 0))).await {
                Ok(Ok(found)) => by_address.extend(found.map(|address| (address.ip().to_canonical(), *most))),
                _ => tracing::warn!("max.connections.per.ip.overrides names {host}, whose address cannot be found"),
            }
        }
        Self { connections: own.max_connections as u64, per_second: own.max_connection_rate, by_address, broker }
    }
}

enum Verdict {
    Enter(Place),
    Wait(String),
    Close(String),
}

/// One listener's way in.
pub struct Gate {
    places: Arc<Places>,
    number: usize,
    name: String,
    limits: Option<Limits>,
    pace: Pace,
    warned_at: Option<Instant>,
}

impl Gate {
    pub fn new(places: Arc<Places>, number: usize, name: &str) -> Self {
        Self { places, number, name: name.into(), limits: None, pace: Pace::new(), warned_at: None }
    }

    /// Waits for a place, and for its turn. None if this address has all the connections that it may.
    pub async fn admit(&mut self, address: IpAddr, settings: impl Fn() -> Arc<Settings>) -> Option<Place> {
        let places = self.places.clone();
        loop {
            let limits = match (self.limits.take(), settings()) {
                (Some(known), now) if Arc::ptr_eq(&known.broker, &now) => known,
                (_, now) => Limits::new(now, &self.name).await,
            };
            let freed = places.freed.notified();
            let verdict = self.judge(address, &limits);
            let (own_rate, broker_rate) = (limits.per_second, limits.broker.max_connection_rate);
            self.limits = Some(limits);
            match verdict {
                Verdict::Enter(place) => {
                    let turn = places.taken.lock().pace.turn(broker_rate).max(self.pace.turn(own_rate));
                    if turn > Instant::now() {
                        self.warn("connections come faster than max.connection.creation.rate, so they wait");
                        sleep_until(turn).await;
                    }
                    return Some(place);
                }
                Verdict::Wait(cause) => {
                    self.warn(&cause);
                    let _ = timeout(LOOK_AGAIN, freed).await;
                }
                Verdict::Close(cause) => {
                    self.warn(&cause);
                    return None;
                }
            }
        }
    }

    fn judge(&self, address: IpAddr, limits: &Limits) -> Verdict {
        let Self { places, number, name, .. } = self;
        let mut taken = places.taken.lock();
        let of_address = taken.by_address.get(&address).copied().unwrap_or(0);
        let (of_listener, in_all) = (taken.by_listener[*number], taken.by_listener.iter().sum::<u64>());
        if of_address >= *limits.by_address.get(&address).unwrap_or(&limits.broker.max_connections_per_ip) as u64 {
            Verdict::Close(format!(
                "closing a connection from {address}, which has {of_address} open. Raise max.connections.per.ip"
            ))
        } else if in_all >= places.most.min(limits.broker.max_connections as u64) {
            Verdict::Wait(format!(
                "{in_all} connections are open, so others wait. Raise max.connections or the limit on open files"
            ))
        } else if of_listener >= limits.connections {
            let prefix = name.to_ascii_lowercase();
            Verdict::Wait(format!(
                "{of_listener} connections are open on {name}, so others wait. \
                 Raise listener.name.{prefix}.max.connections"
            ))
        } else {
            taken.by_listener[*number] += 1;
            *taken.by_address.entry(address).or_default() += 1;
            Verdict::Enter(Place { places: places.clone(), listener: *number, address })
        }
    }

    fn warn(&mut self, cause: &str) {
        if self.warned_at.is_none_or(|then| then.elapsed() >= BETWEEN_WARNINGS) {
            self.warned_at = Some(Instant::now());
            tracing::warn!("{cause}");
        }
    }
}
