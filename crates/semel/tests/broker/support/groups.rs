//! Members of groups, under the classic protocol and under KIP-848.

use bytes::Bytes;
use wire::messages::consumer_group_heartbeat::{
    ConsumerGroupHeartbeatRequest, ConsumerGroupHeartbeatResponse, TopicPartitions,
};
use wire::messages::consumer_protocol::{ConsumerProtocolSubscription, Embedded};
use wire::messages::delete_groups::DeleteGroupsRequest;
use wire::messages::describe_groups::{DescribeGroupsRequest, DescribedGroup};
use wire::messages::heartbeat::HeartbeatRequest;
use wire::messages::join_group::{JoinGroupRequest, JoinGroupRequestProtocol};
use wire::messages::leave_group::{LeaveGroupRequest, MemberIdentity};
use wire::messages::list_groups::{ListGroupsRequest, ListedGroup};
use wire::messages::sync_group::{SyncGroupRequest, SyncGroupRequestAssignment};

use super::{Answer, Client, ErrorCode, Partition, answer, eventually, unique_name};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Member {
    pub group: String,
    pub id: String,
    pub instance_id: Option<String>,
    /// Under KIP-848, the member's epoch.
    pub generation: i32,
}

impl Member {
    pub fn outsider_to_new_group() -> Self {
        Self { group: unique_name(), id: String::new(), instance_id: None, generation: -1 }
    }

    /// Someone who names this member's group and claims no place in it.
    pub fn outsider(&self) -> Self {
        Self { group: self.group.clone(), id: String::new(), instance_id: None, generation: -1 }
    }

    pub fn at_generation(&self, generation: i32) -> Self {
        Self { generation, ..self.clone() }
    }

    pub fn join_request(&self) -> JoinGroupRequest {
        let metadata = ConsumerProtocolSubscription::default().to_bytes(0);
        JoinGroupRequest {
            group_id: self.group.clone(),
            session_timeout_ms: 120_000,
            rebalance_timeout_ms: 120_000,
            member_id: self.id.clone(),
            group_instance_id: self.instance_id.clone(),
            protocol_type: "consumer".into(),
            protocols: vec![JoinGroupRequestProtocol { name: "range".into(), metadata }],
            reason: None,
        }
    }

    pub fn sync_request(&self, assignments: &[(&Self, &'static str)]) -> SyncGroupRequest {
        let assignments = assignments.iter().map(|(member, share)| SyncGroupRequestAssignment {
            member_id: member.id.clone(),
            assignment: (*share).into(),
        });
        SyncGroupRequest {
            group_id: self.group.clone(),
            generation_id: self.generation,
            member_id: self.id.clone(),
            group_instance_id: self.instance_id.clone(),
            protocol_type: Some("consumer".into()),
            protocol_name: Some("range".into()),
            assignments: assignments.collect(),
        }
    }

    /// A KIP-848 heartbeat that changes nothing.
    pub fn consumer_heartbeat(&self) -> ConsumerGroupHeartbeatRequest {
        let Self { group: group_id, id: member_id, generation: member_epoch, .. } = self.clone();
        ConsumerGroupHeartbeatRequest { group_id, member_id, member_epoch, ..Default::default() }
    }
}

impl Client {
    /// An outsider to a group that does not exist yet.
    pub fn new_group(&self) -> Member {
        let outsider = Member::outsider_to_new_group();
        self.find_coordinator(0, &outsider.group).unwrap();
        self.let_kafka_catch_up("the coordinator has loaded", || {
            self.heartbeat(&outsider) == Err(ErrorCode::UNKNOWN_MEMBER_ID)
        });
        outsider
    }

    /// Joins a classic group, which then waits for SyncGroup.
    pub fn join(&self, member: &Member) -> Member {
        let response = self.call(&member.join_request());
        let member = Member { id: response.member_id, generation: response.generation_id, ..member.clone() };
        match response.error_code {
            ErrorCode::MEMBER_ID_REQUIRED => self.join(&member),
            code => answer(code, member).unwrap(),
        }
    }

    pub fn sync(&self, member: &Member, assignments: &[(&Member, &'static str)]) -> Answer<Bytes> {
        let response = self.call(&member.sync_request(assignments));
        answer(response.error_code, response.assignment)
    }

    /// The only member of a new, stable classic group.
    pub fn classic_member(&self) -> Member {
        let member = self.join(&self.new_group());
        assert_eq!(self.sync(&member, &[(&member, "everything")]), Ok("everything".into()));
        member
    }

    pub fn heartbeat(&self, member: &Member) -> Answer {
        let Member { group: group_id, id: member_id, instance_id: group_instance_id, generation } = member.clone();
        let request = HeartbeatRequest { group_id, generation_id: generation, member_id, group_instance_id };
        answer(self.call(&request).error_code, ())
    }

    pub fn leave(&self, member: &Member) -> Answer {
        let members = vec![MemberIdentity { member_id: member.id.clone(), ..Default::default() }];
        let response =
            self.call(&LeaveGroupRequest { group_id: member.group.clone(), member_id: member.id.clone(), members });
        answer(response.members.first().map_or(response.error_code, |left| left.error_code), ())
    }

    /// The only member of a new KIP-848 group, which holds all of a topic that has one partition.
    pub fn consumer_member(&self, partition: &Partition) -> Member {
        let mut member = Member { id: unique_name(), generation: 0, ..self.new_group() };
        self.subscribe(&mut member, &[partition]);
        member
    }

    /// Changes a KIP-848 member's subscription, and waits until it holds these lone partitions.
    pub fn subscribe(&self, member: &mut Member, partitions: &[&Partition]) {
        let names: Vec<_> = partitions.iter().map(|partition| partition.topic.clone()).collect();
        let mut held: Vec<TopicPartitions> = Vec::new();
        let mut acknowledged = false;
        eventually("the member holds its partitions", || {
            acknowledged = held.len() == partitions.len();
            let request = ConsumerGroupHeartbeatRequest {
                rebalance_timeout_ms: 120_000,
                subscribed_topic_names: Some(names.clone()),
                topic_partitions: (member.generation == 0 || !held.is_empty()).then(|| held.clone()),
                ..member.consumer_heartbeat()
            };
            let response = self.beat(&request).unwrap();
            member.generation = response.member_epoch;
            if let Some(assignment) = response.assignment {
                held = assignment.topic_partitions;
            }
            acknowledged
        });
    }

    pub fn beat(&self, request: &ConsumerGroupHeartbeatRequest) -> Answer<ConsumerGroupHeartbeatResponse> {
        let response = self.call(request);
        answer(response.error_code, response)
    }

    pub fn describe_group(&self, group: &str) -> Answer<DescribedGroup> {
        let described =
            self.call(&DescribeGroupsRequest { groups: vec![group.into()], ..Default::default() }).groups.remove(0);
        answer(described.error_code, described)
    }

    pub fn listed_group(&self, group: &str, filter: &ListGroupsRequest) -> Option<ListedGroup> {
        let groups = self.patiently(|| {
            let response = self.call(filter);
            answer(response.error_code, response.groups)
        });
        groups.unwrap().into_iter().find(|listed| listed.group_id == group)
    }

    pub fn delete_group(&self, group: &str) -> Answer {
        answer(self.call(&DeleteGroupsRequest { groups_names: vec![group.into()] }).results[0].error_code, ())
    }
}
