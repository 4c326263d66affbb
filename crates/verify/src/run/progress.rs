//! On a terminal one line that changes, and elsewhere a line every few seconds.

use std::{
    io::{self, IsTerminal, Write},
    time::{Duration, Instant},
};

const ERASE_LINE: &str = "\r\x1b[K";
const NO_WRAP: (&str, &str) = ("\x1b[?7l", "\x1b[?7h");

pub struct Progress {
    on_terminal: bool,
    interval: Duration,
    shown: Instant,
}

impl Progress {
    pub fn new(length: Duration) -> Self {
        let on_terminal = io::stderr().is_terminal();
        let in_a_log = (length / 20).clamp(Duration::from_secs(2), Duration::from_secs(30));
        let interval = if on_terminal { Duration::from_millis(200) } else { in_a_log };
        Self { on_terminal, interval, shown: Instant::now() }
    }

    pub fn say(&self, line: &str) {
        let _ = writeln!(io::stderr(), "{}{line}", if self.on_terminal { ERASE_LINE } else { "" });
    }

    pub fn update(&mut self, line: impl FnOnce() -> String) {
        if self.shown.elapsed() < self.interval {
            return;
        }
        self.shown = Instant::now();
        if self.on_terminal {
            let _ = write!(io::stderr(), "{ERASE_LINE}{}{}{}", NO_WRAP.0, line(), NO_WRAP.1);
        } else {
            self.say(&line());
        }
    }
}
