//! The ids that a leader has proposed, until they commit.

use hashbrown::{HashTable, hash_table::Entry};

use super::{Holder, MessageIds};

/// Room that an idle partition may keep.
const KEPT_IDS: usize = 1 << 12;

/// Digests are their own hashes, and nothing iterates over it.
#[derive(Default)]
pub struct InFlight(HashTable<(u128, Holder)>);

impl InFlight {
    /// Returns the earlier holder instead, if there is one.
    pub fn add(&mut self, digest: u128, holder: Holder) -> Option<Holder> {
        match self.0.entry(digest as u64, |(known, _)| *known == digest, |(known, _)| *known as u64) {
            Entry::Occupied(earlier) => Some(earlier.get().1),
            Entry::Vacant(room) => {
                room.insert((digest, holder));
                None
            }
        }
    }

    /// Removes those of `ids` that are held at `offset` or later.
    pub fn remove_from(&mut self, ids: &MessageIds, offset: i64) {
        for (digest, _) in ids.iter() {
            let is_it = |(known, holder): &(u128, Holder)| *known == digest && holder.offset >= offset;
            if let Ok(entry) = self.0.find_entry(digest as u64, is_it) {
                entry.remove();
            }
        }
        if self.0.is_empty() && self.0.capacity() > KEPT_IDS {
            self.0 = HashTable::new();
        }
    }
}
