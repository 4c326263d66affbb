//! The addresses that a node really took, and the line that tells them to whoever started it.

use std::{fmt, net::SocketAddr};

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Ready {
    /// Those for clients, by name, in the order of `listeners`. There is at least one.
    pub listeners: Vec<(String, SocketAddr)>,
    pub http: Option<SocketAddr>,
}

/// Programs read this, so fields may be added but never changed.
impl fmt::Display for Ready {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ready bootstrap={}", self.listeners[0].1)?;
        if let Some(http) = self.http {
            write!(f, " http={http}")?;
        }
        if self.listeners.len() > 1 {
            self.listeners.iter().try_for_each(|(name, address)| write!(f, " listener.{name}={address}"))?;
        }
        Ok(())
    }
}
