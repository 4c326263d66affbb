//! The shell around a node: sockets, threads, the clock, and Kafka's requests turned into commands.
//!
//! Never decides anything about exactly-once.

mod api;
mod broker;
mod clock;
mod config;
mod connection;
mod denials;
mod duplicates;
mod embedded;
mod engine;
mod error;
mod frames;
mod host;
mod http;
mod inside;
mod listeners;
mod login;
mod membership;
mod metrics;
mod observe;
mod peers;
mod read_ahead;
mod ready;
mod serve;
mod socket;
mod startup;
mod throttles;
mod tls;

pub use config::{Address, Config, Http, Peering, Ports, Seeds};
pub use embedded::{TestBroker, TestBrokerBuilder};
pub use error::Error;
pub use ready::Ready;
pub use serve::{serve, serve_among_peers, serve_announcing, serve_with};
pub use startup::{Origins, Startup};
