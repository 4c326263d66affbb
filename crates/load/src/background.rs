//! Clients that repeat a step on threads of their own, while other orders are carried out.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use crate::{
    Figures,
    failure::{Failure, Result, or_exit},
};

#[derive(Default)]
pub struct Background {
    stopping: Arc<AtomicBool>,
    /// Each returns how long its steps took.
    threads: Vec<JoinHandle<Vec<Duration>>>,
}

impl Background {
    /// Calls `step` with 0, 1, 2 and so on, every `period`, or back to back if that is zero.
    pub fn repeat(
        &mut self,
        name: &'static str,
        period: Duration,
        mut step: impl FnMut(u64) -> Result<()> + Send + 'static,
    ) {
        let stopping = self.stopping.clone();
        self.threads.push(thread::spawn(move || {
            let mut took = Vec::new();
            let mut due = Instant::now();
            while !stopping.load(Ordering::Relaxed) {
                // A step that the one before has held up is timed from when it was due, or a stall would count once.
                let started = match due.checked_duration_since(Instant::now()) {
                    None if !period.is_zero() => due,
                    early => {
                        thread::sleep(early.unwrap_or_default());
                        Instant::now()
                    }
                };
                or_exit(name, step(took.len() as u64));
                took.push(started.elapsed());
                due += period;
            }
            took
        }));
    }

    pub fn stop(self) -> Result<Figures> {
        self.stopping.store(true, Ordering::Relaxed);
        let took = self.threads.into_iter().flat_map(|thread| thread.join().expect("a client does not panic"));
        percentiles(took.collect())
    }
}

pub fn percentiles(mut took: Vec<Duration>) -> Result<Figures> {
    if took.is_empty() {
        return Err(Failure::Wrong("nothing was timed".into()));
    }
    took.sort_unstable();
    let ms = |percent: usize| 1e3 * took[(took.len() - 1) * percent / 100].as_secs_f64();
    Ok(Figures::from([("count", took.len() as f64), ("p50_ms", ms(50)), ("p99_ms", ms(99)), ("max_ms", ms(100))]))
}
