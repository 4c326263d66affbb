//! A glance at a worker's groups, for people to look at.
//!
//! Never waits and never wakes a group, so what a deposed leader shows may be stale.

use std::collections::BTreeMap;

use rules::{partition::Partition, shard::Shard};
use store::{GroupId, Log};

use crate::{group::Group, host::Host};

/// The worker serves nobody meanwhile, so look at a few hundred groups at a time.
pub struct Survey<'a>(pub(crate) &'a BTreeMap<GroupId, Group>);

pub struct SurveyedPartition<'a> {
    pub committed: &'a Partition,
    pub log: &'a Log,
    pub is_led_here: bool,
    /// Only its leader knows.
    pub is_under_replicated: bool,
}

impl<'a> Survey<'a> {
    pub fn partitions_from(&self, first: GroupId) -> impl Iterator<Item = (GroupId, SurveyedPartition<'a>)> {
        self.0.range(first..).filter_map(|(id, group)| Some((*id, partition(group)?)))
    }

    pub fn led_partition(&self, id: GroupId) -> Option<SurveyedPartition<'a>> {
        partition(self.0.get(&id)?).filter(|partition| partition.is_led_here)
    }

    pub fn led_shard(&self, id: GroupId) -> Option<&'a Shard> {
        match &self.0.get(&id).filter(|group| group.is_serving())?.host {
            Host::Shard(host) => Some(host.committed()),
            _ => None,
        }
    }
}

fn partition(group: &Group) -> Option<SurveyedPartition<'_>> {
    let (host, is_led_here) = (group.host.partition()?, group.is_serving());
    let is_under_replicated = is_led_here && group.replica.in_sync.len() < group.replica.seat.voters.len();
    Some(SurveyedPartition { committed: host.committed(), log: &host.log, is_led_here, is_under_replicated })
}
