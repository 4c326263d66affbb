use std::{io, path::PathBuf};

use semel_client::{SettingError, Unreachable};

use crate::{history::BadHistory, local};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Setting(#[from] SettingError),
    #[error(transparent)]
    Unreachable(#[from] Unreachable),
    #[error(transparent)]
    Local(#[from] local::Error),
    #[error(transparent)]
    Proxy(#[from] proxy::Error),
    #[error("{0}")]
    Cluster(String),
    #[error("this cluster does not deduplicate by message id (it has no topic setting dedup.window.ms)")]
    NoDedup,
    #[error("cannot write to {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("cannot check the history {}: {cause}", path.display())]
    History { path: PathBuf, cause: BadHistory },
}

impl Error {
    pub fn is_usage(&self) -> bool {
        matches!(self, Self::Usage(_) | Self::Setting(_))
    }
}
