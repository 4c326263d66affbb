//! `semel cluster`: the nodes, and what they hold.

mod removal;
mod status;
mod text;

pub use removal::remove_node;
pub use status::{Moving, Node, Status, status};
pub(crate) use status::{controller, describe_cluster, partitions};
