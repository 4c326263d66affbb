//! Consumer groups (KIP-848): the coordinator computes a target assignment, and each member moves
//! towards it on its own, one heartbeat at a time.

pub mod assignor;
pub mod group;
mod heartbeat;
pub mod pattern;
mod reconcile;
mod screening;
pub mod subscriptions;
pub mod target;
mod uniform;
