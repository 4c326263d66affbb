//! Every reason to refuse a ConsumerGroupHeartbeat, found before anything is changed.

use std::collections::BTreeSet;

use wire::ErrorCode;
use wire::messages::consumer_group_heartbeat::ConsumerGroupHeartbeatRequest as Request;

use super::group::{AWAY_EPOCH, ConsumerGroup, ConsumerMember, JOIN_EPOCH, LEAVE_EPOCH};
use super::pattern::TopicPattern;
use crate::groups::state::Membership;
use crate::groups::{GroupCoordinator, Partition};

/// KIP-1082.
const FIRST_VERSION_TO_BRING_ITS_ID: i16 = 1;

pub struct Refusal {
    pub code: ErrorCode,
    pub message: String,
}

pub enum Sender {
    /// Joining, or rejoining after having been fenced.
    Joiner,
    /// A new incarnation of the static member with this id.
    Successor(String),
    Member,
    Leaver,
}

fn refuse<T>(code: ErrorCode, message: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal { code, message: message.into() })
}

impl GroupCoordinator {
    pub(super) fn screen_heartbeat(
        &self,
        version: i16,
        request: &Request,
        owned: Option<&BTreeSet<Partition>>,
    ) -> Result<Sender, Refusal> {
        if let Some(flaw) = flaw_in(version, request) {
            return refuse(ErrorCode::INVALID_REQUEST, flaw);
        }
        self.check_assignor(request)?;

        let absent = ConsumerGroup::default();
        let is_joining = request.member_epoch == JOIN_EPOCH;
        let group = match self.state.get(&request.group_id).map(|group| &group.membership) {
            Some(Membership::Consumer(group)) => group,
            Some(classic) if !classic.is_empty() => {
                let message = "The group has members of the classic protocol. Stop them all first.";
                return refuse(ErrorCode::GROUP_ID_NOT_FOUND, message);
            }
            _ if is_joining => &absent,
            _ => {
                return refuse(ErrorCode::GROUP_ID_NOT_FOUND, "No consumer group has this id.");
            }
        };
        let sender =
            if is_joining { self.screen_joiner(group, request)? } else { screen_member(group, request, owned)? };

        let stored = group.members.get(&request.member_id).map(|m| &m.profile.topic_pattern);
        if let Some(pattern) = &request.subscribed_topic_regex
            && !matches!(sender, Sender::Leaver)
            && stored != Some(&request.subscribed_topic_regex)
            && let Err(message) = TopicPattern::compile(pattern)
        {
            return refuse(ErrorCode::INVALID_REGULAR_EXPRESSION, message);
        }
        Ok(sender)
    }

    fn check_assignor(&self, request: &Request) -> Result<(), Refusal> {
        let Some(wanted) = &request.server_assignor else {
            return Ok(());
        };
        let enabled: Vec<_> = self.settings.consumer_assignors.iter().map(|a| a.name()).collect();
        if enabled.contains(&wanted.as_str()) {
            return Ok(());
        }
        let message = format!("Set group.remote.assignor to one of: {}.", enabled.join(", "));
        refuse(ErrorCode::UNSUPPORTED_ASSIGNOR, message)
    }

    fn screen_joiner(&self, group: &ConsumerGroup, request: &Request) -> Result<Sender, Refusal> {
        let is_away = |id| group.members.get(id).is_some_and(|member| member.epoch == AWAY_EPOCH);
        let known = group.members.get(&request.member_id);
        let holder = request.instance_id.as_deref().and_then(|id| group.members.holder_of(id));
        if known.is_some_and(|member| member.profile.instance_id != request.instance_id) {
            return refuse(ErrorCode::INVALID_REQUEST, "A member cannot change its instance id.");
        }
        let limit = self.settings.consumer_max_size;
        match holder {
            Some(holder) if is_away(holder) => Ok(Sender::Successor(holder.to_owned())),
            Some(holder) if holder != request.member_id => refuse(
                ErrorCode::UNRELEASED_INSTANCE_ID,
                "Another member holds this instance id. It must leave or time out first.",
            ),
            _ if known.is_none() && group.members.len() >= limit => refuse(
                ErrorCode::GROUP_MAX_SIZE_REACHED,
                format!("The group is full: group.consumer.max.size is {limit}."),
            ),
            _ => Ok(Sender::Joiner),
        }
    }
}

fn screen_member(
    group: &ConsumerGroup,
    request: &Request,
    owned: Option<&BTreeSet<Partition>>,
) -> Result<Sender, Refusal> {
    let member = match group.members.identify(&request.member_id, request.instance_id.as_deref()) {
        Ok(member) => member,
        Err(code @ ErrorCode::FENCED_INSTANCE_ID) => {
            return refuse(code, "Another member has taken over this instance id.");
        }
        Err(code) => return refuse(code, "The group has no such member. Join it again."),
    };
    let (sent, current) = (request.member_epoch, member.epoch);
    if matches!(sent, LEAVE_EPOCH | AWAY_EPOCH) {
        Ok(Sender::Leaver)
    } else if sent == current || only_missed_a_reply(member, sent, owned) {
        Ok(Sender::Member)
    } else {
        let message = format!("Member epoch {sent} is not {current}. Give up all partitions and rejoin.");
        refuse(ErrorCode::FENCED_MEMBER_EPOCH, message)
    }
}

fn only_missed_a_reply(member: &ConsumerMember, sent: i32, owned: Option<&BTreeSet<Partition>>) -> bool {
    sent == member.previous_epoch
        && sent < member.epoch
        && owned.is_some_and(|owned| owned.iter().all(|p| member.assigned.contains_key(p)))
}

fn flaw_in(version: i16, request: &Request) -> Option<&'static str> {
    let is_blank = |text: &str| text.trim().is_empty();
    let is_joining = request.member_epoch == JOIN_EPOCH;
    let needs_id = version >= FIRST_VERSION_TO_BRING_ITS_ID || !is_joining;
    let subscribes = request.subscribed_topic_names.is_some() || request.subscribed_topic_regex.is_some();
    let owns_nothing = request.topic_partitions.as_ref().is_some_and(Vec::is_empty);
    let flaws = [
        (is_blank(&request.group_id), "The group id is empty."),
        (needs_id && is_blank(&request.member_id), "The member id is empty."),
        (request.instance_id.as_deref().is_some_and(is_blank), "The instance id is empty."),
        (request.rack_id.as_deref().is_some_and(is_blank), "The rack id is empty."),
        (request.member_epoch < AWAY_EPOCH, "The member epoch is below -2."),
        (
            request.member_epoch == AWAY_EPOCH && request.instance_id.is_none(),
            "Only a member with an instance id can leave with epoch -2.",
        ),
        (is_joining && request.rebalance_timeout_ms < 0, "A join needs a rebalance timeout."),
        (is_joining && !owns_nothing, "A join needs an empty list of owned partitions."),
        (is_joining && !subscribes, "A join needs topic names or a topic pattern."),
    ];
    flaws.into_iter().find_map(|(applies, flaw)| applies.then_some(flaw))
}
