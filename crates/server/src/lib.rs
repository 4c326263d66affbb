//! The shell around a node: sockets, threads, the clock, and Kafka's requests turned into commands.
//!
//! Never decides anything about exactly-once.

mod api;
mod broker;
mod clock;
mod config;
mod connection;
mod engine;
mod error;
mod frames;
mod listener;
mod read_ahead;
mod serve;

pub use config::{Address, Config};
pub use error::Error;
pub use serve::serve;
