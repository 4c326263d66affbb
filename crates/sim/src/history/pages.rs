//! Checks what a fetch returned, reading it as a consumer would.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::{ControlFlow, Range},
};

use bytes::Bytes;
use node::Isolation;
use rules::{groups::Partition, partition::AbortedTransaction};
use wire::batch::{BatchHeader, for_each_record};

use super::{History, Occupant, Policy, SentBatch, TransactionId};
use crate::{
    invariant::{Checked, require, violation},
    scenario::CLOCK_SKEW_MS,
};

/// One partition's answer to a fetch.
pub struct Page {
    pub isolation: Isolation,
    pub leader_epoch: i32,
    pub start_offset: i64,
    pub high_watermark: i64,
    pub last_stable_offset: i64,
    pub offsets: Range<i64>,
    pub batches: Vec<Bytes>,
    pub aborted: Vec<AbortedTransaction>,
}

/// What clients have been told of a log. No later request may be told less.
#[derive(Debug, Clone, Copy, Default)]
pub struct Extent {
    pub start: i64,
    pub end: i64,
    pub is_deleted: bool,
}

/// What a consumer makes of a page.
#[derive(Default)]
pub struct Consumed {
    /// The offsets of the records that its application gets.
    pub delivered: Vec<i64>,
    pub has_skipped_aborted: bool,
    pub has_met_gap: bool,
}

impl History {
    pub fn extent(&self, partition: Partition) -> Extent {
        Extent { is_deleted: self.topics[&partition.topic].is_deleted, ..self.logs[&partition].extent }
    }

    pub fn start_seen(&mut self, partition: Partition, start: i64, now_ms: i64) -> Checked {
        let deletable_below = self.logs[&partition].deletable_below;
        if start > deletable_below {
            // A batch of duplicates leaves no record, and so no time that would keep its segment.
            let has_records =
                |batch: &SentBatch| (0..batch.records.len()).any(|at| !self.may_be_duplicate(batch, at, true));
            let newest = self
                .placed_batches(partition)
                .rfind(|(offset, id)| (deletable_below..start).contains(offset) && has_records(&self.batches[*id]));
            let age_ms = newest.map_or(i64::MAX, |(_, id)| now_ms + CLOCK_SKEW_MS - self.batches[id].timestamp);
            let has_expired = matches!(self.topics[&partition.topic].policy, Policy::Expire { retention_ms } if age_ms > retention_ms);
            require!(NothingLost, has_expired, "{partition:?} starts at {start}, for no reason");
        }
        let extent = &mut self.logs.get_mut(&partition).expect("it was just read").extent;
        extent.start = extent.start.max(start);
        Ok(())
    }

    /// `before` is the log's extent when the fetch was sent.
    pub fn page_read(&mut self, partition: Partition, before: Extent, page: &Page, now_ms: i64) -> Checked<Consumed> {
        let Page { start_offset: start, high_watermark: end, .. } = *page;
        require!(NoStaleAnswer, end >= before.end, "{partition:?} ends at {end}, after {before:?}");
        require!(DeletedStaysDeleted, start >= before.start && !before.is_deleted, "{partition:?} is back at {start}");
        self.start_seen(partition, start, now_ms)?;
        let reads_committed = page.isolation == Isolation::ReadCommitted;
        let readable_end = if reads_committed { page.last_stable_offset } else { end };
        let Range { start: mut next, end: page_end } = page.offsets;
        require!(NoAbortedRead, page_end <= readable_end.max(next), "{partition:?} was read past {readable_end}");
        require!(NothingLost, next < page_end || next >= readable_end, "{partition:?} has nothing at {next}");

        let has_gaps = self.deduplicates || self.topics[&partition.topic].policy == Policy::Compact;
        let mut consumed = Consumed::default();
        let mut upcoming_aborts = page.aborted.clone();
        let mut aborting = BTreeSet::new();
        let mut unended = BTreeMap::<i64, Vec<TransactionId>>::new();
        for batch in &page.batches {
            let (header, occupant, offsets) = self.decode(partition, batch)?;
            consumed.has_met_gap |= header.base_offset > next || (offsets.len() as i32) <= header.last_offset_delta;
            require!(NothingLost, has_gaps || !consumed.has_met_gap, "{partition:?} skips records after {next}");
            next = header.end_offset();
            let begun = upcoming_aborts.extract_if(.., |aborted| aborted.first_offset < next);
            aborting.extend(begun.map(|aborted| aborted.producer_id));
            match occupant {
                // It stands where compaction has removed a segment's last batch, or for a batch of duplicates.
                Occupant::Marker { producer_id: -1, .. } if has_gaps => {}
                Occupant::Marker { producer_id, commit } => {
                    self.place(partition, header.base_offset, next, occupant)?;
                    if !commit {
                        aborting.remove(&producer_id);
                    }
                    for id in unended.remove(&producer_id).unwrap_or_default() {
                        self.transactions.conclude(id, commit, "its marker")?;
                    }
                }
                Occupant::Batch(id) => {
                    self.batch_seen(id, header.base_offset)?;
                    offsets
                        .iter()
                        .for_each(|offset| self.record_seen(id, (offset - header.base_offset) as usize, now_ms));
                    let transaction = self.batches[id].transaction;
                    unended.entry(header.producer_id).or_default().extend(transaction);
                    let is_skipped = reads_committed && transaction.is_some() && aborting.contains(&header.producer_id);
                    if let Some(id) = transaction.filter(|_| reads_committed) {
                        self.transactions.conclude(id, !is_skipped, "a reader")?;
                    }
                    if is_skipped { consumed.has_skipped_aborted = true } else { consumed.delivered.extend(offsets) }
                }
            }
        }
        Ok(consumed)
    }

    /// Also returns the offsets of the batch's records.
    fn decode(&self, partition: Partition, batch: &[u8]) -> Checked<(BatchHeader, Occupant, Vec<i64>)> {
        let unreadable = |error| violation!(RecordsUnchanged, "{partition:?} gave a bad batch: {error}");
        let header = BatchHeader::parse(batch).map_err(unreadable)?;
        let mut occupant = Err(violation!(RecordsUnchanged, "{partition:?} gave an empty batch"));
        let mut offsets = Vec::new();
        for_each_record(batch, |record| {
            offsets.push(record.offset);
            occupant = if header.is_control() {
                Ok(Occupant::Marker { producer_id: header.producer_id, commit: record.key == Some(&[0, 0, 0, 1]) })
            } else {
                self.recognize(partition, &header, &record).map(Occupant::Batch)
            };
            if occupant.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })
        .map_err(unreadable)?;
        Ok((header, occupant?, offsets))
    }
}
