//! The aborted transactions that read_committed readers must be told of.

use std::{collections::BTreeSet, ops::Range};

use rpds::RedBlackTreeMapSync;
use serde::{Deserialize, Serialize, Serializer, ser::SerializeSeq};
use wire::batch::BatchHeader;

use crate::ProducerId;

/// The last page is copied if a read still has it when it grows.
const PAGE_ENTRIES: usize = 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct AbortedTransaction {
    pub producer_id: ProducerId,
    pub first_offset: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Entry {
    pub marker_offset: i64,
    pub transaction: AbortedTransaction,
    /// No transaction that ends later began below this.
    pub stable_after: i64,
}

/// Never empty.
#[derive(Debug, Clone)]
struct Page {
    entries: Vec<Entry>,
    /// None of them began below this. While one transaction stays open, `stable_after` rules out nothing.
    earliest_offset: i64,
}

impl Page {
    fn last(&self) -> &Entry {
        self.entries.last().expect("a page is never empty")
    }

    fn ended_from(&self, offset: i64) -> &[Entry] {
        &self.entries[self.entries.partition_point(|entry| entry.marker_offset < offset)..]
    }
}

/// In the order of their markers. A clone is cheap, so each read takes the list that fits its plan.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(from = "Vec<Entry>")]
pub struct AbortedTransactions {
    /// By the offset of the first marker that each had.
    pages: RedBlackTreeMapSync<i64, Page>,
    count: usize,
}

impl AbortedTransactions {
    pub(super) fn add(&mut self, entry: Entry) {
        self.count += 1;
        let earliest_offset = entry.transaction.first_offset;
        let unfilled = self.pages.last().filter(|(_, page)| page.entries.len() < PAGE_ENTRIES).map(|(key, _)| *key);
        match unfilled.and_then(|key| self.pages.get_mut(&key)) {
            Some(page) => {
                page.entries.push(entry);
                page.earliest_offset = page.earliest_offset.min(earliest_offset);
            }
            None => self.pages.insert_mut(entry.marker_offset, Page { entries: vec![entry], earliest_offset }),
        }
    }

    pub(super) fn forget_ended_before(&mut self, offset: i64) {
        while let Some((&key, page)) = self.pages.first().filter(|(_, page)| page.entries[0].marker_offset < offset) {
            let kept = page.ended_from(offset).to_vec();
            self.count -= page.entries.len() - kept.len();
            match kept.is_empty() {
                true => drop(self.pages.remove_mut(&key)),
                false => self.pages.insert_mut(key, Page { entries: kept, ..*page }),
            }
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.pages.values().flat_map(|page| &page.entries)
    }

    /// The first may have only earlier markers.
    fn pages_from(&self, offset: i64) -> impl Iterator<Item = &Page> {
        let first = self.pages.range(..=offset).next_back().map_or(offset, |(key, _)| *key);
        self.pages.range(first..).map(|(_, page)| page)
    }

    pub(super) fn first_ended_from(&self, offset: i64) -> Option<Entry> {
        self.pages_from(offset).find_map(|page| page.ended_from(offset).first().copied())
    }

    /// Those that reach into `offsets`, in the order in which `batches` meets them.
    ///
    /// kafkajs takes one entry for each record, in the list's order, and would otherwise deliver aborted ones.
    pub fn in_reading_order(
        &self,
        offsets: Range<i64>,
        batches: impl Iterator<Item = BatchHeader>,
    ) -> Vec<AbortedTransaction> {
        let mut found = self.overlapping(offsets);
        if found.len() > 1 {
            let starts: BTreeSet<_> = batches.map(|batch| (batch.producer_id, batch.base_offset)).collect();
            found.sort_by_cached_key(|&AbortedTransaction { producer_id, first_offset }| {
                let met = starts.range((producer_id, first_offset)..=(producer_id, i64::MAX)).next();
                met.map_or(i64::MAX, |(_, offset)| *offset)
            });
        }
        found
    }

    /// Those that reach into `offsets`.
    pub fn overlapping(&self, offsets: Range<i64>) -> Vec<AbortedTransaction> {
        let suspects = self.suspects(offsets.clone()).map(|entry| entry.transaction);
        suspects.filter(|transaction| transaction.first_offset < offsets.end).collect()
    }

    /// All that reach into `offsets`, among few others.
    fn suspects(&self, Range { start, end }: Range<i64>) -> impl Iterator<Item = &Entry> {
        let mut is_past = false;
        let pages = self
            .pages_from(start)
            .take_while(move |page| !std::mem::replace(&mut is_past, page.last().stable_after >= end));
        pages.filter(move |page| page.earliest_offset < end).flat_map(move |page| {
            let ended = page.ended_from(start);
            ended.iter().take(ended.partition_point(|entry| entry.stable_after < end) + 1)
        })
    }
}

impl From<Vec<Entry>> for AbortedTransactions {
    fn from(entries: Vec<Entry>) -> Self {
        let page = |entries: &[Entry]| {
            let earliest_offset = entries.iter().map(|entry| entry.transaction.first_offset).fold(i64::MAX, i64::min);
            (entries[0].marker_offset, Page { entries: entries.to_vec(), earliest_offset })
        };
        Self { pages: entries.chunks(PAGE_ENTRIES).map(page).collect(), count: entries.len() }
    }
}

impl Serialize for AbortedTransactions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut sequence = serializer.serialize_seq(Some(self.count))?;
        self.entries().try_for_each(|entry| sequence.serialize_element(entry))?;
        sequence.end()
    }
}

impl PartialEq for AbortedTransactions {
    fn eq(&self, other: &Self) -> bool {
        self.entries().eq(other.entries())
    }
}

impl Eq for AbortedTransactions {}

#[cfg(test)]
mod tests {
    use super::*;

    const SHORT_ONES: i64 = 20 * PAGE_ENTRIES as i64;

    /// One that begins at offset 0 and ends after all the others, which take two offsets each.
    fn beside_a_long_one() -> Vec<Entry> {
        let entry = |producer_id, first_offset, marker_offset, stable_after| Entry {
            marker_offset,
            transaction: AbortedTransaction { producer_id, first_offset },
            stable_after,
        };
        let short = (1..=SHORT_ONES).map(|number| entry(1, 2 * number - 1, 2 * number, 0));
        short.chain([entry(0, 0, 2 * SHORT_ONES + 1, 2 * SHORT_ONES + 2)]).collect()
    }

    #[test]
    fn a_read_beside_a_long_transaction_looks_at_few_others() {
        let aborted = AbortedTransactions::from(beside_a_long_one());
        assert_eq!(aborted.overlapping(1..5).len(), 3);
        assert!(aborted.suspects(1..5).count() <= 2 * PAGE_ENTRIES);
    }

    #[test]
    fn pages_change_no_answer() {
        let (mut plain, mut paged) = (beside_a_long_one(), AbortedTransactions::default());
        plain.iter().for_each(|entry| paged.add(*entry));
        let page = 2 * PAGE_ENTRIES as i64;
        for start in [0, 3, page, page + 1, page + 2, page + 3, 7 * page + 5, 2 * SHORT_ONES + 1, 2 * SHORT_ONES + 2] {
            let before = (paged.clone(), paged.count());
            paged.forget_ended_before(start);
            plain.retain(|entry| entry.marker_offset >= start);
            assert_eq!((paged.count(), before.0.entries().count()), (plain.len(), before.1));
            assert!(paged == postcard::from_bytes(&postcard::to_stdvec(&paged).unwrap()).unwrap());
            for from in [0, 1, page - 1, page, page + 1].map(|ahead| start + ahead) {
                let ended = || plain.iter().filter(|entry| entry.marker_offset >= from);
                assert_eq!(paged.first_ended_from(from), ended().next().copied());
                for until in [from + 1, from + page] {
                    let expected = ended().map(|entry| entry.transaction).filter(|it| it.first_offset < until);
                    assert_eq!(paged.overlapping(from..until), Vec::from_iter(expected));
                }
            }
        }
    }
}
