//! PLAIN (RFC 4616) and SCRAM (RFC 5802), as tokens in and tokens out.
//!
//! As in Kafka, names and passwords are their UTF-8 bytes, not normalised, and no channel is bound.

mod client;
mod credential;
mod hash;
pub mod jaas;
pub mod plain;
pub mod scram;
mod text;

use std::{fmt, str::FromStr};

pub use client::Client;
pub use credential::{Credential, DEFAULT_ITERATIONS, new_salt};
pub use hash::Hash;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mechanism {
    Plain,
    Scram(Hash),
}

impl Mechanism {
    pub const ALL: [Self; 3] = [Self::Plain, Self::Scram(Hash::Sha256), Self::Scram(Hash::Sha512)];

    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "PLAIN",
            Self::Scram(Hash::Sha256) => "SCRAM-SHA-256",
            Self::Scram(Hash::Sha512) => "SCRAM-SHA-512",
        }
    }
}

impl fmt::Display for Mechanism {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// In any letter case.
impl FromStr for Mechanism {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let known = Self::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(name));
        known.ok_or("the mechanisms are PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512")
    }
}

/// Why a login failed. It never repeats a token.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("a SASL token is malformed")]
    Malformed,
    #[error("the user name or the password is wrong")]
    WrongCredentials,
    #[error("a user cannot act in another's name")]
    OtherIdentity,
    #[error("delegation tokens are not supported")]
    DelegationToken,
    #[error("the server asks for a number of iterations that is unsafe or absurd")]
    Iterations,
    #[error("the server cannot prove that it knows this user")]
    UnprovenServer,
}
