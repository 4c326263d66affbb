use std::{
    ops::Range,
    time::{Duration, Instant},
};

pub const TICK: Duration = Duration::from_millis(20);
/// Before a client is made anew, so that one which fails at once does not spin.
pub const RESTART_DELAY: Duration = Duration::from_millis(100);
const LONGEST_BURST_SECONDS: f64 = 0.5;

pub struct Pace {
    per_second: f64,
    due: f64,
    counted: Instant,
}

impl Pace {
    pub fn new(per_second: f64) -> Self {
        Self { per_second, due: 0.0, counted: Instant::now() }
    }

    /// How many records to send now. Time that a fault took is not made up for.
    pub fn take(&mut self, room: usize) -> usize {
        let elapsed = std::mem::replace(&mut self.counted, Instant::now()).elapsed().as_secs_f64();
        self.due = self.due.fract() + elapsed.min(LONGEST_BURST_SECONDS) * self.per_second;
        (self.due as usize).min(room)
    }
}

/// Comes round at random intervals.
pub struct Occasion {
    millis: Range<u64>,
    next: Instant,
}

impl Occasion {
    pub fn every(millis: Range<u64>) -> Self {
        Self { next: Instant::now() + Duration::from_millis(fastrand::u64(millis.clone())), millis }
    }

    pub fn has_come(&mut self) -> bool {
        let has_come = Instant::now() >= self.next;
        if has_come {
            *self = Self::every(self.millis.clone());
        }
        has_come
    }
}
