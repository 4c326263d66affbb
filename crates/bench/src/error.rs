use semel_client::{SettingError, Unreachable};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Setting(#[from] SettingError),
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Unreachable(#[from] Unreachable),
    /// Of one mode. The others go on.
    #[error("{0}")]
    NotAvailable(String),
    #[error("cannot create the topic {topic}: {cause}")]
    Create { topic: String, cause: String },
    #[error("cannot write to {topic}: {cause}")]
    Write { topic: String, cause: String },
    #[error("cannot remove {}: {cause}. Delete what is left yourself", topics.join(", "))]
    Remove { topics: Vec<String>, cause: String },
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub fn is_wrong_usage(&self) -> bool {
        matches!(self, Self::Setting(_) | Self::Usage(_))
    }
}
