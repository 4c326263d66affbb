//! Whose fault a failure is, which decides what the sink does about it.

use std::fmt::Display;

/// Why something could not be done. `?` turns either database's errors into the right kind.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The record can never be stored. It becomes a dead letter, and the rest go on.
    #[error("{0}")]
    Record(String),
    /// It may pass. The sink waits, and goes on from the offsets in the database.
    #[error("{0}")]
    Outage(String),
    /// Someone must act. The sink stops, and nothing is lost.
    #[error("{0}")]
    Fatal(String),
}

impl Failure {
    /// For a handler's `map_err`, when a record does not parse.
    pub fn record(reason: impl Display) -> Self {
        Self::Record(reason.to_string())
    }

    /// For a step that no record can be blamed for.
    pub(crate) fn blameless(self) -> Self {
        match self {
            Self::Record(cause) => Self::Fatal(cause),
            other => other,
        }
    }

    pub(crate) fn within(self, context: impl Display) -> Self {
        match self {
            Self::Record(cause) => Self::Record(format!("{context}: {cause}")),
            Self::Outage(cause) => Self::Outage(format!("{context}: {cause}")),
            Self::Fatal(cause) => Self::Fatal(format!("{context}: {cause}")),
        }
    }
}

/// Why a sink stopped.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It was asked for something that cannot be.
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Failed(String),
}

impl From<semel_client::SettingError> for Error {
    fn from(error: semel_client::SettingError) -> Self {
        Self::Usage(error.to_string())
    }
}
