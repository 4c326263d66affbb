//! Counts the records that a group has yet to read.
//!
//! A difference of offsets also counts markers, aborted records and gaps, and so never reaches 0 behind a transactional
//! producer. Kafka's protocol has no other measure, so the records are fetched, as far as a budget goes.

use std::{collections::BTreeMap, iter::Sum};

use super::{Group, Lag, Position};
use crate::{
    Client, Error,
    reading::{Isolation, read},
};

/// How much is fetched, over all the groups of a report.
const BUDGET_BYTES: usize = 8 << 20;
const LEAST_SHARE_BYTES: usize = 64 << 10;

/// The groups' positions have their partitions' bounds.
pub fn measure(client: &mut Client, groups: &mut [Group]) -> Result<(), Error> {
    share_budget(groups, |positions, budget_bytes| count(client, positions, budget_bytes))
}

/// Those that are nearly done go first, since it is there that a marker matters.
fn share_budget(
    groups: &mut [Group],
    mut count: impl FnMut(&mut [Position], usize) -> Result<usize, Error>,
) -> Result<(), Error> {
    let (share_bytes, mut left_bytes) = ((BUDGET_BYTES / groups.len().max(1)).max(LEAST_SHARE_BYTES), BUDGET_BYTES);
    let mut in_turn = Vec::from_iter(groups.iter_mut());
    in_turn.sort_by_cached_key(|group| offsets_behind(group));
    for group in in_turn {
        let given_bytes = share_bytes.min(left_bytes);
        left_bytes -= given_bytes - count(&mut group.partitions, given_bytes)?;
        group.lag = group.partitions.iter().map(|position| position.lag).sum();
    }
    Ok(())
}

fn offsets_behind(group: &Group) -> i64 {
    let behind = |of: &Position| Some(of.stable_offset?.saturating_sub(of.committed_offset?).max(0));
    group.partitions.iter().filter_map(behind).fold(0, i64::saturating_add)
}

/// Returns what is left of the budget.
fn count(client: &mut Client, positions: &mut [Position], mut budget_bytes: usize) -> Result<usize, Error> {
    let mut uncounted = BTreeMap::new();
    for Position { at, committed_offset, start_offset, stable_offset, end_offset, lag, .. } in positions {
        if let (Some(committed), Some(start), Some(stable), Some(end)) =
            (*committed_offset, *start_offset, *stable_offset, *end_offset)
        {
            let from = committed.max(start).min(end);
            let held = end - stable.max(from).min(end);
            *lag = Lag { records: Some(end - from), is_estimate: from < end, held };
            if from < stable {
                uncounted.insert(at.clone(), (from..stable, lag));
            }
        }
    }
    while !uncounted.is_empty() && budget_bytes > 0 {
        let from = uncounted.iter().map(|(at, (range, _))| (at.clone(), range.start)).collect();
        let mut has_advanced = false;
        for (at, page) in read(client, &from, Isolation::Committed, budget_bytes)? {
            // A user who may not read the topic is left with the estimate.
            let (Some((mut range, lag)), Ok(page)) = (uncounted.remove(&at), page) else { continue };
            budget_bytes = budget_bytes.saturating_sub(page.bytes);
            let reached = page.next.unwrap_or(range.start).clamp(range.start, range.end);
            lag.records = lag.records.map(|records| records - (reached - range.start) + page.count(&range));
            has_advanced |= reached > range.start;
            range.start = reached;
            lag.is_estimate = !range.is_empty() || lag.held > 0;
            if !range.is_empty() {
                uncounted.insert(at, (range, lag));
            }
        }
        if !has_advanced {
            break;
        }
    }
    Ok(budget_bytes)
}

impl Sum for Lag {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            records: sum.records.into_iter().chain(part.records).reduce(i64::saturating_add),
            is_estimate: sum.is_estimate || part.is_estimate,
            held: sum.held.saturating_add(part.held),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::TopicPartition;

    fn group_behind_by(offsets: i64) -> Group {
        let position = Position {
            at: TopicPartition::new("t", 0),
            committed_offset: Some(0),
            start_offset: Some(0),
            stable_offset: Some(offsets),
            end_offset: Some(offsets),
            lag: Lag::default(),
            client_id: None,
        };
        Group { partitions: vec![position], ..Group::default() }
    }

    #[test]
    fn many_groups_keep_to_one_budget_and_the_nearest_come_first() {
        let mut groups = Vec::from_iter((1..=10_000).rev().map(group_behind_by));
        let mut given = Vec::new();
        let spend_all = |positions: &mut [Position], bytes: usize| {
            given.push((positions[0].stable_offset, bytes));
            Ok(0)
        };
        share_budget(&mut groups, spend_all).unwrap();
        assert_eq!((given[0], given[9_999]), ((Some(1), LEAST_SHARE_BYTES), (Some(10_000), 0)));
        assert_eq!(given.iter().map(|(_, bytes)| bytes).sum::<usize>(), BUDGET_BYTES);
    }
}
