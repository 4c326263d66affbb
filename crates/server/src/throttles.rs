//! What a node remembers in order to hold clients to their quotas.

use std::{
    collections::HashSet,
    hash::{BuildHasher, Hash, RandomState},
    time::Duration,
};

use parking_lot::Mutex;
use rules::access::{Account, Meters, Rate};
use tokio::time::{Instant, sleep_until};

/// In each of two generations. One that is forgotten here is still known to its partitions or its coordinator.
const REMEMBERED_PRODUCERS: usize = 200_000;

pub struct Throttles {
    started: Instant,
    hasher: RandomState,
    meters: Mutex<Meters>,
    /// The newer generation first.
    producers: Mutex<[HashSet<u64>; 2]>,
}

impl Default for Throttles {
    fn default() -> Self {
        Self {
            started: Instant::now(),
            hasher: RandomState::new(),
            meters: Mutex::default(),
            producers: Mutex::default(),
        }
    }
}

impl Throttles {
    /// Keyed, so that no client can choose a name that shares another's meter.
    pub fn hash(&self, name: impl Hash) -> u64 {
        self.hasher.hash_one(name)
    }

    /// See [`Meters::charge`].
    pub fn charge(&self, account: Account, rate: Rate, amount: u64) -> Duration {
        Duration::from_millis(self.meters.lock().charge(account, rate, amount, self.now_ms()))
    }

    /// See [`Meters::take_one`].
    pub fn take_one(&self, account: Account, rate: Rate) -> Result<(), Duration> {
        self.meters.lock().take_one(account, rate, self.now_ms()).map_err(Duration::from_millis)
    }

    pub fn knows_producer(&self, producer: u64) -> bool {
        let [is_newer, is_older] = self.producers.lock().each_ref().map(|known| known.contains(&producer));
        if is_older && !is_newer {
            self.remember_producer(producer);
        }
        is_newer || is_older
    }

    pub fn remember_producer(&self, producer: u64) {
        let [newer, older] = &mut *self.producers.lock();
        if newer.len() >= REMEMBERED_PRODUCERS {
            std::mem::swap(newer, older);
            newer.clear();
        }
        newer.insert(producer);
    }

    fn now_ms(&self) -> u64 {
        self.started.elapsed().as_millis() as u64
    }
}

/// Until when a connection's requests are left unread (KIP-219).
#[derive(Default)]
pub struct Mute(Mutex<Option<Instant>>);

impl Mute {
    /// Returns the response's `throttle_time_ms`.
    pub fn extend(&self, time: Duration) -> i32 {
        let time_ms = time.as_millis().min(i32::MAX as u128) as i32;
        if time_ms > 0 {
            let mut until = self.0.lock();
            *until = (*until).max(Some(Instant::now() + crate::clock::millis(time_ms)));
        }
        time_ms
    }

    pub fn has_ever_applied(&self) -> bool {
        self.0.lock().is_some()
    }

    pub async fn over(&self) {
        let until = self.0.lock().filter(|until| *until > Instant::now());
        if let Some(until) = until {
            sleep_until(until).await;
        }
    }
}
