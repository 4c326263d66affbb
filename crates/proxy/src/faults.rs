//! Draws the faults, and counts those that land.

use std::{
    fmt,
    hash::{BuildHasher, RandomState},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::sync::watch;

/// Each fraction is a chance from 0 to 1. Agreeing on versions and signing in are never hit.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Faults {
    /// That the broker's answer to a write or a commit is dropped, and the connection closed.
    pub lose_acks: f64,
    /// That a request, or else its answer, is held for up to `longest_delay`. Those behind it wait.
    pub delay: f64,
    pub longest_delay: Duration,
    /// That the connection closes before the broker gets a request.
    pub cut: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Counts {
    /// Those that a fault could hit.
    pub requests: u64,
    /// Leaves out the answers that were behind a lost one on its connection.
    pub lost_acks: u64,
    pub delays: u64,
    pub cuts: u64,
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { requests, lost_acks, delays, cuts } = self;
        write!(f, "requests: {requests}, lost acknowledgements: {lost_acks}, delays: {delays}, cuts: {cuts}")
    }
}

pub enum Fate {
    Pass,
    Cut,
    HoldRequest(Duration),
    HoldAnswer(Duration),
}

pub struct Injector {
    state: Mutex<State>,
    /// Each open connection holds one receiver.
    cuts: watch::Sender<()>,
}

struct State {
    faults: Faults,
    counts: Counts,
    random: fastrand::Rng,
}

impl Injector {
    pub fn new() -> Self {
        let random = fastrand::Rng::with_seed(RandomState::new().hash_one(()));
        let state = State { faults: Faults::default(), counts: Counts::default(), random };
        Self { state: Mutex::new(state), cuts: watch::Sender::new(()) }
    }

    pub fn set(&self, faults: Faults) {
        self.state.lock().faults = faults;
    }

    pub fn counts(&self) -> Counts {
        self.state.lock().counts
    }

    pub fn fate_of_request(&self) -> Fate {
        let State { faults, counts, random } = &mut *self.state.lock();
        counts.requests += 1;
        if random.f64() < faults.cut {
            counts.cuts += 1;
            return Fate::Cut;
        }
        if random.f64() < faults.delay {
            let time = faults.longest_delay.mul_f64(random.f64());
            return if random.bool() { Fate::HoldRequest(time) } else { Fate::HoldAnswer(time) };
        }
        Fate::Pass
    }

    pub async fn hold(&self, time: Duration) {
        self.state.lock().counts.delays += 1;
        tokio::time::sleep(time).await;
    }

    /// Ask only with the broker's answer in hand.
    pub fn loses_ack(&self) -> bool {
        let State { faults, counts, random } = &mut *self.state.lock();
        let is_lost = random.f64() < faults.lose_acks;
        counts.lost_acks += u64::from(is_lost);
        is_lost
    }

    pub fn cut_all(&self) -> u64 {
        let open = self.cuts.receiver_count() as u64;
        self.cuts.send_replace(());
        self.state.lock().counts.cuts += open;
        open
    }

    pub async fn next_cut(&self) {
        let _ = self.cuts.subscribe().changed().await;
    }
}
