//! Times a job over its first and its last tenth, so that a cost which grows with what is held shows.

use std::{
    ops::Range,
    sync::atomic::{AtomicU64, Ordering},
    thread,
    time::Instant,
};

use parking_lot::Mutex;

use crate::{
    Figures,
    failure::{Result, or_exit},
};

pub struct Tenths {
    total: u64,
    started: Instant,
    now: Point,
    /// The first point at or past a tenth.
    early: Option<Point>,
    /// The last point at or before nine tenths.
    late: Point,
}

#[derive(Clone, Copy, Default)]
struct Point {
    done: u64,
    seconds: f64,
}

impl Tenths {
    pub fn start(total: u64) -> Self {
        Self { total, started: Instant::now(), now: Point::default(), early: None, late: Point::default() }
    }

    pub fn advance(&mut self, count: u64) {
        self.now = Point { done: self.now.done + count, seconds: self.started.elapsed().as_secs_f64() };
        if 10 * self.now.done >= self.total {
            self.early.get_or_insert(self.now);
        }
        if 10 * self.now.done <= 9 * self.total {
            self.late = self.now;
        }
    }

    pub fn figures(&self) -> Figures {
        let early = self.early.unwrap_or(self.now);
        Figures::from([
            ("count", self.now.done as f64),
            ("seconds", self.now.seconds),
            ("first_per_s", early.done as f64 / early.seconds),
            ("last_per_s", (self.now.done - self.late.done) as f64 / (self.now.seconds - self.late.seconds)),
        ])
    }
}

/// Hands the numbers below `total` to the clients, `step` at a time. Each has a thread.
pub fn share<C: Send>(
    clients: &mut [C],
    total: u64,
    step: u64,
    work: impl Fn(&mut C, Range<u64>) -> Result<()> + Sync,
) -> Figures {
    let next = AtomicU64::new(0);
    let tenths = Mutex::new(Tenths::start(total));
    thread::scope(|scope| {
        for client in clients {
            scope.spawn(|| {
                while let first = next.fetch_add(step, Ordering::Relaxed)
                    && first < total
                {
                    let end = total.min(first + step);
                    or_exit("a client", work(client, first..end));
                    tenths.lock().advance(end - first);
                }
            });
        }
    });
    tenths.into_inner().figures()
}
