//! Listing, describing and deleting groups.
//!
//! A request may name groups of many shards, so these answer for one group or one shard, and the
//! host puts the reply together.

use wire::ErrorCode;
use wire::messages::consumer_group_describe as consumer_describe;
use wire::messages::delete_groups::DeletableGroupResult;
use wire::messages::describe_groups::{DescribedGroup, DescribedGroupMember};
use wire::messages::list_groups::{ListGroupsRequest, ListedGroup};

use super::classic::group::{CONSUMER_PROTOCOL_TYPE, ClassicGroup, Phase};
use super::consumer::group::{ConsumerGroup, ConsumerMember};
use super::consumer::target::elect_assignor;
use super::deadlines::Timer;
use super::state::Membership;
use super::{GroupCoordinator, GroupFact, Partition, RequestContext, TopicLookup};

/// KIP-1043. Earlier versions of DescribeGroups only call a missing group dead.
const FIRST_VERSION_WITH_NOT_FOUND: i16 = 6;
/// KIP-1099.
const CONSUMER_MEMBER_TYPE: i8 = 1;

impl GroupCoordinator {
    pub fn list_groups(&self, request: &ListGroupsRequest) -> Vec<ListedGroup> {
        let passes = |filter: &[String], value: &str| {
            filter.is_empty() || filter.iter().any(|wanted| wanted.trim().eq_ignore_ascii_case(value))
        };
        let listed = self.state.iter().filter_map(|(group_id, group)| {
            let (group_type, protocol_type, state) = match &group.membership {
                Membership::Classic(group) => ("classic", group.protocol_type.as_deref(), classic_state(group)),
                Membership::Consumer(group) => ("consumer", Some(CONSUMER_PROTOCOL_TYPE), consumer_state(group)),
            };
            let is_wanted = passes(&request.states_filter, state) && passes(&request.types_filter, group_type);
            is_wanted.then(|| ListedGroup {
                group_id: group_id.clone(),
                protocol_type: protocol_type.unwrap_or_default().to_owned(),
                group_state: state.to_owned(),
                group_type: group_type.to_owned(),
            })
        });
        listed.collect()
    }

    /// One entry of a DescribeGroups reply, which covers classic groups only.
    pub fn describe_group(&self, cx: &RequestContext, group_id: &str) -> DescribedGroup {
        let mut described = DescribedGroup { group_id: group_id.to_owned(), ..Default::default() };
        let Some(group) = self.state.classic(group_id) else {
            described.group_state = "Dead".to_owned();
            if cx.version >= FIRST_VERSION_WITH_NOT_FOUND {
                described.error_code = ErrorCode::GROUP_ID_NOT_FOUND;
                described.error_message = Some(self.not_found(group_id, "classic"));
            }
            return described;
        };
        described.group_state = classic_state(group).to_owned();
        described.protocol_type = group.protocol_type.clone().unwrap_or_default();
        let is_stable = group.phase == Phase::Stable;
        if is_stable {
            described.protocol_data = group.protocol.clone().unwrap_or_default();
        }
        let members = group.members.iter().map(|(member_id, member)| DescribedGroupMember {
            member_id: member_id.clone(),
            group_instance_id: member.profile.instance_id.clone(),
            client_id: member.profile.client_id.clone(),
            client_host: member.profile.client_host.clone(),
            member_metadata: if is_stable { group.metadata_of(member) } else { Default::default() },
            member_assignment: if is_stable { member.assignment.clone() } else { Default::default() },
        });
        DescribedGroup { members: members.collect(), ..described }
    }

    /// One entry of a ConsumerGroupDescribe reply.
    pub fn consumer_group_describe(&self, cx: &RequestContext, group_id: &str) -> consumer_describe::DescribedGroup {
        let described = consumer_describe::DescribedGroup { group_id: group_id.to_owned(), ..Default::default() };
        if group_id.is_empty() {
            return consumer_describe::DescribedGroup { error_code: ErrorCode::INVALID_GROUP_ID, ..described };
        }
        let Some(group) = self.state.consumer(group_id) else {
            return consumer_describe::DescribedGroup {
                error_code: ErrorCode::GROUP_ID_NOT_FOUND,
                error_message: Some(self.not_found(group_id, "consumer")),
                ..described
            };
        };
        let members = group.members.iter().map(|(id, member)| describe_member(id, member, cx.topics));
        consumer_describe::DescribedGroup {
            group_state: consumer_state(group).to_owned(),
            group_epoch: group.epoch,
            assignment_epoch: group.target_epoch,
            assignor_name: elect_assignor(group, &self.settings.consumer_assignors).name().to_owned(),
            members: members.collect(),
            ..described
        }
    }

    /// One entry of a DeleteGroups reply. The group's offsets go with it, staged ones too.
    pub fn delete_group(&mut self, group_id: &str) -> DeletableGroupResult {
        let error_code = match self.state.get(group_id) {
            None => ErrorCode::GROUP_ID_NOT_FOUND,
            Some(group) if !group.membership.is_empty() => ErrorCode::NON_EMPTY_GROUP,
            Some(_) => {
                self.record(GroupFact::Deleted { group_id: group_id.to_owned() });
                self.deadlines.cancel(group_id, Timer::Retention);
                ErrorCode::NONE
            }
        };
        DeletableGroupResult { group_id: group_id.to_owned(), error_code, error_message: None }
    }

    fn not_found(&self, group_id: &str, wanted_type: &str) -> String {
        // A whole id could make the message too long for a string on the wire.
        let shown = &group_id[..group_id.floor_char_boundary(255)];
        match self.state.get(group_id) {
            Some(_) => format!("Group {shown} is not a {wanted_type} group."),
            None => format!("Group {shown} not found."),
        }
    }
}

fn classic_state(group: &ClassicGroup) -> &'static str {
    match group.phase {
        Phase::Empty => "Empty",
        Phase::Joining => "PreparingRebalance",
        Phase::Syncing => "CompletingRebalance",
        Phase::Stable => "Stable",
    }
}

fn consumer_state(group: &ConsumerGroup) -> &'static str {
    if group.members.is_empty() {
        "Empty"
    } else if group.epoch != group.target_epoch {
        "Assigning"
    } else if group.members.values().all(|member| member.has_reached(group.target_epoch)) {
        "Stable"
    } else {
        "Reconciling"
    }
}

fn describe_member(member_id: &str, member: &ConsumerMember, topics: &dyn TopicLookup) -> consumer_describe::Member {
    let profile = member.profile.clone();
    consumer_describe::Member {
        member_id: member_id.to_owned(),
        instance_id: profile.instance_id,
        rack_id: profile.rack_id,
        member_epoch: member.epoch,
        client_id: profile.client_id,
        client_host: profile.client_host,
        subscribed_topic_names: profile.topic_names.into_iter().collect(),
        subscribed_topic_regex: profile.topic_pattern,
        assignment: describe_partitions(member.assigned.keys(), topics),
        target_assignment: describe_partitions(member.target.iter(), topics),
        member_type: CONSUMER_MEMBER_TYPE,
    }
}

fn describe_partitions<'a>(
    partitions: impl Iterator<Item = &'a Partition>,
    topics: &dyn TopicLookup,
) -> consumer_describe::Assignment {
    let named = Partition::by_topic(partitions).into_iter().filter_map(|(topic_id, partitions)| {
        let topic_name = topics.name_of(topic_id)?.to_owned();
        Some(consumer_describe::TopicPartitions { topic_id, topic_name, partitions })
    });
    consumer_describe::Assignment { topic_partitions: named.collect() }
}
