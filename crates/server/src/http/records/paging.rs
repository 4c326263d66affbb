//! Finds the rows before or after an offset.

use std::{
    collections::VecDeque,
    ops::{ControlFlow, Range},
};

use memchr::memmem::Finder;
use rules::dedup::IdSource;
use wire::batch::{Record, for_each_record};

use super::{
    log::{Log, decision},
    row::{Fate, Row},
};
use crate::http::problem::Problem;

/// Going back, each stretch of offsets is this much longer than the last, so that sparse rows take few reads.
const WIDENING: i64 = 4;

pub struct Selection<'a> {
    pub limit: usize,
    /// Of each value.
    pub max_bytes: usize,
    pub ids: Option<&'a IdSource>,
    /// Only records that have this in their key, their value or a header.
    pub containing: Option<Finder<'a>>,
}

/// Every row that was selected among `offsets`, in their order.
pub struct Found {
    pub offsets: Range<i64>,
    pub rows: Vec<Row>,
}

impl Selection<'_> {
    pub fn starting_at(&self, log: &mut Log, start: i64) -> Result<Found, Problem> {
        let mut rows = Vec::new();
        let reached = self.visit(log, start..log.range.end, |row| {
            rows.push(row);
            if rows.len() < self.limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        let end = rows.last().filter(|_| rows.len() == self.limit).map_or(reached, |last| last.offset + 1);
        Ok(Found { offsets: start..end, rows })
    }

    pub fn ending_before(&self, log: &mut Log, end: i64) -> Result<Found, Problem> {
        let (mut found, mut span) = (Found { offsets: end..end, rows: Vec::new() }, self.limit as i64);
        while found.rows.len() < self.limit && found.offsets.start > log.range.start {
            let stretch = found.offsets.start.saturating_sub(span).max(log.range.start)..found.offsets.start;
            let (wanted, mut last) = (self.limit - found.rows.len(), VecDeque::new());
            let reached = self.visit(log, stretch.clone(), |row| {
                last.push_back(row);
                last.drain(..last.len().saturating_sub(wanted));
                ControlFlow::Continue(())
            })?;
            if reached < stretch.end {
                // The budget is spent. A part of a stretch does not join what was found, so it counts only alone.
                let part = Found { offsets: stretch.start..reached, rows: last.into() };
                return Ok(if found.offsets.is_empty() { part } else { found });
            }
            found.offsets.start = last.front().filter(|_| last.len() == wanted).map_or(stretch.start, |row| row.offset);
            found.rows.splice(..0, last);
            span = span.saturating_mul(WIDENING);
        }
        Ok(found)
    }

    fn visit(
        &self,
        log: &mut Log,
        offsets: Range<i64>,
        mut take: impl FnMut(Row) -> ControlFlow<()>,
    ) -> Result<i64, Problem> {
        log.scan(offsets.clone(), |header, batch, fate| {
            let mut flow = ControlFlow::Continue(());
            if header.is_control() {
                let decided = decision(header, batch)?.filter(|_| self.containing.is_none());
                return Ok(decided.map_or(flow, |fate| take(Row::marker(header, fate))));
            }
            for_each_record(batch, |record| {
                if offsets.contains(&record.offset) && self.matches(&record) {
                    flow = take(Row::record(header, &record, fate, self.ids, self.max_bytes));
                }
                flow
            })?;
            Ok(flow)
        })
    }

    fn matches(&self, record: &Record) -> bool {
        let Some(finder) = &self.containing else { return true };
        let headers = record.headers.clone().flat_map(|(key, value)| [Some(key), value]);
        [record.key, record.value].into_iter().chain(headers).flatten().any(|bytes| finder.find(bytes).is_some())
    }
}

/// No Fetch tells what became of transactions behind an open one. Each is open too, or has a marker further on.
pub fn settle(mut log: Log, rows: &mut [Row]) -> Result<(), Problem> {
    if rows.iter_mut().all(|row| row.undecided().is_none()) {
        return Ok(());
    }
    let open = log.open_transactions()?;
    let mut ended = Vec::new();
    for row in rows {
        let offset = row.offset;
        match row.undecided() {
            Some((id, fate)) if open.get(&id).is_some_and(|start| *start <= offset) => *fate = Fate::Open,
            Some((id, fate)) => ended.push((offset, id, fate)),
            None => {}
        }
    }
    let Some(&(first, ..)) = ended.first() else { return Ok(()) };
    let mut log = log.reopen()?;
    log.scan(first..log.range.end, |header, batch, _| {
        if let Some(decided) = decision(header, batch)? {
            let is_its =
                |(offset, id, _): &mut (i64, i64, _)| *id == header.producer_id && *offset < header.base_offset;
            ended.extract_if(.., is_its).for_each(|(.., fate)| *fate = decided);
        }
        Ok(if ended.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    Ok(())
}
