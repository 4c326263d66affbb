//! Moves one member towards its target, so that no partition ever has two owners.
//!
//! A member first gives back what it is losing, and only then reaches the target's epoch. It is
//! granted a partition only once the previous holder has let go or been removed.

use std::collections::BTreeSet;

use super::group::{ConsumerGroup, ConsumerMember, Step};
use crate::groups::Partition;

/// `owned` is what the member says it holds. `None` means "as before", which confirms nothing.
pub fn next_step(group: &ConsumerGroup, member: &ConsumerMember, owned: Option<&BTreeSet<Partition>>) -> Option<Step> {
    let may_own = |partition: &Partition| owned.is_none_or(|owned| owned.contains(partition));
    if member.has_reached(group.target_epoch) || member.revoking.keys().any(may_own) {
        return None;
    }

    let losing = member.assigned.keys().filter(|partition| !member.target.contains(partition));
    let losing: Vec<Partition> = losing.copied().collect();
    if losing.iter().any(may_own) {
        return Some(Step::Revoke(losing));
    }

    // What this member has just let go is free too, should the target have swung back.
    let is_free = |p: &&Partition| !group.held.contains(p) || member.revoking.contains_key(p);
    let granted: Vec<Partition> = member.target.iter().filter(is_free).copied().collect();
    let is_progress = member.epoch != group.target_epoch || !granted.is_empty();
    is_progress.then_some(Step::Advance { epoch: group.target_epoch, granted, dropped: losing })
}
