//! Member ids, drawn from a seed.

use uuid::{Builder, Uuid};

/// Keeps an id within the 32,767 bytes that a reply's string can hold, whatever the client sent.
const MAX_PREFIX_BYTES: usize = 1_024;

/// A SplitMix64 stream. Ids have to be distinct, not secret: DescribeGroups shows them.
pub struct MemberIds(u64);

impl MemberIds {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn prefixed(&mut self, prefix: &str) -> String {
        let prefix = &prefix[..prefix.floor_char_boundary(MAX_PREFIX_BYTES)];
        format!("{prefix}-{}", self.uuid())
    }

    pub fn uuid(&mut self) -> Uuid {
        let bits = u128::from(self.draw()) << 64 | u128::from(self.draw());
        Builder::from_random_bytes(bits.to_be_bytes()).into_uuid()
    }

    fn draw(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }
}
