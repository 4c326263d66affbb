//! `/api/records`: a page of one partition, which says what became of each offset.

mod log;
mod paging;
mod row;
mod shown;

use std::ops::Range;

use admin::{Client, TopicPartition};
use axum::{extract::Query, http::StatusCode, response::Response};
use log::Log;
use memchr::memmem::Finder;
use paging::{Found, Selection};
use row::Row;
use serde::{Deserialize, Serialize};

use super::{problem::Problem, reports::Name, visit::Visit};

const PAGE_ROWS: usize = 25;
/// Of each value on a page.
const BRIEF_BYTES: usize = 1 << 10;
/// Of the value of a record that is asked for alone.
const WHOLE_BYTES: usize = 64 << 10;
const MAX_SOUGHT_BYTES: usize = 1 << 10;

/// The first of `only`, `from`, `time_ms` and `before` counts. Without any, it is the last page.
#[derive(Deserialize)]
pub struct Wanted {
    name: Name,
    partition: i32,
    only: Option<i64>,
    from: Option<i64>,
    time_ms: Option<i64>,
    before: Option<i64>,
    containing: Option<String>,
}

#[derive(Serialize)]
struct Page {
    log: Range<i64>,
    stable_end: i64,
    /// The offsets that were looked at.
    page: Range<i64>,
    rows: Vec<Row>,
}

pub async fn page(visit: Visit, Query(wanted): Query<Wanted>) -> Result<Response, Problem> {
    if wanted.containing.as_ref().is_some_and(|text| text.len() > MAX_SOUGHT_BYTES) {
        let reason = format!("the text to find has more than {MAX_SOUGHT_BYTES} bytes. Give a part of it");
        return Err(Problem(StatusCode::BAD_REQUEST, reason));
    }
    visit.report(move |client, visit| read(client, visit, &wanted)).await
}

fn read(client: &mut Client, visit: &Visit, wanted: &Wanted) -> Result<Page, Problem> {
    let Wanted { name: Name(name), partition, only, containing, .. } = wanted;
    // Also refuses a user who may not read, where there is nothing to fetch.
    let mut duplicates = visit.duplicates(visit.peer.broker.node_id, name)?.latest;
    let leader = client.layout(name)?.partitions.get(*partition as usize).and_then(|placed| placed.leader);
    let mut log = Log::open(client, TopicPartition::new(name, *partition))?;
    let (range, stable_end) = (log.range.clone(), log.stable_end);

    let view = visit.peer.broker.engine.view();
    let settings = view.topic_named(name).map_or(&visit.peer.broker.settings, |topic| &topic.settings);
    let selection = Selection {
        limit: if only.is_some() { 1 } else { PAGE_ROWS },
        max_bytes: if only.is_some() { WHOLE_BYTES } else { BRIEF_BYTES },
        ids: (settings.dedup_window_ms > 0).then_some(&settings.dedup_id),
        containing: containing.as_ref().map(Finder::new),
    };
    let within = |offset: i64| offset.min(range.end).max(range.start);
    let from = match (only.or(wanted.from), wanted.time_ms) {
        (None, Some(time_ms)) => Some(log.offset_at_time(time_ms)?),
        (from, _) => from,
    };
    let Found { offsets, mut rows } = match from {
        Some(from) => selection.starting_at(&mut log, within(from))?,
        None => selection.ending_before(&mut log, within(wanted.before.unwrap_or(i64::MAX)))?,
    };
    paging::settle(log, &mut rows)?;

    if containing.is_none() && (rows.len() as i64) < offsets.end - offsets.start {
        if let Some(leader) = leader.filter(|leader| *leader != visit.peer.broker.node_id) {
            duplicates.extend(visit.duplicates(leader, name).unwrap_or_default().latest);
        }
        let known = duplicates.into_iter().filter(|duplicate| duplicate.partition == *partition);
        row::fill_gaps(&mut rows, offsets.clone(), known.collect(), settings);
    }
    Ok(Page { log: range, stable_end, page: offsets, rows })
}
