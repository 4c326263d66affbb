use std::{io, process::ExitStatus, time::Duration};

use super::NodeId;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Exited(Exit),
    #[error("node {node} does not serve after {patience:?}. Its log ends:\n{log}")]
    NotServing { node: NodeId, patience: Duration, log: String },
    #[error("cannot {action}: {cause}")]
    Io { action: String, cause: io::Error },
}

impl Error {
    pub(super) fn of(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io { action: action.into(), cause }
    }
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("node {node} ended by itself ({status}). Its log ends:\n{log}")]
pub struct Exit {
    pub node: NodeId,
    pub status: ExitStatus,
    pub log: String,
}
