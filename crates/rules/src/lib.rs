//! Everything that Semel decides: a leader turns requests into facts, and every replica applies them.
//!
//! Never does IO, reads a clock, draws a random number or lets hash order reach its output: any of
//! these would split replicas, or stop a simulator seed from replaying.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

pub mod access;
pub mod controller;
pub mod dedup;
pub mod groups;
pub mod limits;
pub mod partition;
mod refusal;
pub mod settings;
pub mod shard;
pub mod transactions;

pub use refusal::Refusal;

pub type NodeId = i32;
pub type ProducerId = i64;
pub type ProducerEpoch = i16;
