//! What the commands that manage a running cluster do.
//!
//! Never looks at a broker's insides: all it knows, it asks over Kafka's protocol.

mod client;
pub mod cluster;
mod error;
mod report;
mod table;

pub use client::Client;
pub use error::Error;
pub use report::{Format, render};
