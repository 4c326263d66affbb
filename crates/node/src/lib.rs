//! Hosts the Raft groups of one node, and routes between the rules and the store.
//!
//! A [`Worker`] takes events and returns effects. It never opens a socket or a file, reads a clock,
//! starts a thread or lets hash order reach its output, so a simulator can drive the same code as
//! the server. The [`Cleaner`] does use files, through the store. Every group has one member, on this node.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod cleaner;
mod connection;
mod consensus;
mod context;
mod controller;
mod event;
mod fault;
mod group;
mod partition;
mod replica;
mod shard;
mod view;
mod vouching;
mod worker;

pub use cleaner::{Cleaner, CleanerRequest, CleanerShell};
pub use connection::Connection;
pub use controller::{CONTROLLER, ControllerCommand};
pub use event::{Answer, Command, Effects, Event, Reply};
pub use fault::Fault;
pub use partition::{Fetched, Isolation, PartitionCommand, PartitionState, Produce, Watcher};
pub use shard::{Client, ShardCommand, StageOffsets, TransactionRequest};
pub use view::{Change, TopicView, View};
pub use vouching::InTransaction;
pub use worker::{Worker, owner_of};
