//! The HTTP port.

mod health;
mod port;
