//! Hosts the Raft groups of one node, and routes between the rules and the store.
//!
//! A [`Worker`] takes events and returns effects. It never opens a socket or a file, reads a clock,
//! starts a thread or lets hash order reach its output, so a simulator can drive the same code as
//! the server. The [`Cleaner`] and each [`Errand`] do use files, through the store.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod budget;
mod checkpoint;
mod cleaner;
mod cluster;
mod connection;
mod consensus;
mod context;
mod controller;
mod counters;
mod errand;
mod event;
mod fault;
mod footprint;
mod group;
pub mod handshake;
mod host;
mod merges;
mod note;
mod packet;
mod partition;
mod question;
mod replica;
mod seat;
mod shard;
mod survey;
mod view;
mod vouching;
mod waiting;
mod warnings;
mod worker;

pub use cleaner::{Cleaner, CleanerRequest, CleanerShell};
pub use cluster::{Cluster, Dispatch, Leadership, TICK_MS};
pub use connection::Connection;
pub use controller::{CONTROLLER, ControllerCommand};
pub use counters::{Counter, Counters};
pub use errand::Errand;
pub use event::{Answer, Command, Effects, Event, Reply};
pub use fault::Fault;
pub use packet::Packet;
pub use partition::{Fetched, Isolation, PartitionCommand, PartitionState, Produce, Watcher, Written};
pub use question::{Finding, Question};
pub use shard::{Client, ShardCommand, StageOffsets, TransactionRequest};
pub use survey::{Survey, SurveyedPartition};
pub use view::{Change, TopicView, View};
pub use vouching::InTransaction;
pub use worker::{Worker, owner_of};
