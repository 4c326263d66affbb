//! Transactions that have kept readers waiting for long, and who waits.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use wire::observations::{Observations, OpenTransaction};

use super::{Diagnosis, Finding, Kind, clients::name};
use crate::{
    Client, Error, TopicPartition,
    cluster::partitions,
    group::{self, Group},
    offsets, topic,
    txn::{self, Transaction},
    words::{argument, duration, now_ms, some_of},
};

/// How a coordinator lists the offsets in a transaction.
const OFFSETS_TOPIC: &str = "__consumer_offsets";

/// A transaction's open part in one partition.
struct Hold {
    at: TopicPartition,
    from_offset: i64,
    /// Since its producer last wrote there.
    idle_ms: i64,
}

/// By producer id.
type Holds = BTreeMap<i64, Vec<Hold>>;

pub fn examine(
    client: &mut Client,
    nodes: &[&Observations],
    open_for: Duration,
    diagnosis: &mut Diagnosis,
) -> Result<(), Error> {
    let limit_ms = open_for.as_millis().try_into().unwrap_or(i64::MAX);
    let earlier = holds(client, diagnosis)?;
    let listed = txn::list(client, true)?;
    diagnosis.notes.append(listed.notes);
    let mut holds = holds(client, diagnosis)?;
    let observed = nodes.iter().flat_map(|node| &node.open_transactions);
    let observed = BTreeMap::from_iter(observed.map(|seen| (&seen.transactional_id, seen)));
    let mut named = Vec::new();
    for transaction in &listed.transactions {
        let (seen, held) = (observed.get(&transaction.id).copied(), holds.remove(&transaction.producer_id));
        // The coordinator's own clock, where it tells.
        let age_ms = seen.map(|seen| seen.age_ms).or(transaction.open_for_ms).unwrap_or(0);
        if age_ms >= limit_ms {
            named.push((of_known_id(transaction, seen, age_ms), held.unwrap_or_default()));
        }
    }
    for (producer, mut held) in holds {
        // Only what was open both before and after the coordinators were asked can be missing from their lists.
        let before = earlier.get(&producer).into_iter().flatten();
        let before = BTreeSet::from_iter(before.map(|old| (&old.at, old.from_offset)));
        held.retain(|hold| hold.idle_ms >= limit_ms && before.contains(&(&hold.at, hold.from_offset)));
        if let Some(idle_ms) = held.iter().map(|hold| hold.idle_ms).max() {
            named.push((of_unknown_id(producer, idle_ms), held));
        }
    }
    let groups = if named.is_empty() { Ok(Vec::new()) } else { group::all(client, &mut diagnosis.notes) };
    let groups = diagnosis.notes.keep("which groups wait", groups).unwrap_or_default();
    let readers = Readers::among(&groups);
    diagnosis.findings.extend(named.into_iter().map(|(finding, held)| with_victims(finding, &held, &readers)));
    Ok(())
}

fn holds(client: &mut Client, diagnosis: &mut Diagnosis) -> Result<Holds, Error> {
    let led = partitions(client)?
        .into_iter()
        .filter(|placement| placement.leader.is_some() && placement.at.topic != OFFSETS_TOPIC);
    let all_bounds = offsets::bounds(client, &Vec::from_iter(led.map(|placement| placement.at)))?;
    let held =
        all_bounds.into_iter().filter(|(_, bounds)| bounds.as_ref().is_ok_and(|bounds| bounds.stable < bounds.end));
    let mut holds = Holds::new();
    for (at, producers) in topic::producers(client, &Vec::from_iter(held.map(|(at, _)| at)))? {
        for producer in diagnosis.notes.keep("who holds a partition", producers).into_iter().flatten() {
            if let Some(from_offset) = producer.transaction_start_offset {
                let idle_ms = producer.last_timestamp_ms.map_or(0, |time| now_ms() - time);
                holds.entry(producer.producer_id).or_default().push(Hold { at: at.clone(), from_offset, idle_ms });
            }
        }
    }
    Ok(holds)
}

fn of_known_id(transaction: &Transaction, seen: Option<&OpenTransaction>, age_ms: i64) -> Finding {
    let (id, client) = (&transaction.id, seen.and_then(|seen| seen.client.clone()));
    let by = client
        .as_ref()
        .map_or(format!("producer {}", transaction.producer_id), |client| format!("the client {}", name(client)));
    let mut summary = format!("The transaction {id:?} of {by} has been open for {}.", duration(age_ms));
    if transaction.partitions.iter().any(|at| at.topic == OFFSETS_TOPIC) {
        summary += " It holds a group's offsets, so a consumer that is given those partitions cannot start.";
    }
    let cure = if transaction.is_undecided() {
        let left = duration(i64::from(transaction.timeout_ms) - age_ms);
        format!(
            "it times out in {left}. If its producer is dead or stuck, end it now: `semel txn abort {}`",
            argument(id)
        )
    } else {
        format!(
            "it is decided ({}), and ends once all its partitions have leaders. See `semel cluster status`.",
            transaction.state
        )
    };
    Finding {
        transactional_id: Some(id.clone()),
        clients: client.into_iter().collect(),
        age_ms: Some(age_ms),
        ..Finding::new(Kind::OpenTransaction, summary, cure)
    }
}

fn of_unknown_id(producer_id: i64, idle_ms: i64) -> Finding {
    let summary = format!(
        "A transaction of producer {producer_id}, which no coordinator lists, has been open for at least {}.",
        duration(idle_ms)
    );
    let cure = "ask again as a user who may describe every transactional id, with all nodes up. \
                If it is still unlisted it hangs, as can happen in Kafka: see `kafka-transactions.sh abort`.";
    Finding { age_ms: Some(idle_ms), ..Finding::new(Kind::OpenTransaction, summary, cure) }
}

/// The groups of each partition, with their committed offsets.
struct Readers<'a>(BTreeMap<&'a TopicPartition, Vec<(&'a str, Option<i64>)>>);

impl<'a> Readers<'a> {
    fn among(groups: &'a [Group]) -> Self {
        let mut readers = Self(BTreeMap::new());
        for group in groups {
            for position in &group.partitions {
                readers.0.entry(&position.at).or_default().push((group.id.as_str(), position.committed_offset));
            }
        }
        readers
    }

    /// A group that has passed a hold does not read with read_committed.
    fn behind(&self, holds: &[Hold]) -> Vec<String> {
        let mut waiting = BTreeSet::new();
        for hold in holds {
            for &(id, committed) in self.0.get(&hold.at).into_iter().flatten() {
                if committed.is_none_or(|offset| offset <= hold.from_offset) {
                    waiting.insert(id);
                }
            }
        }
        waiting.into_iter().map(String::from).collect()
    }
}

fn with_victims(mut finding: Finding, holds: &[Hold], readers: &Readers) -> Finding {
    finding.groups = readers.behind(holds);
    finding.topics = BTreeSet::from_iter(holds.iter().map(|hold| hold.at.topic.clone())).into_iter().collect();
    if !holds.is_empty() {
        let places = holds.iter().map(|hold| format!("{} at offset {}", hold.at, hold.from_offset));
        finding.summary += &format!(" It stops read_committed consumers of {}.", some_of(places));
    }
    if !finding.groups.is_empty() {
        finding.summary +=
            &format!(" Groups behind it: {}.", some_of(finding.groups.iter().map(|id| format!("{id:?}"))));
    }
    finding
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_waits_unless_it_has_passed_every_hold() {
        let at = [0, 1, 2].map(|partition| TopicPartition::new("t", partition));
        let readers = Readers(BTreeMap::from([
            (&at[0], vec![("twice", Some(5)), ("past", Some(6))]),
            (&at[1], vec![("twice", Some(0)), ("new", None)]),
            (&at[2], vec![("elsewhere", Some(0))]),
        ]));
        let holds = [0, 1].map(|index: usize| Hold { at: at[index].clone(), from_offset: 5, idle_ms: 0 });
        assert_eq!(readers.behind(&holds), ["new", "twice"]);
    }
}
