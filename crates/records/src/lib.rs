//! `semel produce` and `semel consume`: records as lines of text, on any Kafka-compatible cluster.
//!
//! Never takes more memory for a longer input or topic.

pub mod consume;
mod json;
pub mod produce;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Setting(#[from] semel_client::SettingError),
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Cluster(#[from] admin::Error),
    #[error("{0}")]
    Failed(String),
}

impl Error {
    pub fn is_wrong_usage(&self) -> bool {
        matches!(self, Self::Setting(_) | Self::Usage(_))
    }
}

/// Otherwise the first connection often waits a second for a timer.
const CONNECT_AT_ONCE: (&str, &str) = ("enable.sparse.connections", "false");
