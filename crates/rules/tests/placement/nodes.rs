//! Founding, registering, replacing and removing nodes.

use semel_rules::controller::{
    Catalog, Controller, ControllerFact, MAX_COPYING_MOVES, MAX_NODES, NodeInfo, Placement, Request, TopicRef,
};
use wire::ErrorCode as E;

use crate::cluster::{Cluster, info, nodes};

#[test]
fn founding_waits_until_every_founder_votes() {
    let mut cluster = Cluster::founding(info(1, 1), vec![1, 2, 3]);
    cluster.join(info(2, 1)).unwrap();
    cluster.come_to_rest();
    cluster.join(info(3, 1)).unwrap();
    assert_eq!(cluster.create("t", 1, None), Err(E::NOT_CONTROLLER));
    cluster.settle();
    assert!(cluster.catalog.is_founded());
    assert!(cluster.placements().all(|shard| shard.replicas.len() == 3));
    assert_eq!(cluster.unevenness(cluster.placements()), [0, 1]);
    let controller = cluster.catalog.controller();
    assert_eq!(controller.replicas, cluster.catalog.nodes());
    assert_eq!(cluster.catalog.first_replicas(&controller), [info(1, 1).id]);
}

#[test]
fn a_lone_nodes_old_checkpoint_grows_into_a_cluster() {
    let (lone, no_topics) = (info(1, 7), [(); 0].as_slice());
    let shards = vec![Placement { group: 1, replicas: vec![lone.id] }];
    let mut stored = postcard::to_stdvec(&(vec![lone.id], shards, no_topics, no_topics, [0, 0, 1_u64], 0)).unwrap();
    stored.extend([0; 16]);
    let mut catalog: Catalog = postcard::from_bytes(&stored).unwrap();
    assert_eq!((catalog.controller().replicas, catalog.node(1)), (vec![lone.id], None));

    let facts = Controller::among_peers(catalog.clone(), lone.clone()).take_facts();
    assert_eq!(facts, [ControllerFact::NodeRegistered(lone.clone())]);
    catalog.apply(&facts[0]);
    assert_eq!(Controller::among_peers(catalog.clone(), lone.clone()).take_facts(), []);
    catalog.apply(&ControllerFact::NodeRegistered(info(2, 1)));
    assert_eq!(catalog.controller().replicas, [lone.id]);
}

#[test]
fn five_nodes_vote_and_keep_their_seats() {
    let mut cluster = Cluster::of_nodes([3, 4, 5, 6, 7, 1].map(|node| info(node, 1)).into());
    assert_eq!(nodes(&cluster.catalog.controller().replicas), [3, 4, 5, 6, 7]);
    cluster.remove(4).unwrap();
    assert_eq!(cluster.catalog.controller().replicas, [3, 5, 6, 7, 1].map(|node| info(node, 1).id));
    assert_eq!(cluster.catalog.move_of(0).unwrap().leaving, [info(4, 1).id]);
}

#[test]
fn registering_is_idempotent_and_takes_a_new_address() {
    let mut cluster = Cluster::of(3);
    let before = cluster.catalog.clone();
    cluster.join(info(2, 1)).unwrap();
    assert_eq!(cluster.catalog, before);
    cluster.join(NodeInfo { client_port: 1, ..info(2, 1) }).unwrap();
    assert_eq!((cluster.catalog.node(2).unwrap().client_port, cluster.catalog.moves().count()), (1, 0));
}

#[test]
fn a_late_enrolment_does_not_retire_the_directory_that_enrolled_after_it() {
    let mut cluster = Cluster::of(2);
    let mut enrol = |directory, earlier| cluster.ask(enrolment(directory, earlier)).map(drop);
    assert_eq!([enrol(2, 0), enrol(2, 0), enrol(1, 0)], [Ok(()), Ok(()), Err(E::STALE_BROKER_EPOCH)]);
    assert_eq!(enrol(3, 1), Ok(()));
    assert!(cluster.catalog.is_retired(info(3, 2).id));
}

#[test]
fn a_late_enrolment_does_not_bring_back_a_node_that_was_removed_after_it() {
    let mut cluster = Cluster::of(3);
    cluster.remove(3).unwrap();
    cluster.settle();
    assert_eq!(cluster.catalog.directory_of(3), None);
    assert_eq!(cluster.ask(enrolment(2, 0)).map(drop), Err(E::STALE_BROKER_EPOCH));
    assert_eq!(cluster.ask(enrolment(2, 1)).map(drop), Ok(()));
}

/// Of node 3.
fn enrolment(directory: u128, earlier_directories: usize) -> Request {
    Request::Enrol { node: info(3, directory), earlier_directories }
}

#[test]
fn no_group_rests_on_nodes_that_have_enrolled_and_never_come_up() {
    let mut cluster = Cluster::of(1);
    for node in [2, 3] {
        cluster.ask(Request::Register(info(node, 1))).unwrap();
    }
    assert_eq!(cluster.create("t", 1, None), Err(E::NOT_CONTROLLER));
    cluster.up.push(info(2, 1).id);
    assert_eq!(cluster.create("t", 1, None), Ok(()));
}

#[test]
fn a_node_that_cannot_be_had_is_refused_and_changes_nothing() {
    let mut cluster = Cluster::of(2);
    let before = cluster.catalog.clone();
    for (node, code) in [
        (info(2, 9), E::DUPLICATE_BROKER_REGISTRATION),
        (info(-1, 1), E::INVALID_REQUEST),
        (NodeInfo { client_host: String::new(), ..info(3, 1) }, E::INVALID_REQUEST),
        (NodeInfo { peer_address: "x".repeat(261), ..info(3, 1) }, E::INVALID_REQUEST),
        (NodeInfo { rack: Some("x".repeat(256)), ..info(3, 1) }, E::INVALID_REQUEST),
    ] {
        assert_eq!(cluster.join(node), Err(code));
    }
    assert_eq!(cluster.catalog, before);
    let limit = MAX_NODES as i32;
    (3..=limit).for_each(|node| assert!(cluster.ask(Request::Register(info(node, 1))).is_ok()));
    assert_eq!(cluster.join(info(limit + 1, 1)), Err(E::POLICY_VIOLATION));
}

#[test]
fn a_wiped_node_gets_fresh_members_and_its_old_directory_is_retired() {
    let mut cluster = Cluster::of(3);
    cluster.create_on("t", &[1, 2, 3]).unwrap();
    cluster.create_on("leaving", &[1, 2]).unwrap();
    cluster.reassign("leaving", Some(&[1, 3])).unwrap();
    let (old, new, first) = (info(2, 1), info(2, 99), cluster.first("t"));
    cluster.stop(2);
    cluster.join(new.clone()).unwrap();

    let (placed, moving) = (cluster.first("t"), cluster.first_move("t").unwrap());
    assert_eq!(nodes(&placed.replicas), [1, 2, 3]);
    assert!(![old.id, new.id].contains(&placed.replicas[1]));
    assert_eq!((nodes(&moving.from), moving.leaving), (vec![1, 3], vec![]));
    assert_eq!(cluster.catalog.first_replicas(&placed), first.replicas);
    assert_eq!(cluster.first_move("leaving").unwrap().leaving, []);
    assert!(cluster.catalog.controller().replicas.contains(&new.id) && cluster.catalog.move_of(0).is_some());
    assert_eq!(cluster.reassign("t", None), Err(E::NO_REASSIGNMENT_IN_PROGRESS));
    assert_eq!(cluster.join(old), Err(E::BROKER_ID_NOT_REGISTERED));
}

#[test]
fn a_node_is_removed_only_once_nothing_names_it_even_if_it_is_down() {
    let mut cluster = Cluster::of(4);
    cluster.create("t", 8, None).unwrap();
    cluster.create_on("by-hand", &[4, 1, 2]).unwrap();
    cluster.stop(4);
    cluster.remove(4).unwrap();
    cluster.fail_over();
    cluster.tick();
    assert!(cluster.catalog.is_draining(4));
    assert_eq!(cluster.create_on("late", &[4]), Err(E::INVALID_REPLICA_ASSIGNMENT));
    cluster.come_to_rest();
    assert_eq!(nodes(cluster.catalog.nodes()), [1, 2, 3]);
    assert_eq!(cluster.nodes_of("by-hand"), [[1, 2, 3]]);
    assert!(cluster.catalog.is_retired(info(4, 1).id) && !cluster.catalog.is_rebalancing());
    assert_eq!(cluster.join(info(4, 2)), Ok(()));
}

#[test]
fn removal_is_refused_where_it_would_cost_a_chosen_replica_or_the_last() {
    let mut cluster = Cluster::of(2);
    cluster.create("chosen", 1, Some(2)).unwrap();
    cluster.create("default", 1, None).unwrap();
    assert_eq!(cluster.remove(3), Err(E::BROKER_ID_NOT_REGISTERED));
    assert_eq!(cluster.remove(2), Err(E::INVALID_REPLICATION_FACTOR));
    cluster.ask(Request::DeleteTopic(TopicRef::Name("chosen".into()))).unwrap();
    assert_eq!([2, 2, 1].map(|node| cluster.remove(node)), [Ok(()), Ok(()), Err(E::INVALID_REQUEST)]);
    assert_eq!(cluster.nodes_of("default"), [[1]]);
}

#[test]
fn partitions_whose_only_replica_is_lost_hold_nothing_up() {
    let mut cluster = Cluster::of(3);
    cluster.create("lost", 6 * MAX_COPYING_MOVES as i32, Some(1)).unwrap();
    cluster.stop(3);
    cluster.join(info(3, 2)).unwrap();
    cluster.join(info(4, 1)).unwrap();
    cluster.remove(3).unwrap();
    cluster.come_to_rest();
    assert_eq!(nodes(cluster.catalog.nodes()), [1, 2, 4]);
    assert!(cluster.catalog.moves().count() > MAX_COPYING_MOVES && !cluster.catalog.is_rebalancing());
}
