//! Reassigning partitions, and adding more.

use std::sync::Arc;

use semel_rules::{
    NodeId,
    controller::{Request, TopicRef},
};
use wire::ErrorCode as E;

use crate::cluster::{Answer, Cluster, info, nodes};

#[test]
fn a_move_keeps_the_members_it_has_and_only_its_own_report_ends_it() {
    let mut cluster = Cluster::of(4);
    cluster.create_on("t", &[1, 2]).unwrap();
    let created = cluster.first("t");
    cluster.reassign("t", Some(&[3, 2])).unwrap();
    let (first_target, first_move) = (cluster.first("t").replicas, cluster.first_move("t").unwrap());
    assert_eq!((first_target[1], &first_move.leaving[..]), (created.replicas[1], &created.replicas[..1]));

    cluster.reassign("t", Some(&[1, 4])).unwrap();
    cluster.ask(Request::Settled(vec![(created.group, first_move.generation)])).unwrap();
    let moving = cluster.first_move("t").unwrap();
    assert_eq!((cluster.first("t").replicas[0], &moving.from), (created.replicas[0], &created.replicas));
    assert_eq!(moving.leaving, first_target);
    cluster.settle();
    assert_eq!(cluster.first_move("t"), None);

    cluster.reassign("t", Some(&[2, 3])).unwrap();
    let placed = cluster.first("t");
    assert!(placed.replicas.iter().all(|member| !first_target.contains(member)), "a member came back");
    assert_eq!(cluster.catalog.first_replicas(&placed), created.replicas);
}

#[test]
fn a_fresh_member_never_gets_its_nodes_own_id() {
    for directory in 1..20 {
        let mut cluster = Cluster::of_nodes(vec![info(1, 1), info(2, directory)]);
        cluster.create_on("t", &[1]).unwrap();
        cluster.reassign("t", Some(&[2])).unwrap();
        assert_ne!(cluster.first("t").replicas, [info(2, directory).id]);
    }
}

#[test]
fn another_order_is_no_move_and_leaves_other_topics_untouched() {
    let mut cluster = Cluster::of(2);
    cluster.create_on("t", &[1, 2]).unwrap();
    cluster.create("other", 1, None).unwrap();
    let other = cluster.catalog.topic_named("other").unwrap().clone();
    cluster.reassign("t", Some(&[2, 1])).unwrap();
    assert_eq!((cluster.nodes_of("t"), cluster.first_move("t")), (vec![vec![2, 1]], None));
    assert!(Arc::ptr_eq(&other, cluster.catalog.topic_named("other").unwrap()));
}

#[test]
fn cancelling_returns_to_the_settled_replicas_and_deleting_drops_the_move() {
    let mut cluster = Cluster::of(3);
    cluster.create_on("t", &[1, 2]).unwrap();
    let created = cluster.first("t");
    assert_eq!(cluster.reassign("t", None), Err(E::NO_REASSIGNMENT_IN_PROGRESS));
    cluster.reassign("t", Some(&[3])).unwrap();
    assert_eq!([(); 2].map(|()| cluster.reassign("t", None)), [Ok(()), Err(E::NO_REASSIGNMENT_IN_PROGRESS)]);
    assert_eq!((cluster.first("t"), nodes(&cluster.first_move("t").unwrap().leaving)), (created, vec![3]));
    cluster.ask(Request::DeleteTopic(TopicRef::Name("t".into()))).unwrap();
    assert_eq!(cluster.catalog.moves().count(), 0);
}

#[test]
fn a_target_must_be_distinct_nodes_that_exist() {
    let mut cluster = Cluster::of(2);
    cluster.create_on("t", &[1]).unwrap();
    for target in [&[][..], &[2, 2], &[3], &[-1]] {
        assert_eq!(cluster.reassign("t", Some(target)), Err(E::INVALID_REPLICA_ASSIGNMENT), "{target:?}");
    }
    assert_eq!(cluster.reassign("missing", Some(&[1])), Err(E::UNKNOWN_TOPIC_OR_PARTITION));
}

fn grow(cluster: &mut Cluster, count: i32, assignments: Option<&[&[NodeId]]>) -> Answer {
    let assignments = assignments.map(|all| all.iter().map(|nodes| nodes.to_vec()).collect());
    cluster.ask(Request::CreatePartitions { topic: "t".into(), count, assignments, validate_only: false }).map(drop)
}

#[test]
fn added_partitions_have_the_topics_factor_and_even_it_out() {
    let mut cluster = Cluster::of(4);
    assert_eq!(grow(&mut cluster, 2, None), Err(E::UNKNOWN_TOPIC_OR_PARTITION));
    cluster.create("t", 1, Some(2)).unwrap();
    let before = cluster.catalog.clone();
    for count in [i32::MIN, 0, 1] {
        assert_eq!(grow(&mut cluster, count, None), Err(E::INVALID_PARTITIONS));
    }
    assert_eq!(grow(&mut cluster, i32::MAX, None), Err(E::POLICY_VIOLATION));
    for assignments in [&[][..], &[&[1][..]], &[&[1, 1]], &[&[1, 5]], &[&[1, 2], &[1, 2]]] {
        assert_eq!(grow(&mut cluster, 2, Some(assignments)), Err(E::INVALID_REPLICA_ASSIGNMENT));
    }
    assert_eq!(cluster.catalog, before);

    grow(&mut cluster, 4, None).unwrap();
    assert_eq!(cluster.unevenness(cluster.catalog.topic_named("t").unwrap().partitions.iter()), [0, 0]);
    grow(&mut cluster, 5, Some(&[&[4, 2]])).unwrap();
    assert_eq!(cluster.nodes_of("t")[4], [4, 2]);
    assert_eq!(cluster.catalog.next_group(), before.next_group() + 4);
    assert!(cluster.catalog.topic_changes() > before.topic_changes());
}
