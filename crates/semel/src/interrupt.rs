//! Lets a command tidy up before it stops.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use signal_hook::{
    consts::{SIGINT, SIGTERM},
    flag,
};

const STEP: Duration = Duration::from_millis(50);

pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Ctrl-C and SIGTERM from now on only raise the flag.
    pub fn catch() -> Self {
        let raised = Arc::default();
        for signal in [SIGINT, SIGTERM] {
            flag::register(signal, Arc::clone(&raised)).expect("these signals can be caught");
        }
        Self(raised)
    }

    pub fn flag(&self) -> &AtomicBool {
        &self.0
    }

    /// Sleeps, and says whether it was interrupted.
    pub fn wait(&self, time: Duration) -> bool {
        let started = Instant::now();
        while !self.flag().load(Relaxed) && started.elapsed() < time {
            thread::sleep(STEP);
        }
        self.flag().load(Relaxed)
    }
}
