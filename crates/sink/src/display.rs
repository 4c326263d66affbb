//! Progress for people: a bar on a terminal, and otherwise a line in the log now and then.

use std::{
    io::{self, Write},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use indicatif::{ProgressBar, ProgressStyle};

use crate::{Progress, Tally};

const TICK: Duration = Duration::from_millis(200);
const LOG_INTERVAL: Duration = Duration::from_secs(5);

/// Also a writer to standard error that keeps clear of the bar, for the log.
#[derive(Clone)]
pub struct Display {
    bar: ProgressBar,
}

impl Default for Display {
    fn default() -> Self {
        let style = ProgressStyle::with_template("{bar:20} {wide_msg}").expect("the template is valid");
        Self { bar: ProgressBar::new(0).with_style(style) }
    }
}

impl Display {
    /// Shows `progress` for as long as `work` takes.
    pub fn during<T>(&self, progress: &Progress, work: impl FnOnce() -> T) -> T {
        let (working, done) = mpsc::channel::<()>();
        let outcome = thread::scope(|scope| {
            scope.spawn(move || {
                let mut last = (Instant::now(), Tally::default(), 0);
                while done.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    self.show(progress, &mut last);
                }
            });
            let outcome = work();
            drop(working);
            outcome
        });
        self.bar.finish_and_clear();
        outcome
    }

    fn show(&self, progress: &Progress, (then, tally_then, lag_then): &mut (Instant, Tally, u64)) {
        let (tally, Some(lag)) = (progress.tally(), progress.lag()) else { return };
        if !self.bar.is_hidden() {
            self.bar.set_length(handled(tally) + lag);
            self.bar.set_position(handled(tally));
            self.bar.set_message(format!("lag {lag}, {tally}, {:.0}/s", self.bar.per_sec()));
        } else if then.elapsed() >= LOG_INTERVAL {
            // A sink with nothing to do says so once.
            if tally != *tally_then || lag > 0 || *lag_then > 0 {
                let rate = (handled(tally) - handled(*tally_then)) as f64 / then.elapsed().as_secs_f64();
                tracing::info!("lag {lag}, {tally}, {rate:.0}/s");
            }
            (*then, *tally_then, *lag_then) = (Instant::now(), tally, lag);
        }
    }
}

fn handled(tally: Tally) -> u64 {
    tally.stored + tally.dead_letters + tally.duplicates
}

impl Write for Display {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bar.suspend(|| io::stderr().write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
