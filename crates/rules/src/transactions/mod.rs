//! Decides how each transaction begins and ends, under both versions of the protocol.
//!
//! Leaves to its host: carrying markers to their participants, holding a [`Denial::Busy`] request
//! until the transaction has ended, and the error code that each request version expects.

mod abort;
mod coordinator;
mod listing;
mod requests;
mod state;

pub use abort::{Abort, AbortRequest};
pub use coordinator::{Delivery, TransactionCoordinator, shard_of_producer};
pub use listing::ListFilter;
pub use requests::{EndRequest, Ending};
pub use state::{Change, Participant, Phase, ProducerIdentity, Transaction, TransactionFact, Transactions};

use crate::Refusal;

pub type TransactionalId = std::sync::Arc<str>;
/// Numbers a node's connections in the order they were accepted.
pub type ConnectionId = u64;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Denial {
    /// Markers are on their way. Decide again once they have landed.
    Busy,
    Refused(Refusal),
}
