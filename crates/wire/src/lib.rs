//! Kafka's messages, record batches and compression.
//!
//! Never allocates on a client's word, and never panics on a client's bytes: a declared count or
//! length is believed only as far as bytes have arrived to back it. Message formats 0 and 1 are
//! left out on purpose.

pub mod batch;
mod codec;
mod error_code;
mod frame;
pub mod messages;
pub mod observations;
mod output;

pub use codec::{DecodeError, Field, Float64, Records};
pub use error_code::ErrorCode;
pub use frame::{
    Request, RequestHeader, decode_request, decode_response, encode_request, encode_response, request_budget_bytes,
};
pub use output::Output;
