//! Keeps a consumer group's target assignment in step with its members and the catalog.

use std::cmp::Reverse;

use super::assignor::{Assignor, Candidate};
use super::group::{ConsumerChange, ConsumerGroup, TargetShift};
use super::subscriptions::Resolved;
use crate::groups::state::next_epoch;
use crate::groups::{GroupCoordinator, TopicLookup};

impl GroupCoordinator {
    pub(super) fn refresh_target(&mut self, group_id: &str, topics: &dyn TopicLookup) {
        let Some(group) = self.state.consumer(group_id) else {
            return;
        };
        let members_changed = group.epoch != group.target_epoch;
        if !members_changed && self.resolvers.get(group_id).is_some_and(|r| r.is_current(topics)) {
            return;
        }
        let resolver = self.resolvers.entry(group_id.to_owned()).or_default();
        let resolved = resolver.resolve(group, topics);
        if !members_changed && resolver.assigned_from.as_ref() == Some(&resolved.subscriptions) {
            return;
        }

        let assignor = elect_assignor(group, &self.settings.consumer_assignors);
        let shifts = shifts(group, assignor, &resolved);
        resolver.assigned_from = Some(resolved.subscriptions);
        // Assignors leave a fitting target alone, so a new leader need not know the old catalog.
        if members_changed || !shifts.is_empty() {
            let epoch = if members_changed { group.epoch } else { next_epoch(group.epoch) };
            self.change(group_id, ConsumerChange::Retargeted { epoch, shifts });
        }
    }

    /// The next heartbeat computes the new target, once for any number of changes.
    pub(super) fn outdate_target(&mut self, group_id: &str) {
        let Some(group) = self.state.consumer(group_id) else {
            return;
        };
        self.change(group_id, ConsumerChange::EpochRaised { epoch: next_epoch(group.epoch) });
    }
}

/// The assignor that most members name. Ties go to the earlier of `enabled`.
pub fn elect_assignor(group: &ConsumerGroup, enabled: &[Assignor]) -> Assignor {
    let votes = |assignor: &Assignor| {
        let members = group.members.values();
        members.filter(|m| m.profile.assignor.as_deref() == Some(assignor.name())).count()
    };
    enabled.iter().copied().min_by_key(|a| Reverse(votes(a))).unwrap_or(Assignor::Uniform)
}

fn shifts(group: &ConsumerGroup, assignor: Assignor, resolved: &Resolved) -> Vec<TargetShift> {
    let members = group.members.iter().zip(&resolved.of_members);
    let candidates = members.map(|((member_id, member), &subscription)| Candidate {
        member_id,
        instance_id: member.profile.instance_id.as_deref(),
        subscription,
        current: &member.target,
    });
    let candidates: Vec<Candidate> = candidates.collect();
    let targets = assignor.assign(&resolved.subscriptions, &candidates);
    let changed = candidates.iter().zip(&targets).filter(|(member, target)| member.current != *target);
    changed
        .map(|(member, target)| TargetShift {
            member_id: member.member_id.to_owned(),
            gained: target.difference(member.current).copied().collect(),
            lost: member.current.difference(target).copied().collect(),
        })
        .collect()
}
