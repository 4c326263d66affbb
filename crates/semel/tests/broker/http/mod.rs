//! The HTTP port.

mod duplicates;
mod health;
mod port;
