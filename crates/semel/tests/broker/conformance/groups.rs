//! Groups from end to end. The coordinator's own tests cover its finer rules.

use wire::messages::consumer_group_describe::ConsumerGroupDescribeRequest;
use wire::messages::consumer_group_heartbeat::ConsumerGroupHeartbeatRequest;
use wire::messages::join_group::JoinGroupRequest;
use wire::messages::list_groups::ListGroupsRequest;
use wire::messages::offset_commit::OffsetCommitRequestPartition;

use crate::support::*;

#[test]
fn a_second_member_waits_for_the_first_and_then_for_its_assignment() {
    let broker = Broker::start();
    let leader = broker.classic_member();
    let other = broker.new_connection();
    let refusal = other.call(&leader.outsider().join_request());
    assert_eq!(refusal.error_code, ErrorCode::MEMBER_ID_REQUIRED);
    let follower = Member { id: refusal.member_id, ..leader.at_generation(leader.generation + 1) };
    let joining = other.send(&follower.join_request());
    eventually("the leader hears of it", || broker.heartbeat(&leader) == Err(ErrorCode::REBALANCE_IN_PROGRESS));
    assert!(other.is_silent());

    let leader = broker.join(&leader);
    let joined = other.receive(joining);
    assert_eq!((joined.generation_id, &joined.leader, joined.members.len()), (follower.generation, &leader.id, 0));
    let syncing = other.send(&follower.sync_request(&[]));
    assert!(other.is_silent());
    assert_eq!(broker.sync(&leader, &[(&leader, "left"), (&follower, "right")]), Ok("left".into()));
    assert_eq!(other.receive(syncing).assignment, "right");

    other.leave(&follower).unwrap();
    assert_eq!(broker.heartbeat(&leader), Err(ErrorCode::REBALANCE_IN_PROGRESS));
    assert_eq!(other.heartbeat(&follower), Err(ErrorCode::UNKNOWN_MEMBER_ID));
}

#[test]
fn a_member_that_does_not_rejoin_in_time_is_left_out() {
    let broker = Broker::start();
    let hasty = |member: &Member| JoinGroupRequest { rebalance_timeout_ms: 1000, ..member.join_request() };
    let without_handshake = broker.at::<JoinGroupRequest>(3);
    let group = broker.new_group();
    let silent = without_handshake.call(&hasty(&group));
    let survivor = without_handshake.call(&hasty(&group));
    assert_eq!((survivor.error_code, survivor.members.len()), (ErrorCode::NONE, 1));
    assert_eq!(survivor.leader, survivor.member_id);
    assert_ne!(survivor.leader, silent.member_id);
}

#[test]
fn a_classic_group_is_described_listed_and_deleted_once_empty() {
    let broker = Broker::start();
    let member = broker.classic_member();
    let group = broker.describe_group(&member.group).unwrap();
    assert_eq!([group.group_state, group.protocol_type, group.protocol_data], ["Stable", "consumer", "range"]);
    let [described] = &group.members[..] else { panic!("{:?}", group.members) };
    assert_eq!(
        [&described.member_id, &described.client_id, &described.client_host],
        [&member.id, "tester", "/127.0.0.1"]
    );
    assert_eq!(described.member_assignment, "everything");

    let in_state = |state: &str| {
        let filter = ListGroupsRequest { states_filter: vec![state.into()], ..Default::default() };
        broker.listed_group(&member.group, &filter).map(|listed| listed.group_type)
    };
    assert_eq!((in_state("Stable"), in_state("Empty")), (Some("classic".into()), None));
    assert_eq!(broker.delete_group(&member.group), Err(ErrorCode::NON_EMPTY_GROUP));
    broker.leave(&member).unwrap();
    assert_eq!(broker.delete_group(&member.group), Ok(()));
    assert_eq!(broker.delete_group(&member.group), Err(ErrorCode::GROUP_ID_NOT_FOUND));
    assert_eq!(broker.describe_group(&member.group), Err(ErrorCode::GROUP_ID_NOT_FOUND));
}

#[test]
fn one_request_reaches_groups_in_every_shard() {
    let broker = Broker::start();
    let partition = broker.partition();
    let groups: Vec<_> = (0..20).map(|_| broker.new_group()).collect();
    let mut request = offset_fetch_request("", &partition, true);
    request.groups.clear();
    for (offset, group) in (0..).zip(&groups) {
        broker.commit_offset(group, &partition, offset).unwrap();
        request.groups.extend(offset_fetch_request(&group.group, &partition, true).groups);
    }
    let response = broker.call(&request);
    for (offset, Member { group, .. }) in (0..).zip(&groups) {
        let found = response.groups.iter().find(|found| found.group_id == *group).unwrap();
        assert_eq!(found.topics[0].partitions[0].committed_offset, offset);
        assert!(broker.listed_group(group, &ListGroupsRequest::default()).is_some());
    }
}

#[test]
fn an_offset_keeps_its_metadata_and_leader_epoch() {
    let broker = Broker::start();
    let (partition, member) = (broker.partition(), broker.classic_member());
    let commit = OffsetCommitRequestPartition {
        committed_offset: 7,
        committed_leader_epoch: 3,
        committed_metadata: Some("note".into()),
        ..Default::default()
    };
    broker.commit_offset_with(&member, &partition, commit).unwrap();
    let mut every_topic = offset_fetch_request(&member.group, &partition, false);
    every_topic.groups[0].topics = None;
    let topic = broker.call(&every_topic).groups.remove(0).topics.remove(0);
    assert_eq!(topic.topic_id, partition.topic_id);
    let found = &topic.partitions[0];
    assert_eq!((found.committed_offset, found.committed_leader_epoch, found.metadata.as_deref()), (7, 3, Some("note")));
}

#[test]
fn a_consumer_group_is_described_and_guards_its_offsets_until_its_member_leaves() {
    let broker = Broker::start();
    let partition = broker.partition();
    let member = broker.consumer_member(&partition);
    let request = ConsumerGroupDescribeRequest { group_ids: vec![member.group.clone()], ..Default::default() };
    let group = broker.call(&request).groups.remove(0);
    assert_eq!([group.group_state, group.assignor_name], ["Stable", "uniform"]);
    let held = &group.members[0].assignment.topic_partitions[0];
    assert_eq!((&held.topic_name, &held.partitions[..]), (&partition.topic, &[0][..]));

    broker.commit_offset(&member, &partition, 7).unwrap();
    assert_eq!(broker.delete_offset(&member, &partition), Err(ErrorCode::GROUP_SUBSCRIBED_TO_TOPIC));
    broker.beat(&member.at_generation(-1).consumer_heartbeat()).unwrap();
    assert_eq!(broker.beat(&member.consumer_heartbeat()), Err(ErrorCode::UNKNOWN_MEMBER_ID));
    assert_eq!(broker.committed_offset(&member, &partition), Ok(7));
    assert_eq!(broker.delete_offset(&member, &partition), Ok(()));
}

#[test]
fn a_pattern_follows_topics_as_they_come_and_go() {
    let broker = Broker::start();
    let mut member = Member { id: unique_name(), generation: 0, ..broker.new_group() };
    let topic = format!("{}-later", member.group);
    let joining = ConsumerGroupHeartbeatRequest {
        rebalance_timeout_ms: 120_000,
        subscribed_topic_regex: Some(format!("{}-.*", member.group)),
        topic_partitions: Some(Vec::new()),
        ..member.consumer_heartbeat()
    };
    member.generation = broker.beat(&joining).unwrap().member_epoch;
    let mut await_assignment = |expected: &[_]| {
        eventually("the assignment changes", || {
            let response = broker.beat(&member.consumer_heartbeat()).unwrap();
            member.generation = response.member_epoch;
            response
                .assignment
                .is_some_and(|assignment| assignment.topic_partitions.iter().map(|held| &held.topic_id).eq(expected))
        });
    };
    await_assignment(&[broker.create(new_topic(&topic, 2, &[])).topic_id]);
    broker.delete_topic(&topic).unwrap();
    await_assignment(&[]);
}
