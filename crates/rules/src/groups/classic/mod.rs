//! Classic groups: the members rebalance together, and one of them computes the assignment.
//!
//! Metadata and assignments are opaque here, so cooperative rebalancing, Streams and Connect need
//! nothing special. Every step of a rebalance is stored, and a new leader picks it up midway.

pub mod group;
mod join;
mod liveness;
mod rebalance;
pub mod round;
mod sync;
