//! Counts the records that a group has yet to read.
//!
//! A difference of offsets also counts markers, aborted records and gaps, and so never reaches 0 behind a transactional
//! producer. Kafka's protocol has no other measure, so the records are fetched, as far as a budget goes.

use std::{collections::BTreeMap, iter::Sum};

use super::{Lag, Position};
use crate::{
    Client, Error,
    reading::{Isolation, read},
};

pub fn measure(client: &mut Client, positions: &mut [Position], mut budget_bytes: usize) -> Result<(), Error> {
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
    Ok(())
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
