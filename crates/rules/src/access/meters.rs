//! How much of their quotas a node's clients have used. Never stored.

use std::collections::BTreeMap;

pub const MAX_METERS: usize = 1 << 16;
/// Past the limit, newcomers share one of this many, so that inventing client ids earns nothing.
const SHARED_METERS: u64 = 1 << 10;
const SWEEP_EVERY_MS: u64 = 1000;

/// `amount` in every `period_ms`. Up to `burst_ms` of it can be saved up, and a new client has that much.
#[derive(Debug, Clone, Copy)]
pub struct Rate {
    pub amount: u64,
    pub period_ms: u64,
    pub burst_ms: u64,
}

impl Rate {
    fn per_ms(self) -> f64 {
        self.amount as f64 / self.period_ms as f64
    }

    pub fn burst(self) -> f64 {
        self.amount as f64 * (self.burst_ms as f64 / self.period_ms as f64)
    }
}

/// Hashes of whom a quota is for, since a client id may be 32 KiB long.
#[derive(Debug, Clone, Copy)]
pub struct Account {
    pub user: u64,
    pub client_id: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Own(u64, u64),
    Shared(u64),
}

struct Meter {
    used: f64,
    at_ms: u64,
    per_ms: f64,
}

impl Meter {
    fn used_at(&self, now_ms: u64) -> f64 {
        (self.used - now_ms.saturating_sub(self.at_ms) as f64 * self.per_ms).max(0.0)
    }
}

/// Times are from a steady clock.
#[derive(Default)]
pub struct Meters {
    meters: BTreeMap<Key, Meter>,
    next_sweep_ms: u64,
}

impl Meters {
    /// Counts what has been used already, and returns how long it takes until the account is within its rate again.
    pub fn charge(&mut self, account: Account, rate: Rate, amount: u64, now_ms: u64) -> u64 {
        let meter = self.meter(account, rate, now_ms);
        meter.used += amount as f64;
        wait_ms(meter.used, rate)
    }

    /// Counts one if there is room for it. If not, the error is how long it takes until there is.
    pub fn take_one(&mut self, account: Account, rate: Rate, now_ms: u64) -> Result<(), u64> {
        let meter = self.meter(account, rate, now_ms);
        match wait_ms(meter.used + 1.0, rate) {
            0 => meter.used += 1.0,
            wait_ms => return Err(wait_ms),
        }
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.meters.len()
    }

    fn meter(&mut self, account: Account, rate: Rate, now_ms: u64) -> &mut Meter {
        let mut key = Key::Own(account.user, account.client_id);
        if self.meters.len() >= MAX_METERS && now_ms >= self.next_sweep_ms {
            self.next_sweep_ms = now_ms + SWEEP_EVERY_MS;
            self.meters.retain(|_, meter| meter.used_at(now_ms) > 0.0);
        }
        if self.meters.len() >= MAX_METERS && !self.meters.contains_key(&key) {
            key = Key::Shared(account.user % SHARED_METERS);
        }
        let meter = self.meters.entry(key).or_insert(Meter { used: 0.0, at_ms: now_ms, per_ms: 0.0 });
        *meter = Meter { used: meter.used_at(now_ms), at_ms: now_ms.max(meter.at_ms), per_ms: rate.per_ms() };
        meter
    }
}

/// Zero within the burst, since the cast saturates.
fn wait_ms(used: f64, rate: Rate) -> u64 {
    ((used - rate.burst()) / rate.per_ms()).ceil() as u64
}
