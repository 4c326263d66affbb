//! Record batches in message format 2: checking what producers send, and reading what is stored.
//!
//! Only a batch's header changes on the way to the log. Its records are rewritten only to leave some out,
//! or for a topic that names its codec.

mod builder;
mod checksum;
mod compression;
mod error;
mod header;
mod inflate;
mod lz4;
mod read;
mod record;
mod rewrite;
mod snappy;
mod validate;

pub use builder::{BatchBuilder, marker, placeholder};
pub use compression::Codec;
pub use error::BatchError;
pub use header::{BatchHeader, HEADER_BYTES};
pub use inflate::MAX_DECOMPRESSED_BYTES;
pub use read::{Header, Headers, Record, for_each_record, split_batches};
pub use rewrite::retain_records;
pub use validate::{Limits, ValidBatch, validate, validate_within};

/// The timestamp of a record that has none.
pub const NO_TIMESTAMP: i64 = -1;
