//! Seeded values for every field of a message, for tests.

use bytes::Bytes;
use uuid::Uuid;

use crate::{ErrorCode, Records};

pub(crate) trait Sample {
    /// Fields that the seed's version lacks keep their defaults.
    fn sample(seed: Seed) -> Self;
}

/// A value follows from its field's name, so two fields in each other's place give other bytes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Seed {
    pub version: i16,
    hash: u64,
    full: bool,
}

impl Seed {
    /// Seed 0 fills in everything: no nulls, every tag, and one item in each array.
    pub fn new(version: i16, seed: u64) -> Self {
        Self { version, hash: seed, full: seed == 0 }
    }

    pub fn field(self, name: &str) -> Self {
        name.bytes().fold(self, |seed, byte| seed.mix(byte.into()))
    }

    pub fn omits(self, which: u64) -> bool {
        !self.full && self.mix(which).hash.is_multiple_of(3)
    }

    fn mix(self, value: u64) -> Self {
        let product = (self.hash ^ value).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Self { hash: product ^ (product >> 32), ..self }
    }

    fn count(self) -> u64 {
        if self.full { 1 } else { self.hash % 4 }
    }
}

macro_rules! from_seed {
    ($($type:ty: $make:expr;)*) => {$(
        impl Sample for $type {
            fn sample(seed: Seed) -> Self {
                let make: fn(Seed) -> Self = $make;
                make(seed)
            }
        }
    )*};
}

from_seed! {
    i8: |seed| seed.hash as i8;
    i16: |seed| seed.hash as i16;
    u16: |seed| seed.hash as u16;
    i32: |seed| seed.hash as i32;
    i64: |seed| seed.hash as i64;
    bool: |seed| seed.hash & 1 == 1;
    Uuid: |seed| Uuid::from_u64_pair(seed.hash, !seed.hash);
    ErrorCode: |seed| ErrorCode(1000 + (seed.hash % 1000) as i16);
    // Up to 324 bytes, so that some lengths need a second varint byte.
    String: |seed| format!("{:04x}", seed.hash as u16).repeat(seed.count().pow(4) as usize);
    Bytes: |seed| String::sample(seed).into();
    Records: |seed| Records(Vec::from_iter((seed.count() > 0).then(|| Bytes::sample(seed))));
}

impl<T: Sample> Sample for Option<T> {
    fn sample(seed: Seed) -> Self {
        (!seed.omits(0)).then(|| T::sample(seed))
    }
}

impl<T: Sample> Sample for Vec<T> {
    fn sample(seed: Seed) -> Self {
        (0..seed.count()).map(|index| T::sample(seed.mix(index))).collect()
    }
}
