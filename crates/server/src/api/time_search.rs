//! Finds records by their time, one segment after another.

use std::ops::ControlFlow;

use rules::Refusal;
use store::{GroupId, ReadFailure, ReadPlan, Reader};
use wire::batch;

use super::partitions::{off_thread, outcome, report_failure};
use crate::engine::Engine;

#[derive(Debug, Clone, Copy)]
pub struct Located {
    pub offset: i64,
    pub timestamp: i64,
    pub leader_epoch: i32,
}

pub async fn first_at_or_after(engine: &Engine, group: GroupId, timestamp: i64) -> Result<Option<Located>, Refusal> {
    search(engine, group, 0, timestamp).await
}

/// The first of the records with the greatest time.
pub async fn with_max_timestamp(engine: &Engine, group: GroupId) -> Result<Option<Located>, Refusal> {
    let maxima = engine.inspect(group, |partition| {
        let max_from =
            |first| partition.log.segments().skip(first).map(|segment| segment.max_timestamp).fold(0, i64::max);
        Ok((max_from(0), max_from(1)))
    });
    let (of_all, after_first_segment) = outcome(Ok(maxima)).await?;
    if let Some(found) = search(engine, group, 0, of_all).await? {
        return Ok(Some(found));
    }
    // That record was deleted from the first segment, so close in on the greatest time that is left.
    let (mut best, mut low, mut high) = (None, after_first_segment, of_all - 1);
    while low <= high {
        let middle = low.midpoint(high);
        match search(engine, group, best.map_or(0, |best: Located| best.offset), middle).await? {
            Some(found) => (best, low) = (Some(found), found.timestamp.saturating_add(1)),
            None => high = middle - 1,
        }
    }
    Ok(best)
}

async fn search(engine: &Engine, group: GroupId, mut from: i64, timestamp: i64) -> Result<Option<Located>, Refusal> {
    loop {
        let next = engine.inspect(group, move |partition| {
            let from = from.max(partition.committed.start_offset());
            let mut candidates = partition
                .log
                .segments()
                .filter(|segment| segment.end_offset > from && segment.max_timestamp >= timestamp);
            Ok(candidates.find_map(|segment| {
                let offsets = from.max(segment.base_offset)..segment.end_offset;
                Some((partition.log.plan(offsets.start, offsets.end, usize::MAX)?, offsets))
            }))
        });
        let Some((plan, offsets)) = outcome(Ok(next)).await? else { return Ok(None) };
        let reader = engine.reader.clone();
        match off_thread(move || scan(&reader, &plan, offsets.start, timestamp)).await {
            Ok(None) => from = offsets.end,
            Ok(found) => return Ok(found),
            Err(failure) => report_failure(engine, group, failure).await?,
        }
    }
}

fn scan(reader: &Reader, plan: &ReadPlan, from: i64, timestamp: i64) -> Result<Option<Located>, ReadFailure> {
    let mut found = None;
    reader.scan(plan, timestamp, |header, bytes| {
        let visited = batch::for_each_record(bytes, |record| {
            if record.offset < from || record.timestamp < timestamp {
                return ControlFlow::Continue(());
            }
            found =
                Some(Located { offset: record.offset, timestamp: record.timestamp, leader_epoch: header.leader_epoch });
            ControlFlow::Break(())
        });
        visited.expect("a stored batch was validated, and matches its checksum");
        if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    Ok(found)
}
