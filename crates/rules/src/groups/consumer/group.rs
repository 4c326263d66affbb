//! The stored state of a consumer group.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use serde::{Deserialize, Serialize};

use crate::groups::Partition;
use crate::groups::roster::{Member, Roster};
use crate::groups::state::Change;

/// The epoch a member sends to join, or to rejoin after giving up everything.
pub const JOIN_EPOCH: i32 = 0;
pub const LEAVE_EPOCH: i32 = -1;
/// The epoch of a static member that has left, and whose partitions wait for its return.
pub const AWAY_EPOCH: i32 = -2;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConsumerGroup {
    /// Rises whenever the target assignment has to be computed again.
    pub epoch: i32,
    /// The group epoch for which the members' targets were computed.
    pub target_epoch: i32,
    pub members: Roster<ConsumerMember>,
    /// Every partition that some member has been given and has not given back.
    pub held: BTreeSet<Partition>,
}

/// Partitions, each with the member epoch at which it was granted (KIP-1251).
pub type Grants = BTreeMap<Partition, i32>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConsumerMember {
    pub profile: Profile,
    pub epoch: i32,
    /// What the member still believes if it missed the reply to its latest step.
    pub previous_epoch: i32,
    pub target: BTreeSet<Partition>,
    pub assigned: Grants,
    /// Asked back, and the member's until it says that it has let go.
    pub revoking: Grants,
}

/// What a member has said about itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile {
    pub instance_id: Option<String>,
    pub rack_id: Option<String>,
    pub client_id: String,
    pub client_host: String,
    pub rebalance_timeout_ms: i32,
    pub topic_names: BTreeSet<String>,
    pub topic_pattern: Option<String>,
    pub assignor: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ConsumerChange {
    /// A new member, or a known one with a new profile.
    Joined {
        member_id: String,
        profile: Profile,
    },
    /// A static member has left for now.
    WentAway {
        member_id: String,
    },
    /// A static member's new incarnation inherits its partitions and its target.
    Replaced {
        old_id: String,
        new_id: String,
    },
    Removed {
        member_id: String,
    },
    EpochRaised {
        epoch: i32,
    },
    Retargeted {
        epoch: i32,
        shifts: Vec<TargetShift>,
    },
    Stepped {
        member_id: String,
        step: Step,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TargetShift {
    pub member_id: String,
    pub gained: Vec<Partition>,
    pub lost: Vec<Partition>,
}

/// One move of a member towards its target. It also frees whatever the member was revoking.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    /// These are asked back, and the member's epoch waits until it has let go.
    Revoke(Vec<Partition>),
    /// `dropped` are outside the target and need no asking: the member says it does not hold them.
    Advance { epoch: i32, granted: Vec<Partition>, dropped: Vec<Partition> },
}

impl From<ConsumerChange> for Change {
    fn from(change: ConsumerChange) -> Self {
        Self::Consumer(change)
    }
}

impl Member for ConsumerMember {
    fn instance_id(&self) -> Option<&str> {
        self.profile.instance_id.as_deref()
    }
}

impl ConsumerMember {
    /// Whether the member has held `partition` without a break since it was at `epoch`.
    pub fn has_held_since(&self, partition: &Partition, epoch: i32) -> bool {
        let granted_at = self.assigned.get(partition).or_else(|| self.revoking.get(partition));
        granted_at.is_some_and(|&granted_at| granted_at <= epoch)
    }

    /// At the target's epoch a member holds nothing outside its target, so counting is enough.
    pub fn has_reached(&self, target_epoch: i32) -> bool {
        self.epoch == target_epoch && self.assigned.len() == self.target.len()
    }

    fn release_revoked(&mut self, held: &mut BTreeSet<Partition>) {
        for partition in mem::take(&mut self.revoking).keys() {
            held.remove(partition);
        }
    }

    fn take_step(&mut self, step: &Step, held: &mut BTreeSet<Partition>) {
        self.release_revoked(held);
        self.previous_epoch = self.epoch;
        match step {
            Step::Revoke(partitions) => {
                self.revoking = partitions.iter().filter_map(|p| self.assigned.remove_entry(p)).collect();
            }
            Step::Advance { epoch, granted, dropped } => {
                self.epoch = *epoch;
                for partition in dropped {
                    self.assigned.remove(partition);
                    held.remove(partition);
                }
                for partition in granted {
                    assert!(held.insert(*partition), "{partition:?} granted twice, at epoch {epoch}");
                    self.assigned.insert(*partition, *epoch);
                }
            }
        }
    }
}

impl ConsumerGroup {
    pub fn starting_after(epoch: i32) -> Self {
        Self { epoch, target_epoch: epoch, ..Self::default() }
    }

    pub fn apply(&mut self, change: &ConsumerChange) {
        match change {
            ConsumerChange::Joined { member_id, profile } => {
                let member = self.members.remove(member_id).unwrap_or_default();
                self.members.insert(member_id, ConsumerMember { profile: profile.clone(), ..member });
            }
            ConsumerChange::WentAway { member_id } => {
                let Some(member) = self.members.get_mut(member_id) else {
                    return;
                };
                member.epoch = AWAY_EPOCH;
                member.release_revoked(&mut self.held);
                // Its successor starts from the joining epoch, and holds these from the start.
                member.assigned.values_mut().for_each(|granted_at| *granted_at = JOIN_EPOCH);
            }
            ConsumerChange::Replaced { old_id, new_id } => {
                let Some(member) = self.members.remove(old_id) else {
                    return;
                };
                let member = ConsumerMember { epoch: JOIN_EPOCH, previous_epoch: JOIN_EPOCH, ..member };
                self.members.insert(new_id, member);
            }
            ConsumerChange::Removed { member_id } => {
                let Some(member) = self.members.remove(member_id) else {
                    return;
                };
                for partition in member.assigned.keys().chain(member.revoking.keys()) {
                    self.held.remove(partition);
                }
            }
            ConsumerChange::EpochRaised { epoch } => self.epoch = *epoch,
            ConsumerChange::Retargeted { epoch, shifts } => {
                (self.epoch, self.target_epoch) = (*epoch, *epoch);
                for shift in shifts {
                    let Some(member) = self.members.get_mut(&shift.member_id) else {
                        continue;
                    };
                    for partition in &shift.lost {
                        member.target.remove(partition);
                    }
                    member.target.extend(&shift.gained);
                }
            }
            ConsumerChange::Stepped { member_id, step } => {
                let Some(member) = self.members.get_mut(member_id) else {
                    return;
                };
                member.take_step(step, &mut self.held);
            }
        }
    }
}
