use std::{io, path::PathBuf};

use node::{Fault, handshake::Cause};
use rules::settings::SettingError;

use crate::Address;

/// Why a node did not start, or had to stop.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Setting(#[from] SettingError),
    #[error("{origin}: {cause}")]
    GivenSetting { origin: String, cause: SettingError },
    #[error("cannot read {path:?} as a file of settings: {cause}")]
    SettingsFile { path: PathBuf, cause: String },
    #[error("cannot listen on {address}: {cause}. Choose another address with --listen, or in listeners")]
    Listen { address: Address, cause: io::Error },
    #[error("cannot listen on {address}: {cause}. Choose another address with --peer-listen")]
    PeerListen { address: Address, cause: io::Error },
    #[error("cannot listen on {address}: {cause}. Choose another address with --http")]
    HttpListen { address: Address, cause: io::Error },
    #[error("--peers {0}")]
    PeerList(String),
    #[error("the node at {by} refuses this one: {cause}")]
    Refused { by: String, cause: Box<Cause> },
    #[error(transparent)]
    Retired(Box<Cause>),
    #[error("cannot start a thread: {0}")]
    Thread(io::Error),
    #[error("the system gives no random numbers: {0}")]
    Random(#[from] getrandom::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Node(#[from] Fault),
}

impl Error {
    /// Whether the node was asked for something that no node can do.
    pub fn is_wrong_usage(&self) -> bool {
        matches!(self, Self::Setting(_) | Self::GivenSetting { .. } | Self::SettingsFile { .. } | Self::PeerList(_))
    }

    /// Whether the data directory no longer holds what was stored, so that only peers can restore the node.
    pub(crate) fn is_damage(&self) -> bool {
        match self {
            Self::Store(error) => matches!(error, store::Error::Damaged(_)),
            Self::Node(fault) => fault.needs_rebuild(),
            _ => false,
        }
    }
}
