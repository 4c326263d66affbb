use std::fmt;

use super::{DecodeError, Field, Reader, Writer};

/// Compared by its bits, so that a message that holds one is equal to itself.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Float64(u64);

impl Float64 {
    pub fn new(value: f64) -> Self {
        Self(value.to_bits())
    }

    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

impl fmt::Debug for Float64 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

impl Field for Float64 {
    fn decode(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        i64::decode(reader).map(|bits| Self(bits.cast_unsigned()))
    }

    fn encode(&self, writer: &mut Writer<'_>) {
        self.0.cast_signed().encode(writer);
    }
}

#[cfg(test)]
impl super::sample::Sample for Float64 {
    fn sample(seed: super::sample::Seed) -> Self {
        Self::new(f64::from(i32::sample(seed)) / 4.0)
    }
}
