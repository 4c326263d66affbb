//! What the commands that manage a running cluster do. Each list or description is a report: text for people, or JSON.
//!
//! Never looks at a broker's insides: all it knows, it asks over Kafka's protocol.

pub mod acl;
mod client;
pub mod cluster;
pub mod doctor;
mod error;
mod frames;
pub mod group;
mod layout;
mod notes;
pub mod offsets;
pub mod quota;
mod reading;
mod report;
mod routes;
mod table;
mod tcp;
pub mod topic;
mod transport;
pub mod txn;
pub mod user;
pub mod words;

pub use client::Client;
pub use error::{Error, FORBIDDEN};
pub use layout::{Layout, Placement, TopicPartition};
pub use notes::Notes;
pub use reading::gaps_among;
pub use report::{Format, render};
pub use routes::Answers;
pub use tcp::Security;
pub use transport::{Endpoint, Transport};
pub use words::printable;
