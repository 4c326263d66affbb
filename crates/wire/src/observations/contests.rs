//! Tells producers that fight over a transactional id from one that restarts, or whose transaction times out.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Client, Fenced, Observations, Takeover};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Contest {
    pub transactional_id: String,
    /// How often a producer that was still alive lost the id.
    pub fencings: usize,
    pub clients: BTreeSet<Client>,
    /// Of the latest of them.
    pub age_ms: i64,
}

/// With the time of each, since ages from different nodes do not compare.
#[derive(Default)]
struct Events<'a> {
    takeovers: Vec<(i64, &'a Takeover)>,
    refusals: Vec<(i64, &'a Fenced)>,
}

/// The ids that a producer went on using after it was replaced, or lost more than once while it was connected.
///
/// One takeover from a connected producer that then stays silent is how a rolling restart looks.
pub fn contests<'a>(nodes: impl IntoIterator<Item = &'a Observations>) -> Vec<Contest> {
    let mut by_id = BTreeMap::<&str, Events>::new();
    for Observations { time_ms, fencings, .. } in nodes {
        for fencing in fencings {
            let events = by_id.entry(&fencing.transactional_id).or_default();
            events.takeovers.extend(fencing.takeovers.iter().map(|each| (time_ms - each.age_ms, each)));
            events.refusals.extend(fencing.refusals.iter().map(|each| (time_ms - each.age_ms, each)));
        }
    }
    by_id.into_iter().filter_map(|(id, events)| judge(id, events)).collect()
}

fn judge(id: &str, Events { mut takeovers, mut refusals }: Events) -> Option<Contest> {
    takeovers.sort_by_key(|(time_ms, takeover)| (*time_ms, takeover.producer_id, takeover.producer_epoch));
    let (mut clients, mut ages, mut has_refusal) = (BTreeSet::new(), Vec::new(), false);
    for (taken_ms, takeover) in takeovers {
        let is_its_victim = |(refused_ms, fenced): &mut (i64, &Fenced)| {
            *refused_ms >= taken_ms
                && (fenced.producer_id, fenced.producer_epoch) < (takeover.producer_id, takeover.producer_epoch)
        };
        let victims = Vec::from_iter(refusals.extract_if(.., is_its_victim).map(|(_, fenced)| &fenced.client));
        has_refusal |= !victims.is_empty();
        if takeover.was_connected || !victims.is_empty() {
            clients.extend(victims.into_iter().chain([&takeover.by]).chain(&takeover.from).cloned());
            ages.push(takeover.age_ms);
        }
    }
    let age_ms = ages.iter().copied().min()?;
    (has_refusal || ages.len() > 1).then(|| Contest {
        transactional_id: id.into(),
        fencings: ages.len(),
        clients,
        age_ms,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::observations::Fencing;

    /// Each event has an age and an epoch. The refusals are seen by a node that was asked a second later.
    fn fencings(takeovers: &[(i64, i16, bool)], refusals: &[(i64, i16)]) -> Option<usize> {
        let takeover = |&(age_ms, producer_epoch, was_connected)| Takeover {
            age_ms,
            producer_epoch,
            was_connected,
            ..Default::default()
        };
        let refusal =
            |&(age_ms, producer_epoch)| Fenced { age_ms: age_ms + 1000, producer_epoch, ..Default::default() };
        let node = |time_ms, fencing| Observations { time_ms, fencings: vec![fencing], ..Default::default() };
        let coordinator =
            node(0, Fencing { takeovers: takeovers.iter().map(takeover).collect(), ..Default::default() });
        let leader = node(1000, Fencing { refusals: refusals.iter().map(refusal).collect(), ..Default::default() });
        contests([&coordinator, &leader]).first().map(|contest| contest.fencings)
    }

    #[test]
    fn restarts_and_timeouts_are_no_contest() {
        assert_eq!(fencings(&[(90, 1, false), (50, 2, false), (10, 3, false)], &[]), None);
        assert_eq!(fencings(&[(90, 1, true)], &[]), None);
        assert_eq!(fencings(&[], &[(90, 0)]), None);
        assert_eq!(fencings(&[(50, 2, false)], &[(90, 0)]), None);
        assert_eq!(fencings(&[(90, 1, false)], &[(50, 1)]), None);
    }

    #[test]
    fn a_replaced_producer_that_is_alive_makes_a_contest() {
        assert_eq!(fencings(&[(90, 1, false)], &[(50, 0)]), Some(1));
        assert_eq!(fencings(&[(90, 1, true), (50, 2, true)], &[]), Some(2));
        assert_eq!(fencings(&[(90, 1, false), (50, 2, false), (10, 3, false)], &[(70, 0), (30, 1)]), Some(2));
    }
}
