//! What a caller may learn, and what the rest of a request does when a part is denied.

use wire::messages::consumer_group_describe::ConsumerGroupDescribeRequest;
use wire::messages::consumer_group_heartbeat::ConsumerGroupHeartbeatRequest;
use wire::messages::describe_groups::DescribeGroupsRequest;
use wire::messages::metadata::{MetadataRequest, MetadataRequestTopic};
use wire::messages::offset_fetch::{OffsetFetchRequest, OffsetFetchRequestGroup};
use wire::messages::produce::ProduceRequest;

use crate::access::*;

fn named(name: &str) -> MetadataRequestTopic {
    MetadataRequestTopic { name: Some(name.into()), ..Default::default() }
}

fn bits(operations: &[Operation]) -> i32 {
    operations.iter().map(|operation| 1 << *operation as i32).sum()
}

#[test]
fn a_denial_does_not_say_whether_a_topic_exists() {
    let scene = Scene::start();
    let (existing, missing) = (scene.root.partition(), Partition::of_missing_topic());
    let by_name = scene.user.at::<ProduceRequest>(12).at::<wire::messages::fetch::FetchRequest>(12);
    for partition in [&existing, &existing.sibling(7), &missing] {
        assert_eq!(by_name.produce(partition, batch(&["a"])), Err(TOPIC_DENIED));
        assert_eq!(by_name.fetch(partition, 0, Committed).err(), Some(TOPIC_DENIED));
        assert_eq!(by_name.find_offset(partition, LATEST, Committed), Err(TOPIC_DENIED));
        assert_eq!(by_name.delete_records(partition, 0), Err(TOPIC_DENIED));
        assert_eq!(by_name.delete_topic(&partition.topic), Err(TOPIC_DENIED));
        assert_eq!(by_name.grow(&partition.topic, 9, None), Err(TOPIC_DENIED));
        assert_eq!(by_name.topic_settings(&partition.topic, &[]).err(), Some(TOPIC_DENIED));
        assert_eq!(by_name.producers(partition).err(), Some(TOPIC_DENIED));
        let request = MetadataRequest { topics: Some(vec![named(&partition.topic)]), ..Default::default() };
        let told = by_name.call(&request).topics.remove(0);
        assert_eq!((told.error_code, told.topic_id.is_nil()), (TOPIC_DENIED, true));
    }
    let by_id = vec![MetadataRequestTopic { name: None, topic_id: existing.topic_id }];
    let told = scene.user.call(&MetadataRequest { topics: Some(by_id), ..Default::default() }).topics.remove(0);
    assert_eq!((told.error_code, told.name), (TOPIC_DENIED, None));

    scene.grant(&[scene.allow(Describe, Topic, "*")]);
    assert_eq!(scene.user.delete_topic(&missing.topic), Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION));
    assert_eq!(scene.user.delete_topic(&existing.topic), Err(TOPIC_DENIED));
    assert_eq!(scene.root.end_offset(&existing), 0);
}

#[test]
fn first_use_creates_a_topic_only_for_a_caller_that_may() {
    let (scene, name) = (Scene::start(), unique_name());
    for operation in [Write, Create] {
        scene.grant(&[scene.allow(operation, Topic, &name)]);
        assert_eq!(scene.user.metadata_of(named(&name), true).err(), Some(TOPIC_DENIED));
    }
    assert_eq!(scene.root.describe_topic(&name).err(), Some(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION));
    scene.grant(&[scene.allow(Write, Topic, &name), scene.allow(Create, Cluster, "")]);
    eventually("the topic exists", || scene.user.metadata_of(named(&name), true).is_ok());

    let created = scene.user.try_create(new_topic(&unique_name(), 1, &[])).unwrap();
    assert_eq!((created.topic_config_error_code, created.num_partitions), (TOPIC_DENIED, -1));
    assert_eq!(created.configs.unwrap_or_default(), []);
}

#[test]
fn responses_list_the_operations_that_the_caller_has() {
    let scene = Scene::start();
    let (partition, member) = (scene.root.partition(), scene.root.classic_member());
    let all_but_writing = AclCreation { permission_type: DENY, ..scene.allow(Write, Topic, &partition.topic) };
    scene.grant(&[
        scene.allow(All, Topic, "*"),
        all_but_writing,
        scene.allow(Read, Group, &member.group),
        scene.allow(Alter, Cluster, ""),
    ]);
    let told = scene.user.at::<MetadataRequest>(10).call(&MetadataRequest {
        topics: Some(vec![named(&partition.topic)]),
        include_topic_authorized_operations: true,
        include_cluster_authorized_operations: true,
        ..Default::default()
    });
    assert_eq!(
        told.topics[0].topic_authorized_operations,
        bits(&[Read, Create, Delete, Alter, Describe, DescribeConfigs, AlterConfigs])
    );
    assert_eq!(told.cluster_authorized_operations, bits(&[Alter, Describe]));
    let request = DescribeGroupsRequest { groups: vec![member.group], include_authorized_operations: true };
    assert_eq!(scene.user.call(&request).groups[0].authorized_operations, bits(&[Read, Describe]));
}

#[test]
fn offsets_of_denied_topics_are_neither_stored_nor_listed() {
    let scene = Scene::start();
    let (open, closed, member) = (scene.root.partition(), scene.root.partition(), scene.root.new_group());
    scene.root.commit_offset(&member, &closed, 5).unwrap();
    let mut transactor = scene.root.transactor(Protocol::Second);
    scene.grant(&[
        scene.allow(Read, Group, &member.group),
        scene.allow(Read, Topic, &open.topic),
        scene.allow(Write, TransactionalId, &transactor.name),
    ]);
    assert_eq!(scene.user.commit_offset(&member, &closed, 6), Err(TOPIC_DENIED));
    assert_eq!(scene.user.stage(&transactor, &member, &closed, 7), Err(TOPIC_DENIED));
    assert_eq!(scene.user.stage(&transactor, &member, &open, 8), Ok(()));
    scene.user.end(&mut transactor, Commit);
    assert_eq!([&closed, &open].map(|partition| scene.root.settled_offset(&member, partition)), [Ok(5), Ok(8)]);

    let groups = vec![OffsetFetchRequestGroup { group_id: member.group.clone(), topics: None, ..Default::default() }];
    let everything = OffsetFetchRequest { group_id: member.group, topics: None, groups, require_stable: false };
    let listed = scene.user.at::<OffsetFetchRequest>(7).call(&everything).topics;
    assert_eq!(Vec::from_iter(listed.iter().map(|topic| &topic.name)), [&open.topic]);
    let listed = scene.user.call(&everything).groups.remove(0).topics;
    assert_eq!(Vec::from_iter(listed.iter().map(|topic| topic.topic_id)), [open.topic_id]);
}

#[test]
fn one_denied_topic_keeps_all_out_of_a_transaction() {
    let scene = Scene::start();
    let (open, closed, transactor) =
        (scene.root.partition(), scene.root.partition(), scene.root.transactor(Protocol::First));
    scene.grant(&[scene.allow(Write, Topic, &open.topic), scene.allow(Write, TransactionalId, &transactor.name)]);
    let mut request = transactor.add_request(&[&open]);
    request.v3_and_below_topics.extend(transactor.add_request(&[&closed]).v3_and_below_topics);
    let results = scene.user.call(&request).results_by_topic_v3_and_below;
    let code_of = |partition: &Partition| {
        results.iter().find(|result| result.name == partition.topic).unwrap().results_by_partition[0]
            .partition_error_code
    };
    assert_eq!([&open, &closed].map(code_of), [ErrorCode::OPERATION_NOT_ATTEMPTED, TOPIC_DENIED]);
    assert_eq!(scene.root.describe_transaction(&transactor.name).unwrap().topics, []);

    [&open, &closed].into_iter().for_each(|partition| scene.root.add(&transactor, partition).unwrap());
    let described = scene.user.describe_transaction(&transactor.name).unwrap().topics;
    assert_eq!(Vec::from_iter(described.iter().map(|of| &of.topic)), [&open.topic]);
}

#[test]
fn a_coordinator_is_found_only_by_a_caller_that_may_describe_its_id() {
    let scene = Scene::start();
    assert_eq!(scene.user.find_coordinator(1, "id").err(), Some(ErrorCode::TRANSACTIONAL_ID_AUTHORIZATION_FAILED));
    scene.grant(&[scene.allow(Describe, TransactionalId, "id")]);
    assert!(scene.user.find_coordinator(1, "id").is_ok());
}

#[test]
fn a_pattern_matches_only_topics_that_the_member_may_describe() {
    let (scene, prefix) = (Scene::start(), unique_name());
    let [open, closed] = ["a", "b"].map(|end| scene.root.create(new_topic(&format!("{prefix}{end}"), 1, &[])));
    let mut member = Member { id: unique_name(), generation: 0, ..scene.root.new_group() };
    let group = member.group.clone();
    let (of_group, of_open) = (scene.allow(Read, Group, &group), scene.allow(Describe, Topic, &open.topic));
    scene.grant(&[of_group.clone(), of_open]);
    let mut await_assignment = |count: usize| {
        let mut held = Vec::new();
        eventually("the member has its topics", || {
            let response = scene.user.beat(&ConsumerGroupHeartbeatRequest {
                rebalance_timeout_ms: 120_000,
                subscribed_topic_regex: Some(format!("{prefix}.*")),
                topic_partitions: Some(held.clone()),
                ..member.consumer_heartbeat()
            });
            let response = response.unwrap();
            member.generation = response.member_epoch;
            held = response.assignment.map_or(held.clone(), |assignment| assignment.topic_partitions);
            held.len() >= count
        });
        Vec::from_iter(held.iter().map(|held| held.topic_id))
    };
    assert_eq!(await_assignment(1), [open.topic_id]);

    scene.grant(std::slice::from_ref(&of_group));
    let request = ConsumerGroupDescribeRequest { group_ids: vec![group], ..Default::default() };
    let described = scene.user.call(&request).groups.remove(0);
    assert_eq!((described.error_code, described.members.len()), (TOPIC_DENIED, 0));

    // Kafka looks again only after ten minutes.
    if matches!(scene.root, Broker::Semel(_)) {
        scene.grant(&[of_group, scene.allow(Describe, Topic, "*")]);
        assert!(await_assignment(2).contains(&closed.topic_id));
    }
}

#[test]
fn a_denied_write_without_acknowledgement_closes_the_connection() {
    let scene = Scene::start();
    let partition = scene.root.partition();
    scene.user.send(&ProduceRequest { acks: 0, ..produce_request(&[(&partition, batch(&["a"]))]) });
    assert!(scene.user.is_closed());
    assert_eq!(scene.root.end_offset(&partition), 0);
}
