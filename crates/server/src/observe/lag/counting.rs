//! Counts records as a read_committed client sifts them.

use std::{
    collections::BTreeSet,
    ops::{ControlFlow, Range},
};

use bytes::Bytes;
use rules::partition::AbortedTransactions;
use wire::batch::{self, BatchHeader};

/// `batches` are all that reach into `offsets`.
pub fn count_readable(batches: &[Bytes], offsets: Range<i64>, aborted: &AbortedTransactions) -> u64 {
    let mut ahead = aborted.overlapping(offsets.clone());
    ahead.sort_by_key(|transaction| -transaction.first_offset);
    let (mut aborting, mut records) = (BTreeSet::new(), 0);
    for (header, batch) in batches.iter().filter_map(|batch| Some((BatchHeader::parse(batch).ok()?, batch))) {
        while let Some(begun) = ahead.pop_if(|transaction| transaction.first_offset < header.end_offset()) {
            aborting.insert(begun.producer_id);
        }
        if header.is_control() {
            aborting.remove(&header.producer_id);
        } else if !(header.is_transactional() && aborting.contains(&header.producer_id)) {
            records += records_from(offsets.start, &header, batch);
        }
    }
    records
}

fn records_from(offset: i64, header: &BatchHeader, batch: &[u8]) -> u64 {
    if offset <= header.base_offset {
        return header.record_count as u64;
    }
    if header.record_count > header.last_offset_delta {
        return (header.end_offset() - offset) as u64;
    }
    // Only the records tell where the gaps are.
    let mut records = 0;
    let visited = batch::for_each_record(batch, |record| {
        records += u64::from(record.offset >= offset);
        ControlFlow::Continue(())
    });
    visited.map_or(header.record_count as u64, |_| records)
}
