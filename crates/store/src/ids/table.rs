//! The newest entries, in memory.

use std::collections::BTreeSet;

use hashbrown::HashTable;

use super::IdEntry;

/// Pieces of one size are reused by the next table as they are freed, and never copied to grow.
const PIECE_ENTRIES: usize = 1 << 10;

/// In the order of their coming. A hash table of the entries themselves would be up to half empty.
#[derive(Default)]
struct Entries(Vec<Vec<IdEntry>>);

impl Entries {
    fn at(&self, position: u32) -> &IdEntry {
        &self.0[position as usize / PIECE_ENTRIES][position as usize % PIECE_ENTRIES]
    }

    fn put(&mut self, position: u32, entry: IdEntry) {
        let number = position as usize / PIECE_ENTRIES;
        if number == self.0.len() {
            // The first grows by steps, since most partitions have few entries.
            self.0.push(Vec::with_capacity(if number == 0 { 0 } else { PIECE_ENTRIES }));
        }
        match self.0[number].get_mut(position as usize % PIECE_ENTRIES) {
            Some(known) => *known = entry,
            None => self.0[number].push(entry),
        }
    }
}

#[derive(Default)]
pub struct Table {
    entries: Entries,
    /// Digests are their own hashes.
    positions: HashTable<u32>,
    tickets: BTreeSet<i64>,
    /// Room to take with the first entry, which saves growing step by step.
    expected: usize,
}

impl Table {
    pub fn successor(&self) -> Self {
        Self { expected: self.len(), ..Self::default() }
    }

    /// An entry that this replaces no longer counted.
    pub fn extend(&mut self, added: impl Iterator<Item = IdEntry>) {
        let Self { entries, positions, tickets, expected } = self;
        positions.reserve(std::mem::take(expected), |at| entries.at(*at).digest as u64);
        for entry in added {
            let next = u32::try_from(positions.len()).expect("a table is handed over long before");
            let digest_at = |at: &u32| entries.at(*at).digest;
            let slot =
                positions.entry(entry.digest as u64, |at| digest_at(at) == entry.digest, |at| digest_at(at) as u64);
            entries.put(*slot.or_insert(next).get(), entry);
            tickets.extend(entry.ticket());
        }
    }

    pub fn get(&self, digest: u128) -> Option<IdEntry> {
        let position = self.positions.find(digest as u64, |at| self.entries.at(*at).digest == digest)?;
        Some(*self.entries.at(*position))
    }

    pub fn entries(&self) -> impl Iterator<Item = IdEntry> {
        self.entries.0.iter().flatten().copied()
    }

    pub fn len(&self) -> usize {
        self.positions.len()
    }

    pub fn is_empty(&self) -> bool {
        self.positions.is_empty()
    }

    pub fn tickets(&self) -> &BTreeSet<i64> {
        &self.tickets
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_entry_takes_the_place_of_an_earlier_one_in_any_piece() {
        let digest = |number: i64| (number as u128).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835);
        let (count, mut table) = (3 * PIECE_ENTRIES as i64 + 1, Table::default());
        table.extend((0..count).map(|number| IdEntry::new(digest(number), number, None)));
        table.extend((0..count).step_by(3).map(|number| IdEntry::new(digest(number), count + number, None)));
        let offsets = (0..count).map(|number| if number % 3 == 0 { count + number } else { number });
        assert!(table.entries().map(|entry| entry.offset).eq(offsets.clone()));
        assert!((0..count).map(|number| table.get(digest(number)).unwrap().offset).eq(offsets));
        assert_eq!((table.len(), table.get(digest(count))), (count as usize, None));
    }
}
