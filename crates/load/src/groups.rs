//! Groups of one member, which commits the group's number as its offset. Even numbers are classic, odd ones KIP-848.

use std::net::SocketAddr;

use bytes::{BufMut, Bytes};
use wire::{
    ErrorCode,
    messages::{
        consumer_group_heartbeat::ConsumerGroupHeartbeatRequest,
        find_coordinator::FindCoordinatorRequest,
        join_group::{JoinGroupRequest, JoinGroupRequestProtocol},
        leave_group::{LeaveGroupRequest, MemberIdentity},
        offset_commit::{OffsetCommitRequest, OffsetCommitRequestPartition, OffsetCommitRequestTopic},
        offset_fetch::{OffsetFetchRequest, OffsetFetchRequestTopic},
        sync_group::SyncGroupRequest,
    },
};

use crate::{
    Figures,
    connection::Connection,
    failure::{Result, accepted, expect, patiently},
    tenths::share,
    topics::Topic,
};

const CLIENTS: usize = 32;
const SESSION_TIMEOUT_MS: i32 = 45_000;

pub fn topic() -> Topic {
    Topic::new("groups", 16)
}

pub fn form(node: SocketAddr, count: u64) -> Result<Figures> {
    let mut clients = (0..CLIENTS).map(|_| Connection::open(node)).collect::<Result<Vec<_>>>()?;
    topic().create(&mut clients[0], &[], &[])?;
    Ok(share(&mut clients, count, 1, |connection, numbers| Member::join(connection, numbers.start)?.commit(connection)))
}

pub fn check(node: SocketAddr, count: u64) -> Result<Figures> {
    Ok(share(&mut [Connection::open(node)?], count, 1, |connection, numbers| check_offsets(connection, numbers.start)))
}

pub fn check_offsets(connection: &mut Connection, number: u64) -> Result<()> {
    let Topic { name, partitions } = topic();
    let topics = Some(vec![OffsetFetchRequestTopic { name, partition_indexes: (0..partitions).collect() }]);
    let request = OffsetFetchRequest { group_id: group_id(number), topics, ..Default::default() };
    patiently(|| {
        let response = connection.ask(&request)?;
        accepted("a group's offsets", response.error_code)?;
        let offsets = response.topics.iter().flat_map(|topic| &topic.partitions).map(|each| each.committed_offset);
        expect(&request.group_id, vec![number as i64; partitions as usize], offsets.collect())
    })
}

fn group_id(number: u64) -> String {
    format!("group-{number}")
}

fn is_classic(number: u64) -> bool {
    number.is_multiple_of(2)
}

pub struct Member {
    group: u64,
    id: String,
    generation: i32,
}

impl Member {
    pub fn join(connection: &mut Connection, group: u64) -> Result<Self> {
        let finding = FindCoordinatorRequest { key: group_id(group), ..Default::default() };
        patiently(|| accepted("a coordinator", connection.ask(&finding)?.error_code))?;
        patiently(|| {
            if is_classic(group) { join_classic(connection, group) } else { join_by_heartbeat(connection, group) }
        })
    }

    pub fn commit(&self, connection: &mut Connection) -> Result<()> {
        let Topic { name, partitions } = topic();
        let offsets = (0..partitions).map(|partition_index| OffsetCommitRequestPartition {
            partition_index,
            committed_offset: self.group as i64,
            ..Default::default()
        });
        let response = connection.ask(&OffsetCommitRequest {
            group_id: group_id(self.group),
            generation_id_or_member_epoch: self.generation,
            member_id: self.id.clone(),
            topics: vec![OffsetCommitRequestTopic { name, partitions: offsets.collect(), ..Default::default() }],
            ..Default::default()
        })?;
        response.topics[0].partitions.iter().try_for_each(|each| accepted("an offset", each.error_code))
    }

    pub fn leave(self, connection: &mut Connection) -> Result<()> {
        let (group_id, member_id) = (group_id(self.group), self.id);
        let code = if is_classic(self.group) {
            let members = vec![MemberIdentity { member_id, ..Default::default() }];
            connection.ask(&LeaveGroupRequest { group_id, members, ..Default::default() })?.error_code
        } else {
            let leaving = ConsumerGroupHeartbeatRequest { group_id, member_id, member_epoch: -1, ..Default::default() };
            connection.ask(&leaving)?.error_code
        };
        accepted("leaving a group", code)
    }
}

fn join_classic(connection: &mut Connection, group: u64) -> Result<Member> {
    let mut request = JoinGroupRequest {
        group_id: group_id(group),
        session_timeout_ms: SESSION_TIMEOUT_MS,
        rebalance_timeout_ms: SESSION_TIMEOUT_MS,
        protocol_type: "consumer".into(),
        protocols: vec![JoinGroupRequestProtocol { name: "range".into(), metadata: subscription() }],
        ..Default::default()
    };
    let mut joined = connection.ask(&request)?;
    if joined.error_code == ErrorCode::MEMBER_ID_REQUIRED {
        request.member_id = joined.member_id;
        joined = connection.ask(&request)?;
    }
    accepted("joining a group", joined.error_code)?;
    let synced = connection.ask(&SyncGroupRequest {
        group_id: request.group_id,
        generation_id: joined.generation_id,
        member_id: joined.member_id.clone(),
        protocol_type: joined.protocol_type,
        protocol_name: joined.protocol_name,
        ..Default::default()
    })?;
    accepted("a group's assignment", synced.error_code)?;
    Ok(Member { group, id: joined.member_id, generation: joined.generation_id })
}

fn join_by_heartbeat(connection: &mut Connection, group: u64) -> Result<Member> {
    let id = format!("member-{group}");
    let response = connection.ask(&ConsumerGroupHeartbeatRequest {
        group_id: group_id(group),
        member_id: id.clone(),
        rebalance_timeout_ms: SESSION_TIMEOUT_MS,
        subscribed_topic_names: Some(vec![topic().name]),
        topic_partitions: Some(Vec::new()),
        ..Default::default()
    })?;
    accepted("joining a group", response.error_code)?;
    Ok(Member { group, id, generation: response.member_epoch })
}

/// Version 0, with one topic and no user data.
fn subscription() -> Bytes {
    let name = topic().name;
    let mut bytes = Vec::new();
    bytes.put_i16(0);
    bytes.put_i32(1);
    bytes.put_i16(name.len() as i16);
    bytes.put_slice(name.as_bytes());
    bytes.put_i32(-1);
    bytes.into()
}
