//! `semel cluster`: the nodes, and what they hold.

mod removal;
mod status;
mod text;

pub use removal::remove_node;
pub use status::{Status, status};
