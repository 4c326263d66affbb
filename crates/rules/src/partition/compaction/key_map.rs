//! The latest offset of each key, in bounded memory.

use std::collections::{BTreeMap, btree_map::Entry};

use sha2::{Digest, Sha256};

/// A digest and an offset, in tree nodes that random digests fill to about two thirds.
const BYTES_PER_KEY: u64 = 48;

/// Cryptographic, because a producer that could make two keys collide could erase another's record.
type KeyDigest = [u64; 2];

pub struct KeyMap {
    offsets: BTreeMap<KeyDigest, i64>,
    max_keys: u64,
}

impl KeyMap {
    pub fn new(budget_bytes: u64) -> Self {
        Self { offsets: BTreeMap::new(), max_keys: (budget_bytes / BYTES_PER_KEY).max(1) }
    }

    /// Returns false if the key is new and there is no room for it.
    pub fn put(&mut self, key: &[u8], offset: i64) -> bool {
        let is_full = self.offsets.len() as u64 == self.max_keys;
        match self.offsets.entry(digest(key)) {
            Entry::Vacant(_) if is_full => return false,
            entry => *entry.or_default() = offset,
        }
        true
    }

    pub fn has_later(&self, key: &[u8], offset: i64) -> bool {
        !self.offsets.is_empty() && self.offsets.get(&digest(key)).is_some_and(|latest| *latest > offset)
    }
}

fn digest(key: &[u8]) -> KeyDigest {
    let hash = Sha256::digest(key);
    let (words, _) = hash.as_chunks();
    [u64::from_le_bytes(words[0]), u64::from_le_bytes(words[1])]
}
