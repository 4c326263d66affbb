//! A leader's half of consumer lag: how many records lie between an offset and the last stable one.
//!
//! It reads them, within a budget, and remembers how far it got. What it has not read counts by its offsets.

use std::{
    collections::BTreeMap,
    mem,
    time::{Duration, Instant},
};

use node::Survey;
use serde::{Deserialize, Serialize};
use store::GroupId;

use super::counting::count_readable;
use crate::{engine::Engine, observe::census::PARTITIONS_AT_ONCE};

/// For one partition. Nobody needs a larger lag to be exact.
const MAX_COUNTED_RECORDS: u64 = 10_000;
/// For one question.
const BUDGET_BYTES: usize = 8 << 20;
const BUDGET_TIME: Duration = Duration::from_millis(500);
const READ_BYTES: usize = 256 << 10;
/// What a read costs however little it gets.
const LEAST_READ_BYTES: usize = 4 << 10;
const GENERATION: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub group: GroupId,
    pub offset: i64,
}

#[derive(Clone, Copy)]
struct Counted {
    until: i64,
    records: u64,
}

/// The counts from each position. One that nobody has asked about for two generations is forgotten.
#[derive(Default)]
pub struct Backlogs {
    young: BTreeMap<Position, Counted>,
    old: BTreeMap<Position, Counted>,
}

impl Backlogs {
    fn recall(&self, from: Position) -> Counted {
        let known = self.young.get(&from).or_else(|| self.old.get(&from));
        known.copied().unwrap_or(Counted { until: from.offset, records: 0 })
    }

    fn remember(&mut self, from: Position, counted: Counted) {
        if self.young.len() == GENERATION {
            self.old = mem::take(&mut self.young);
        }
        self.young.insert(from, counted);
    }
}

/// None for a partition that this node does not lead.
pub async fn backlogs(engine: &Engine, positions: Vec<Position>) -> Vec<Option<u64>> {
    let (deadline, mut budget_bytes) = (Instant::now() + BUDGET_TIME, BUDGET_BYTES);
    let mut unread = unread_ranges(engine, &positions).await;
    let (mut backlogs, mut known) = (vec![None; positions.len()], engine.observer.backlogs.lock().await);
    // Those that are nearly done first, since it is there that a marker matters.
    unread.sort_by_cached_key(|(_, from, end)| end - known.recall(*from).until);
    for (index, from, end) in unread {
        let mut counted = known.recall(from);
        while counted.until < end
            && counted.records < MAX_COUNTED_RECORDS
            && budget_bytes > 0
            && Instant::now() < deadline
        {
            let read = count_on(engine, from.group, counted, end).await;
            budget_bytes = budget_bytes.saturating_sub(read.map_or(0, |(_, bytes)| bytes).max(LEAST_READ_BYTES));
            let Some((further, _)) = read else { break };
            counted = further;
        }
        if counted.until > from.offset {
            known.remember(from, counted);
        }
        backlogs[index] = Some(counted.records + (end - counted.until).max(0) as u64);
    }
    backlogs
}

/// For each position that is led here: its index, its first offset that is still kept, and the last stable offset.
async fn unread_ranges(engine: &Engine, positions: &[Position]) -> Vec<(usize, Position, i64)> {
    let mut ranges = Vec::with_capacity(positions.len());
    for worker in 0..engine.workers() {
        let numbered = positions.iter().copied().enumerate();
        let owned = Vec::from_iter(numbered.filter(|(_, position)| engine.owner_of(position.group) == worker));
        for chunk in owned.chunks(PARTITIONS_AT_ONCE).map(<[_]>::to_vec) {
            let step = |survey: Survey| {
                Vec::from_iter(chunk.into_iter().filter_map(|(index, Position { group, offset })| {
                    let committed = survey.led_partition(group)?.committed;
                    let offset = offset.max(committed.start_offset());
                    Some((index, Position { group, offset }, committed.last_stable_offset()))
                }))
            };
            ranges.extend(engine.survey(worker, step).await.unwrap_or_default());
        }
    }
    ranges
}

/// One read further, with its size. A read that fails is tried again at the next question.
async fn count_on(engine: &Engine, group: GroupId, counted: Counted, end: i64) -> Option<(Counted, usize)> {
    let plan = move |survey: Survey| {
        let partition = survey.led_partition(group)?;
        Some((partition.log.plan(counted.until, end, READ_BYTES)?, partition.committed.aborted().clone()))
    };
    let (plan, aborted) = engine.survey(engine.owner_of(group), plan).await.ok()??;
    let reader = engine.reader.clone();
    let count = move || {
        let read = reader.read(&plan, READ_BYTES, true).ok().filter(|read| read.end_offset > counted.until)?;
        let records = counted.records + count_readable(&read.batches, counted.until..read.end_offset, &aborted);
        Some((Counted { until: read.end_offset, records }, read.bytes))
    };
    tokio::task::spawn_blocking(count).await.ok()?
}
