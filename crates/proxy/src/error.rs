use std::io;

use wire::DecodeError;

use crate::frame::MAX_FRAME_BYTES;

/// Why the proxy did not start.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// With each address and what became of it.
    #[error("cannot reach a broker at {}. Is one running? Name another with --bootstrap HOST:PORT", .0.join(" or "))]
    Unreachable(Vec<String>),
    #[error("cannot listen on {address}: {cause}")]
    Listen { address: String, cause: io::Error },
    #[error("cannot start the proxy: {0}")]
    Resources(io::Error),
}

/// Why a connection ended.
#[derive(Debug, thiserror::Error)]
pub enum Closed {
    #[error("a fault was injected")]
    OnPurpose,
    #[error("the broker has another address now")]
    Moved,
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("cannot reach the broker at {0}")]
    Unreachable(String),
    #[error("it speaks TLS, which cannot pass: the proxy must read the traffic. Use PLAINTEXT or SASL_PLAINTEXT")]
    Tls,
    #[error("it does not speak Kafka's protocol, or sent a frame of over {} MiB", MAX_FRAME_BYTES >> 20)]
    Foreign,
    #[error("it does not speak Kafka's protocol: {0}")]
    Malformed(#[from] DecodeError),
    #[error("version {version} of API {key} is not offered, since the proxy cannot rewrite its addresses")]
    NotOffered { key: i16, version: i16 },
    #[error("the broker answered a request that was not waiting")]
    Unasked,
    #[error("cannot open a port for broker {node}: {cause}")]
    NoPort { node: i32, cause: io::Error },
}

impl Closed {
    /// Connections come and go. Only what the user can put right belongs in the log.
    pub fn is_routine(&self) -> bool {
        matches!(self, Self::OnPurpose | Self::Moved | Self::Io(_))
    }
}
