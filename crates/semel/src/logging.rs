//! A broker's log: one line for each event, on standard error.

use std::io::{self, Write};

use admin::words::is_unprintable;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

impl LogFormat {
    pub fn start_logging(self) {
        // A log that cannot be written, on a full disk for one, must not stop the broker.
        let log = tracing_subscriber::fmt().with_writer(|| OneLine).with_target(false).log_internal_errors(false);
        match self {
            Self::Text => log.init(),
            Self::Json => log.json().flatten_event(true).with_current_span(false).with_span_list(false).init(),
        }
    }
}

/// Is given each event whole. It keeps what a client or a file put there from forging a line or steering a terminal.
struct OneLine;

impl Write for OneLine {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let mut line = String::with_capacity(event.len());
        for character in String::from_utf8_lossy(event.strip_suffix(b"\n").unwrap_or(event)).chars() {
            match character {
                '\n' => line.push_str("\\n"),
                // As JSON writes them, so that it serves both formats.
                _ if is_unprintable(character) => line.push_str(&format!("\\u{:04x}", u32::from(character))),
                _ => line.push(character),
            }
        }
        line.push('\n');
        io::stderr().write_all(line.as_bytes()).map(|()| event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
