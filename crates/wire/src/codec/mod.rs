//! How fields become bytes and back. The messages themselves are declared in `messages`.

mod declare;
mod field;
mod float;
mod reader;
#[cfg(test)]
pub(crate) mod sample;
mod writer;

pub(crate) use declare::{api, structs};
pub use field::{Field, Records};
pub use float::Float64;
pub use reader::{DecodeError, Reader};
pub use writer::Writer;

/// Kafka's limit in every version, although a compact length could say more.
const MAX_STRING_BYTES: usize = i16::MAX as usize;

/// What decides the layout of a message.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Dialect {
    pub version: i16,
    /// Lengths are varints, and every struct ends with tagged fields.
    pub flexible: bool,
}

impl Dialect {
    pub fn classic(version: i16) -> Self {
        Self { version, flexible: false }
    }
}
