//! The stored state of a classic group.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use wire::ErrorCode;

use crate::groups::roster::{Member, Roster};
use crate::groups::state::{Change, next_epoch};

/// The protocol type whose metadata is a list of subscribed topics.
pub const CONSUMER_PROTOCOL_TYPE: &str = "consumer";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    #[default]
    Empty,
    /// Waiting for every member's JoinGroup.
    Joining,
    /// Waiting for the leader's SyncGroup.
    Syncing,
    Stable,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClassicGroup {
    pub phase: Phase,
    pub generation: i32,
    /// Outlives the members. `None` if the group has never had any.
    pub protocol_type: Option<String>,
    pub protocol: Option<String>,
    pub leader: Option<String>,
    pub members: Roster<ClassicMember>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClassicMember {
    pub profile: Profile,
    pub assignment: Bytes,
}

/// What a member said about itself when it last joined.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile {
    pub instance_id: Option<String>,
    pub client_id: String,
    pub client_host: String,
    pub session_timeout_ms: i32,
    pub rebalance_timeout_ms: i32,
    /// Names with their metadata, the favourite first.
    pub protocols: Vec<(String, Bytes)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ClassicChange {
    /// A new member, or a known one with a new profile.
    Joined {
        member_id: String,
        protocol_type: String,
        profile: Profile,
    },
    /// A static member's new incarnation inherits its assignment and any leadership.
    Replaced {
        old_id: String,
        new_id: String,
    },
    Removed {
        member_id: String,
    },
    RebalanceStarted,
    GenerationStarted {
        generation: i32,
        protocol: String,
        leader: String,
    },
    /// A rebalance ended with nobody left.
    Disbanded {
        generation: i32,
    },
    Assigned(Vec<(String, Bytes)>),
}

impl From<ClassicChange> for Change {
    fn from(change: ClassicChange) -> Self {
        Self::Classic(change)
    }
}

impl Member for ClassicMember {
    fn instance_id(&self) -> Option<&str> {
        self.profile.instance_id.as_deref()
    }
}

impl Profile {
    pub fn metadata_for(&self, protocol: &str) -> Option<&Bytes> {
        self.protocols.iter().find(|(name, _)| name == protocol).map(|(_, metadata)| metadata)
    }

    pub fn protocol_names(&self) -> impl Iterator<Item = &str> {
        self.protocols.iter().map(|(name, _)| name.as_str())
    }
}

impl ClassicGroup {
    pub fn apply(&mut self, change: &ClassicChange) {
        match change {
            ClassicChange::Joined { member_id, protocol_type, profile } => {
                self.protocol_type = Some(protocol_type.clone());
                let assignment = self.members.remove(member_id).map(|old| old.assignment);
                let assignment = assignment.unwrap_or_default();
                self.members.insert(member_id, ClassicMember { profile: profile.clone(), assignment });
            }
            ClassicChange::Replaced { old_id, new_id } => {
                if let Some(member) = self.members.remove(old_id) {
                    self.members.insert(new_id, member);
                }
                if self.is_led_by(old_id) {
                    self.leader = Some(new_id.clone());
                }
            }
            ClassicChange::Removed { member_id } => {
                self.members.remove(member_id);
                self.leader.take_if(|leader| leader == member_id);
            }
            ClassicChange::RebalanceStarted => self.phase = Phase::Joining,
            ClassicChange::GenerationStarted { generation, protocol, leader } => {
                self.phase = Phase::Syncing;
                self.generation = *generation;
                self.protocol = Some(protocol.clone());
                self.leader = Some(leader.clone());
                self.members.values_mut().for_each(|member| member.assignment = Bytes::new());
            }
            ClassicChange::Disbanded { generation } => {
                self.phase = Phase::Empty;
                self.generation = *generation;
                self.protocol = None;
            }
            ClassicChange::Assigned(assignments) => {
                self.phase = Phase::Stable;
                for (member_id, assignment) in assignments {
                    if let Some(member) = self.members.get_mut(member_id) {
                        member.assignment = assignment.clone();
                    }
                }
            }
        }
    }

    pub fn next_generation(&self) -> i32 {
        next_epoch(self.generation)
    }

    pub fn is_led_by(&self, member_id: &str) -> bool {
        self.leader.as_deref() == Some(member_id)
    }

    pub fn holds_consumers(&self) -> bool {
        self.protocol_type.as_deref() == Some(CONSUMER_PROTOCOL_TYPE)
    }

    /// Finds a request's sender, provided that it is in the current generation.
    pub fn current_member(
        &self,
        member_id: &str,
        instance_id: Option<&str>,
        generation: i32,
    ) -> Result<&ClassicMember, ErrorCode> {
        let member = self.members.identify(member_id, instance_id)?;
        if generation == self.generation { Ok(member) } else { Err(ErrorCode::ILLEGAL_GENERATION) }
    }

    /// A rebalance waits as long as its most patient member asks.
    pub fn rebalance_timeout_ms(&self) -> i32 {
        self.members.values().map(|m| m.profile.rebalance_timeout_ms).max().unwrap_or(0)
    }

    pub fn all_support(&self, protocol: &str) -> bool {
        self.members.values().all(|member| member.profile.metadata_for(protocol).is_some())
    }

    /// Each member votes for its favourite among the protocols that all support. Joins that would
    /// leave no such protocol are refused, so this is `None` only without members.
    pub fn elect_protocol(&self) -> Option<&str> {
        let first = &self.members.values().next()?.profile;
        let common = first.protocol_names().filter(|name| self.all_support(name));
        let mut votes: BTreeMap<&str, usize> = common.map(|name| (name, 0)).collect();
        for member in self.members.values() {
            if let Some(name) = member.profile.protocol_names().find(|n| votes.contains_key(n)) {
                *votes.entry(name).or_default() += 1;
            }
        }
        votes.into_iter().max_by_key(|(_, count)| *count).map(|(name, _)| name)
    }

    /// The member's metadata for the protocol in use.
    pub fn metadata_of(&self, member: &ClassicMember) -> Bytes {
        let protocol = self.protocol.as_deref();
        protocol.and_then(|name| member.profile.metadata_for(name)).cloned().unwrap_or_default()
    }
}
