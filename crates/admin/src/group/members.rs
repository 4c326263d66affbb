//! What a group's coordinator knows: its members, and its committed offsets.

use std::collections::BTreeMap;

use wire::{
    ErrorCode,
    messages::{
        consumer_group_describe::ConsumerGroupDescribeRequest,
        consumer_protocol::{ConsumerProtocolAssignment, Embedded},
        describe_groups::DescribeGroupsRequest,
        offset_fetch::OffsetFetchRequest,
    },
};

use super::{Group, Member};
use crate::{Client, Error, TopicPartition, error::Subject};

/// What older brokers call a group that does not exist.
const DEAD: &str = "Dead";

/// Without its partitions.
pub fn membership(client: &mut Client, id: &str) -> Result<Group, Error> {
    client.persist(|client| {
        let mut group = match assigned_by_broker(client, id) {
            Err(Error::Missing { .. } | Error::Unsupported { .. }) => classic(client, id),
            Err(error) if error.is(ErrorCode::UNSUPPORTED_VERSION) => classic(client, id),
            described => described,
        }?;
        group.coordinator = client.coordinator(Subject::Group(id))?.id;
        group.members.sort_by(|one, other| (&one.client_id, &one.id).cmp(&(&other.client_id, &other.id)));
        group.members.iter_mut().for_each(|member| member.partitions.sort());
        Ok(group)
    })
}

fn assigned_by_broker(client: &mut Client, id: &str) -> Result<Group, Error> {
    let subject = Subject::Group(id);
    let request = ConsumerGroupDescribeRequest { group_ids: vec![id.into()], ..Default::default() };
    let group = client.call_coordinator(subject, &request)?.groups.pop().ok_or_else(|| subject.missing())?;
    subject.check(group.error_code, &group.error_message)?;
    let members = group.members.into_iter().map(|member| {
        let assigned = member.assignment.topic_partitions.iter().map(|topic| (&topic.topic_name, &topic.partitions));
        Member {
            partitions: flatten(assigned),
            id: member.member_id,
            instance_id: member.instance_id,
            client_id: member.client_id,
            host: host(&member.client_host),
        }
    });
    let (state, assignor, members) = (group.group_state, group.assignor_name, members.collect());
    Ok(Group { id: id.into(), state, protocol: "consumer".into(), assignor, members, ..Group::default() })
}

fn classic(client: &mut Client, id: &str) -> Result<Group, Error> {
    let subject = Subject::Group(id);
    let request = DescribeGroupsRequest { groups: vec![id.into()], ..Default::default() };
    let group = client.call_coordinator(subject, &request)?.groups.pop().ok_or_else(|| subject.missing())?;
    subject.check(group.error_code, &group.error_message)?;
    if group.group_state == DEAD {
        return Err(subject.missing());
    }
    let members = group.members.into_iter().map(|member| {
        // Kafka Connect's groups, for one, assign other things than partitions.
        let assignment = (group.protocol_type == "consumer").then_some(&member.member_assignment);
        let assignment = assignment.and_then(|bytes| ConsumerProtocolAssignment::from_bytes(bytes).ok());
        let assigned = assignment.iter().flat_map(|(_, assignment)| &assignment.assigned_partitions);
        Member {
            partitions: flatten(assigned.map(|topic| (&topic.topic, &topic.partitions))),
            id: member.member_id,
            instance_id: member.group_instance_id,
            client_id: member.client_id,
            host: host(&member.client_host),
        }
    });
    let (state, assignor, members) = (group.group_state, group.protocol_data, members.collect());
    Ok(Group { id: id.into(), state, protocol: "classic".into(), assignor, members, ..Group::default() })
}

fn flatten<'a>(topics: impl Iterator<Item = (&'a String, &'a Vec<i32>)>) -> Vec<TopicPartition> {
    topics.flat_map(|(topic, numbers)| numbers.iter().map(|number| TopicPartition::new(topic, *number))).collect()
}

/// Brokers write it as Java does, behind a slash.
fn host(reported: &str) -> String {
    reported.trim_start_matches('/').into()
}

/// With `must_be_settled`, an offset that an open transaction is about to change is an error.
pub fn committed(client: &mut Client, id: &str, must_be_settled: bool) -> Result<BTreeMap<TopicPartition, i64>, Error> {
    let subject = Subject::Group(id);
    let request =
        OffsetFetchRequest { group_id: id.into(), topics: None, groups: Vec::new(), require_stable: must_be_settled };
    client.persist(|client| {
        let fetched = client.call_coordinator(subject, &request)?;
        subject.check(fetched.error_code, &None)?;
        let mut offsets = BTreeMap::new();
        for (topic, found) in fetched.topics.iter().flat_map(|of| of.partitions.iter().map(|found| (&of.name, found))) {
            subject.check(found.error_code, &None)?;
            if found.committed_offset >= 0 {
                offsets.insert(TopicPartition::new(topic, found.partition_index), found.committed_offset);
            }
        }
        Ok(offsets)
    })
}
