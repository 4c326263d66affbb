//! Short ways to say the requests that the stories send to [`GROUP`].

use bytes::Bytes;
use semel_rules::groups::{Deferred, Ticket};
use wire::ErrorCode;
use wire::messages::consumer_group_heartbeat::*;
use wire::messages::consumer_protocol::{ConsumerProtocolSubscription, Embedded};
use wire::messages::heartbeat::HeartbeatRequest;
use wire::messages::join_group::*;
use wire::messages::leave_group::*;
use wire::messages::offset_commit::*;
use wire::messages::offset_delete::*;
use wire::messages::offset_fetch::*;
use wire::messages::sync_group::*;
use wire::messages::txn_offset_commit::*;

use crate::shard::{GROUP, Shard};

pub const SESSION_MS: i64 = 10_000;
pub const REBALANCE_MS: i64 = 30_000;
pub const OK: ErrorCode = ErrorCode::NONE;

/// Who a request says it is from.
#[derive(Clone, Debug)]
pub struct Who {
    pub id: String,
    pub instance: Option<String>,
    pub epoch: i32,
}

impl Who {
    pub fn nobody() -> Self {
        Self::named("", -1)
    }

    pub fn named(id: &str, epoch: i32) -> Self {
        Self { id: id.to_owned(), instance: None, epoch }
    }

    pub fn at(&self, epoch: i32) -> Self {
        Self { epoch, ..self.clone() }
    }

    pub fn as_instance(&self, instance: &str) -> Self {
        Self { instance: Some(instance.to_owned()), ..self.clone() }
    }

    /// A consumer of `t` that offers the `range` protocol.
    pub fn join(&self) -> JoinGroupRequest {
        self.join_offering(&["range"])
    }

    pub fn join_offering(&self, protocols: &[&str]) -> JoinGroupRequest {
        let protocols = protocols
            .iter()
            .map(|name| JoinGroupRequestProtocol { name: (*name).to_owned(), metadata: subscription("t") });
        JoinGroupRequest {
            group_id: GROUP.to_owned(),
            session_timeout_ms: SESSION_MS as i32,
            rebalance_timeout_ms: REBALANCE_MS as i32,
            member_id: self.id.clone(),
            group_instance_id: self.instance.clone(),
            protocol_type: "consumer".to_owned(),
            protocols: protocols.collect(),
            reason: None,
        }
    }

    pub fn sync(&self, shares: &[(&Who, &'static str)]) -> SyncGroupRequest {
        let shares = shares.iter().map(|(who, share)| SyncGroupRequestAssignment {
            member_id: who.id.clone(),
            assignment: Bytes::from_static(share.as_bytes()),
        });
        SyncGroupRequest {
            group_id: GROUP.to_owned(),
            generation_id: self.epoch,
            member_id: self.id.clone(),
            group_instance_id: self.instance.clone(),
            assignments: shares.collect(),
            ..Default::default()
        }
    }

    /// A ConsumerGroupHeartbeat with no news.
    pub fn beat(&self) -> ConsumerGroupHeartbeatRequest {
        ConsumerGroupHeartbeatRequest {
            group_id: GROUP.to_owned(),
            member_id: self.id.clone(),
            member_epoch: self.epoch,
            instance_id: self.instance.clone(),
            ..Default::default()
        }
    }

    /// A ConsumerGroupHeartbeat that joins.
    pub fn subscribe(&self, topics: &[&str]) -> ConsumerGroupHeartbeatRequest {
        ConsumerGroupHeartbeatRequest {
            rebalance_timeout_ms: REBALANCE_MS as i32,
            subscribed_topic_names: Some(topics.iter().map(|name| (*name).to_owned()).collect()),
            topic_partitions: Some(Vec::new()),
            ..self.at(0).beat()
        }
    }
}

pub fn subscription(topic: &str) -> Bytes {
    ConsumerProtocolSubscription { topics: vec![topic.to_owned()], ..Default::default() }.to_bytes(3)
}

/// Splits "t2" into its topic and partition.
fn partition(label: &str) -> (&str, i32) {
    let (topic, index) = label.split_at(label.len() - 1);
    (topic, index.parse().unwrap())
}

/// Classic groups.
impl Shard {
    pub fn join(&mut self, version: i16, request: JoinGroupRequest) -> Ticket {
        self.defer(version, |leader, cx, ticket| leader.join_group(cx, ticket, &request))
    }

    pub fn join_now(&mut self, version: i16, request: JoinGroupRequest) -> JoinGroupResponse {
        let ticket = self.join(version, request);
        self.joined(ticket)
    }

    #[track_caller]
    pub fn joined(&self, ticket: Ticket) -> JoinGroupResponse {
        match self.answer(ticket) {
            Some(Deferred::Join(reply)) => reply.clone(),
            other => panic!("expected an answer to JoinGroup, found {other:?}"),
        }
    }

    #[track_caller]
    pub fn admitted(&self, ticket: Ticket) -> Who {
        let reply = self.joined(ticket);
        assert_eq!(reply.error_code, OK);
        Who::named(&reply.member_id, reply.generation_id)
    }

    pub fn sync(&mut self, request: SyncGroupRequest) -> Ticket {
        self.defer(5, |leader, cx, ticket| leader.sync_group(cx, ticket, &request))
    }

    pub fn sync_now(&mut self, request: SyncGroupRequest) -> SyncGroupResponse {
        let ticket = self.sync(request);
        self.synced(ticket)
    }

    #[track_caller]
    pub fn synced(&self, ticket: Ticket) -> SyncGroupResponse {
        match self.answer(ticket) {
            Some(Deferred::Sync(reply)) => reply.clone(),
            other => panic!("expected an answer to SyncGroup, found {other:?}"),
        }
    }

    pub fn heartbeat(&mut self, who: &Who) -> ErrorCode {
        let request = HeartbeatRequest {
            group_id: GROUP.to_owned(),
            generation_id: who.epoch,
            member_id: who.id.clone(),
            group_instance_id: who.instance.clone(),
        };
        self.call(4, |leader, cx| leader.heartbeat(cx, &request)).error_code
    }

    /// Waits, with a heartbeat from each of `members` every second.
    pub fn keep_alive(&mut self, members: &[&Who], duration_ms: i64) {
        for _ in 0..duration_ms / 1_000 {
            for who in members {
                self.heartbeat(who);
            }
            self.wait(1_000);
        }
    }

    pub fn leave(&mut self, leavers: &[&Who]) -> Vec<ErrorCode> {
        let members = leavers.iter().map(|who| MemberIdentity {
            member_id: who.id.clone(),
            group_instance_id: who.instance.clone(),
            reason: None,
        });
        let request =
            LeaveGroupRequest { group_id: GROUP.to_owned(), members: members.collect(), ..Default::default() };
        let reply = self.call(5, |leader, cx| leader.leave_group(cx, &request));
        reply.members.iter().map(|member| member.error_code).collect()
    }

    /// A leader and a follower, in generation 2 and waiting for SyncGroup.
    pub fn joined_pair(&mut self, instances: [Option<&str>; 2]) -> (Who, Who) {
        let [a, b] = instances.map(|name| Who { instance: name.map(str::to_owned), ..Who::nobody() });
        let a = Who { id: self.join_now(3, a.join()).member_id, epoch: 2, ..a };
        let second = self.join(3, b.join());
        self.join(3, a.join());
        (a, Who { instance: b.instance, ..self.admitted(second) })
    }

    /// The same pair once they hold the assignments "A" and "B".
    pub fn stable_pair(&mut self, instances: [Option<&str>; 2]) -> (Who, Who) {
        let (a, b) = self.joined_pair(instances);
        self.sync(b.sync(&[]));
        self.sync(a.sync(&[(&a, "A"), (&b, "B")]));
        (a, b)
    }
}

/// Consumer groups.
impl Shard {
    pub fn beat(&mut self, request: ConsumerGroupHeartbeatRequest) -> ConsumerGroupHeartbeatResponse {
        self.call(1, |leader, cx| leader.consumer_group_heartbeat(cx, &request))
    }

    /// The reply in short: "2: t0 t1" for an assignment, "2" for none, or the error's name.
    pub fn told(&mut self, request: ConsumerGroupHeartbeatRequest) -> String {
        use semel_rules::groups::TopicLookup;
        let reply = self.beat(request);
        if reply.error_code != OK {
            return reply.error_code.to_string();
        }
        let Some(assignment) = reply.assignment else {
            return reply.member_epoch.to_string();
        };
        let labels = assignment.topic_partitions.iter().flat_map(|topic| {
            let name = self.catalog.name_of(topic.topic_id).unwrap_or("?");
            topic.partitions.iter().map(move |index| format!(" {name}{index}"))
        });
        format!("{}:{}", reply.member_epoch, labels.collect::<String>())
    }

    /// A heartbeat that reports holding exactly these, such as "t0 t1".
    pub fn owning(&mut self, who: &Who, labels: &str) -> String {
        let owned = labels
            .split_whitespace()
            .map(partition)
            .map(|(topic, index)| TopicPartitions { topic_id: self.catalog.id(topic), partitions: vec![index] });
        let topic_partitions = Some(owned.collect());
        self.told(ConsumerGroupHeartbeatRequest { topic_partitions, ..who.beat() })
    }

    /// Both at epoch 2: `a` has held t0 and t1 since epoch 1, and `b` has t2 and t3.
    pub fn consumer_pair(&mut self, instances: [Option<&str>; 2]) -> (Who, Who) {
        let who = |id, instance: Option<&str>| Who { instance: instance.map(str::to_owned), ..Who::named(id, 2) };
        let (a, b) = (who("a", instances[0]), who("b", instances[1]));
        assert_eq!(self.told(a.subscribe(&["t"])), "1: t0 t1 t2 t3");
        assert_eq!(self.told(b.subscribe(&["t"])), "2:");
        assert_eq!(self.told(a.at(1).beat()), "1: t0 t1");
        assert_eq!(self.owning(&a.at(1), "t0 t1"), "2: t0 t1");
        assert_eq!(self.told(b.beat()), "2: t2 t3");
        (a, b)
    }
}

/// Offsets.
impl Shard {
    pub fn commit_request(&self, who: &Who, offsets: &[(&str, i64)]) -> OffsetCommitRequest {
        let topics = offsets.iter().map(|&(label, committed_offset)| {
            let (name, partition_index) = partition(label);
            OffsetCommitRequestTopic {
                name: name.to_owned(),
                topic_id: self.catalog.id(name),
                partitions: vec![OffsetCommitRequestPartition {
                    partition_index,
                    committed_offset,
                    ..Default::default()
                }],
            }
        });
        OffsetCommitRequest {
            group_id: GROUP.to_owned(),
            generation_id_or_member_epoch: who.epoch,
            member_id: who.id.clone(),
            group_instance_id: who.instance.clone(),
            topics: topics.collect(),
            ..Default::default()
        }
    }

    pub fn send_commit(&mut self, version: i16, request: &OffsetCommitRequest) -> Vec<ErrorCode> {
        let reply = self.call(version, |leader, cx| leader.offset_commit(cx, request));
        reply.topics.iter().flat_map(|topic| &topic.partitions).map(|p| p.error_code).collect()
    }

    pub fn commit(&mut self, who: &Who, label: &str, offset: i64) -> ErrorCode {
        self.send_commit(9, &self.commit_request(who, &[(label, offset)]))[0]
    }

    /// Sends the same offsets as `plain` would, in a transaction.
    pub fn send_staged(&mut self, version: i16, producer_id: i64, plain: &OffsetCommitRequest) -> Vec<ErrorCode> {
        let topics = plain.topics.iter().map(|topic| {
            let partitions = topic.partitions.iter().map(|p| TxnOffsetCommitRequestPartition {
                partition_index: p.partition_index,
                committed_offset: p.committed_offset,
                committed_leader_epoch: p.committed_leader_epoch,
                committed_metadata: p.committed_metadata.clone(),
            });
            TxnOffsetCommitRequestTopic {
                name: topic.name.clone(),
                topic_id: topic.topic_id,
                partitions: partitions.collect(),
            }
        });
        let request = TxnOffsetCommitRequest {
            group_id: plain.group_id.clone(),
            producer_id,
            generation_id_or_member_epoch: plain.generation_id_or_member_epoch,
            member_id: plain.member_id.clone(),
            group_instance_id: plain.group_instance_id.clone(),
            topics: topics.collect(),
            ..Default::default()
        };
        let reply = self.call(version, |leader, cx| leader.txn_offset_commit(cx, &request));
        reply.topics.iter().flat_map(|topic| &topic.partitions).map(|p| p.error_code).collect()
    }

    /// Stages an offset without naming a member.
    pub fn stage(&mut self, producer_id: i64, label: &str, offset: i64) {
        let request = self.commit_request(&Who::nobody(), &[(label, offset)]);
        assert_eq!(self.send_staged(4, producer_id, &request), [OK]);
    }

    pub fn end(&mut self, producer_id: i64, commit: bool) {
        self.call(0, |leader, _| leader.end_transaction(producer_id, commit));
    }

    pub fn fetch_request(&self, labels: &str) -> OffsetFetchRequestGroup {
        let topics = labels.split_whitespace().map(partition).map(|(name, index)| OffsetFetchRequestTopics {
            name: name.to_owned(),
            topic_id: self.catalog.id(name),
            partition_indexes: vec![index],
        });
        OffsetFetchRequestGroup { group_id: GROUP.to_owned(), topics: Some(topics.collect()), ..Default::default() }
    }

    pub fn fetch(
        &mut self,
        version: i16,
        request: &OffsetFetchRequestGroup,
        require_stable: bool,
    ) -> Vec<(i64, ErrorCode)> {
        let reply = self.call(version, |leader, cx| leader.offset_fetch(cx, request, require_stable));
        assert_eq!(reply.error_code, OK);
        let partitions = reply.topics.iter().flat_map(|topic| &topic.partitions);
        partitions.map(|p| (p.committed_offset, p.error_code)).collect()
    }

    pub fn offset(&mut self, label: &str) -> i64 {
        let (offset, error) = self.fetch(9, &self.fetch_request(label), false)[0];
        assert_eq!(error, OK);
        offset
    }

    /// The group's error, or else the partition's.
    pub fn delete_offset(&mut self, label: &str) -> ErrorCode {
        let (name, partition_index) = partition(label);
        let partitions = vec![OffsetDeleteRequestPartition { partition_index }];
        let topics = vec![OffsetDeleteRequestTopic { name: name.to_owned(), partitions }];
        let request = OffsetDeleteRequest { group_id: GROUP.to_owned(), topics };
        let reply = self.call(0, |leader, cx| leader.offset_delete(cx, &request));
        reply.topics.first().map_or(reply.error_code, |topic| topic.partitions[0].error_code)
    }

    pub fn delete_group(&mut self) -> ErrorCode {
        self.call(2, |leader, _| leader.delete_group(GROUP)).error_code
    }
}
