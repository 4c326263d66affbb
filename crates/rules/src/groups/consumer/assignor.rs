//! The ways to share partitions among a consumer group's members.

use std::collections::{BTreeMap, BTreeSet};

use uuid::Uuid;

use super::uniform;
use crate::groups::Partition;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assignor {
    /// Evens out the members' totals, moving as few partitions as it can.
    Uniform,
    /// Cuts each topic into consecutive runs, so that topics of one size line up for joins.
    Range,
}

/// Topic ids, with their numbers of partitions.
pub type Subscription = BTreeMap<Uuid, i32>;

/// A member, as an assignor sees it.
pub struct Candidate<'a> {
    pub member_id: &'a str,
    pub instance_id: Option<&'a str>,
    /// A place in the list of subscriptions.
    pub subscription: usize,
    /// Its previous target. No two members' overlap.
    pub current: &'a BTreeSet<Partition>,
}

impl Assignor {
    pub fn name(self) -> &'static str {
        match self {
            Self::Uniform => "uniform",
            Self::Range => "range",
        }
    }

    /// Reads an entry of `group.consumer.assignors`: a short name, or that of Kafka's class.
    pub fn from_setting(entry: &str) -> Option<Self> {
        match entry.trim_start_matches("org.apache.kafka.coordinator.group.assignor.") {
            "uniform" | "UniformAssignor" => Some(Self::Uniform),
            "range" | "RangeAssignor" => Some(Self::Range),
            _ => None,
        }
    }

    /// Gives each subscribed partition to one of its subscribers, and returns the members' shares
    /// in their order. Given its own result as the current one, it changes nothing.
    pub fn assign(self, subscriptions: &[Subscription], members: &[Candidate]) -> Vec<BTreeSet<Partition>> {
        match self {
            Self::Uniform => uniform::assign(subscriptions, members),
            Self::Range => assign_ranges(subscriptions, members),
        }
    }
}

fn assign_ranges(subscriptions: &[Subscription], members: &[Candidate]) -> Vec<BTreeSet<Partition>> {
    // Static members line up by instance id, so that a restart leaves each with the same run.
    let mut line: Vec<(usize, &Candidate)> = members.iter().enumerate().collect();
    line.sort_by_key(|(_, m)| (m.instance_id.is_none(), m.instance_id, m.member_id));

    let mut subscribers: BTreeMap<(Uuid, i32), Vec<usize>> = BTreeMap::new();
    for (place, member) in line {
        for (&topic, &partitions) in &subscriptions[member.subscription] {
            let takers = subscribers.entry((topic, partitions)).or_default();
            if takers.len() < partitions as usize {
                takers.push(place);
            }
        }
    }

    let mut shares = vec![BTreeSet::new(); members.len()];
    for ((topic, partitions), takers) in subscribers {
        let mut rest = (0..partitions).map(|index| Partition { topic, index });
        for (served, &place) in takers.iter().enumerate() {
            let run = rest.len().div_ceil(takers.len() - served);
            shares[place].extend(rest.by_ref().take(run));
        }
    }
    shares
}
