//! Finds out who a client is: by its certificate, or by SASL.
//!
//! Never tells a client whether a user exists, and never logs a token.

mod exchange;
mod guard;
mod jaas;
mod users;

use std::io;

pub use exchange::{Login, Renewal, log_in};
pub use guard::Guard;
use security::sasl::{self, Mechanism};
pub use users::{check_password, has_users, stored_hash};

/// Why a client is not let in. This is for the log, and the client is told less.
#[derive(Debug, thiserror::Error)]
pub enum LoginError {
    #[error(transparent)]
    Tls(io::Error),
    #[error("no rule in ssl.principal.mapping.rules matches its certificate's subject, {0:?}")]
    Unmapped(String),
    #[error("it did not log in within semel.login.timeout.ms")]
    Slow,
    #[error("it sent API {0} before it had logged in. Give it this listener's security.protocol")]
    Early(i16),
    #[error("it announced {0} bytes before it had logged in, which is above sasl.server.max.receive.size")]
    Large(i32),
    #[error("it asked for a SASL mechanism that is not in sasl.enabled.mechanisms")]
    UnknownMechanism,
    #[error("its {0} login failed: {1}")]
    Failed(Mechanism, sasl::Error),
    #[error("its {0} login failed: the password of {1:?} is wrong")]
    WrongPassword(Mechanism, String),
    /// The name is left out, since it may be a password in the wrong field.
    #[error("its {0} login failed: there is no such user for that mechanism")]
    UnknownUser(Mechanism),
    #[error("it tried to log in, and there is no user yet. Make the first with semel.bootstrap.user")]
    NoUsers,
    #[error("it tried to change its user or its mechanism")]
    Changed,
    #[error("it did not log in again within connections.max.reauth.ms")]
    Expired,
}
