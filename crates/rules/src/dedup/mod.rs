//! Deduplication by message id: which id a record has, and for how long a partition remembers it.
//!
//! The ids themselves are the store's. They are looked up before a partition's leader decides.

mod in_flight;
mod message_ids;
mod policy;
mod window;

pub(crate) use in_flight::InFlight;
pub use message_ids::{IdError, Identified, MAX_IDS_PER_REQUEST, MessageIds, Unsafe};
pub use policy::{IdSource, MAX_ID_BYTES, Partitioner, Policy};
pub use window::{IdChange, Tick, Timekeeper, Window};

/// A record that holds an id.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Holder {
    pub offset: i64,
    /// The first offset of its transaction, while that is open.
    pub claim: Option<i64>,
}
