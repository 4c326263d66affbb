//! Admin requests, which any node takes, and requests that reach the wrong node.

use wire::messages::alter_partition_reassignments::AlterPartitionReassignmentsRequest;
use wire::messages::create_topics::CreatableTopic;
use wire::messages::list_groups::ListGroupsRequest;
use wire::messages::offset_fetch::OffsetFetchRequest;

use crate::support::*;

#[test]
fn new_partitions_are_led_and_in_the_quorum_every_node_votes() {
    let cluster = Cluster::start();
    for node in cluster.nodes.values() {
        let (client, name) = (node.client(), unique_name());
        client.try_create(CreatableTopic { replication_factor: -1, ..new_topic(&name, 1, &[]) }).unwrap();
        client.grow(&name, 3, None).unwrap();
        let partitions = client.describe_topic(&name).unwrap().partitions;
        assert!(partitions.iter().all(|new| new.leader_id > 0 && new.replica_nodes.len() == 3), "{partitions:?}");
        assert_eq!(client.quorum().unwrap().current_voters.len(), 3);
    }
}

#[test]
fn a_batch_behind_one_that_came_before_its_partition_is_not_out_of_order() {
    let cluster = Cluster::start();
    let ([first], client) = (cluster.partitions(1, &[]), cluster[1].client());
    let (new, producer) = (first.sibling(1), cluster.router().idempotent_producer());
    assert_eq!(client.produce(&new, producer.batch(0, &["a"])), Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION));
    client.grow(&first.topic, 2, Some(&[&[1]])).unwrap();
    assert_eq!(cluster.leader_of(&new), 1);

    let behind = producer.batch(1, &["b"]);
    assert_eq!(client.produce(&new, behind.clone()), Err(ErrorCode::NOT_LEADER_OR_FOLLOWER));
    assert_eq!(client.new_connection().produce(&new, behind.clone()), Err(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER));
    assert_eq!(client.produce(&new, producer.batch(0, &["a"])), Ok(0));
    assert_eq!(client.produce(&new, behind), Ok(1));
}

#[test]
fn a_partition_moves_with_its_records_and_a_move_to_a_dead_node_can_be_cancelled() {
    let mut cluster = Cluster::start();
    let ([partition], mut router) = (cluster.partitions(1, &[]), cluster.router());
    router.append(&partition, &["a", "b"]);
    let from = router.leader_of(&partition);
    let [to, dead] = cluster.others(from)[..] else { unreachable!() };
    let client = cluster[to].client();
    let wider = reassignment_request(&partition, Some(&[from, to]));
    let refused = client.call(&AlterPartitionReassignmentsRequest { allow_replication_factor_change: false, ..wider });
    assert_eq!(refused.responses[0].partitions[0].error_code, ErrorCode::INVALID_REPLICATION_FACTOR);
    client.reassign(&partition, Some(&[to])).unwrap();
    client.await_partition(&partition, "it has moved", |known| known.replica_nodes == [to] && known.leader_id == to);
    assert_eq!(client.read(&partition, Committed), ["a", "b"]);

    cluster[dead].stop();
    eventually("the controller takes the move", || client.reassign(&partition, Some(&[dead])).is_ok());
    let ongoing = client.reassignment(&partition).unwrap();
    assert_eq!(
        [ongoing.replicas, ongoing.adding_replicas, ongoing.removing_replicas],
        [&[dead, to][..], &[dead], &[to]]
    );
    client.await_partition(&partition, "its target is offline", |known| known.offline_replicas == [dead]);
    assert_eq!(client.produce(&partition, batch(&["c"])), Ok(2));
    client.reassign(&partition, None).unwrap();
    eventually("the move ends", || client.reassignment(&partition).is_none());
    assert_eq!(client.describe_partition(&partition).unwrap().replica_nodes, [to]);
}

#[test]
fn an_election_brings_the_preferred_leader_back_once_it_is_in_sync() {
    let mut cluster = Cluster::start_with(3, |_, launcher| launcher.set("auto.leader.rebalance.enable=false"));
    let [partition] = cluster.partitions(3, &[]);
    let preferred = cluster.leader_of(&partition);
    let client = cluster[cluster.others(preferred)[0]].client();
    cluster[preferred].stop();
    client.await_partition(&partition, "another leads", |known| known.leader_id > 0 && known.isr_nodes.len() == 2);
    assert_eq!(client.elect(&partition, PREFERRED), Err(ErrorCode::PREFERRED_LEADER_NOT_AVAILABLE));
    cluster[preferred].resume();
    client.await_partition(&partition, "all are in sync", |known| known.isr_nodes.len() == 3);
    assert_eq!(client.elect(&partition, PREFERRED), Ok(()));
    assert_eq!(cluster.leader_of(&partition), preferred);
}

#[test]
fn the_wrong_node_sends_each_client_on_and_keeps_the_connection() {
    let cluster = Cluster::start();
    let ([partition], mut router) = (cluster.partitions(3, &[]), cluster.router());
    let leader = router.leader_of(&partition);
    let (follower, elsewhere) = (cluster[cluster.others(leader)[0]].client(), Some(ErrorCode::NOT_LEADER_OR_FOLLOWER));
    let fetched = follower.call(&fetch_request(&[(&partition, 5)], Committed));
    assert_eq!(fetched.responses[0].partitions[0].current_leader.leader_id, leader);
    assert_eq!(fetched.node_endpoints[0].node_id, leader);
    assert_eq!(first_partition(fetched).err(), elsewhere);
    assert_eq!(follower.find_offset(&partition, LATEST, Committed).err(), elsewhere);
    assert_eq!(follower.end_of_epoch(&partition, 1, -1).err(), elsewhere);
    assert_eq!(follower.delete_records(&partition, 0).err(), elsewhere);

    let member = Member::outsider_to_new_group();
    let coordinator = router.coordinator_of(&member);
    cluster[coordinator].client().commit_offset(&member, &partition, 7).unwrap();
    let transactor = Transactor::named(member.group.clone(), Protocol::Second);
    let other = cluster[cluster.others(coordinator)[0]].client();
    let refusals = [
        Some(other.call(&member.join_request()).error_code),
        Some(other.call(&transactor.init_request()).error_code),
        other.sync(&member, &[]).err(),
        other.leave(&member).err(),
        other.beat(&member.consumer_heartbeat()).err(),
        other.commit_offset(&member, &partition, 8).err(),
        other.stage(&transactor, &member, &partition, 8).err(),
        other.committed_offset(&member, &partition).err(),
        other.at::<OffsetFetchRequest>(1).committed_offset(&member, &partition).err(),
        other.delete_offset(&member, &partition).err(),
        other.describe_group(&member.group).err(),
        other.delete_group(&member.group).err(),
        other.add(&transactor, &partition).err(),
        other.try_end(&transactor, Commit).err(),
    ];
    assert_eq!(refusals, [Some(ErrorCode::NOT_COORDINATOR); 14]);
    let lists = |node: &&Node| node.client().listed_group(&member.group, &ListGroupsRequest::default()).is_some();
    assert_eq!(Vec::from_iter(cluster.nodes.values().filter(lists).map(|node| node.id)), [coordinator]);
}
