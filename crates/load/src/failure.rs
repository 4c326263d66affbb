//! What ends a run, and which refusals are waited out.

use std::{
    fmt::Debug,
    io, process, thread,
    time::{Duration, Instant},
};

use wire::{DecodeError, ErrorCode, batch::BatchError};

/// Kafka takes minutes to create or recover thousands of partitions.
pub const PATIENCE: Duration = Duration::from_secs(600);

const PASSING: [ErrorCode; 8] = [
    ErrorCode::UNKNOWN_TOPIC_OR_PARTITION,
    ErrorCode::LEADER_NOT_AVAILABLE,
    ErrorCode::NOT_LEADER_OR_FOLLOWER,
    ErrorCode::NOT_ENOUGH_REPLICAS,
    ErrorCode::COORDINATOR_LOAD_IN_PROGRESS,
    ErrorCode::COORDINATOR_NOT_AVAILABLE,
    ErrorCode::NOT_COORDINATOR,
    ErrorCode::CONCURRENT_TRANSACTIONS,
];

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("an answer is malformed: {0}")]
    Answer(#[from] DecodeError),
    #[error("a fetched batch is malformed: {0}")]
    Batch(#[from] BatchError),
    #[error("{what} was refused with {code}")]
    Refused { what: &'static str, code: ErrorCode },
    #[error("{0}")]
    Wrong(String),
}

pub fn accepted(what: &'static str, code: ErrorCode) -> Result<()> {
    if code == ErrorCode::NONE { Ok(()) } else { Err(Failure::Refused { what, code }) }
}

pub fn expect<T: PartialEq + Debug>(what: &str, expected: T, found: T) -> Result<()> {
    if expected == found {
        Ok(())
    } else {
        Err(Failure::Wrong(format!("{what}: expected {expected:?}, found {found:?}")))
    }
}

/// Tries again after the refusals that any client waits out.
pub fn patiently<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let started = Instant::now();
    loop {
        match attempt() {
            Err(Failure::Refused { code, .. }) if PASSING.contains(&code) && started.elapsed() < PATIENCE => {
                // Adds a fiftieth to a timed wait at most, and leaves a slow broker its cores.
                thread::sleep((started.elapsed() / 50).max(Duration::from_millis(1)));
            }
            outcome => return outcome,
        }
    }
}

pub fn or_exit<T>(doing: &str, outcome: Result<T>) -> T {
    outcome.unwrap_or_else(|failure| {
        eprintln!("{doing}: {failure}");
        process::exit(1)
    })
}
