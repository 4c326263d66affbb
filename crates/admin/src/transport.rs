//! What carries a request to a node, and its response back.

use bytes::Bytes;

use crate::Error;

/// A node, as the cluster's metadata names it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Endpoint {
    pub id: i32,
    pub address: String,
}

pub trait Transport: Send {
    /// Sends a request to `node`, or to any node, and waits a bounded time for the response. Neither frame has its
    /// length in front. A node that may answer another time is [`Error::Unanswered`].
    fn exchange(&mut self, node: Option<&Endpoint>, request: Bytes) -> Result<Bytes, Error>;

    /// What an error calls the node that takes requests for any node.
    fn address(&self) -> String;
}

pub(crate) fn address_of(host: &str, port: i32) -> String {
    if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
}
