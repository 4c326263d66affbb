//! How evenly groups are spread, and how the controller gets there.

use std::collections::BTreeSet;

use proptest::{prelude::*, test_runner::RngSeed};
use semel_rules::{
    NodeId,
    controller::{MAX_COPYING_MOVES, NodeInfo},
};

use crate::cluster::{Cluster, info};

#[test]
fn default_factors_grow_with_the_cluster_and_chosen_ones_stay() {
    let mut cluster = Cluster::of(1);
    cluster.create("default", 8, None).unwrap();
    cluster.create("chosen", 8, Some(1)).unwrap();
    cluster.create_on("by-hand", &[1]).unwrap();
    cluster.create("reassigned", 1, None).unwrap();
    cluster.reassign("reassigned", Some(&[1])).unwrap();
    for (node, factor) in [(2, 2), (3, 3), (4, 3)] {
        cluster.join(info(node, 1)).unwrap();
        cluster.come_to_rest();
        assert!(cluster.nodes_of("default").iter().all(|nodes| nodes.len() == factor));
        assert!(cluster.catalog.coordinator_shards().iter().all(|shard| shard.replicas.len() == factor));
        assert!(cluster.nodes_of("chosen").iter().all(|nodes| nodes.len() == 1));
        assert_eq!(["by-hand", "reassigned"].map(|name| cluster.nodes_of(name)), [[[1]], [[1]]]);
    }
}

#[test]
fn a_node_that_is_down_gets_only_what_the_factor_needs_and_never_leads() {
    let mut cluster = Cluster::of(3);
    cluster.stop(2);
    cluster.create("two", 6, Some(2)).unwrap();
    cluster.create("three", 6, None).unwrap();
    assert!(!cluster.nodes_of("two").concat().contains(&2));
    assert!(cluster.nodes_of("three").iter().all(|nodes| nodes[2] == 2));
}

#[test]
fn balancing_waits_for_every_node_and_moves_little_a_bounded_number_at_a_time() {
    let mut cluster = Cluster::of(3);
    ["a", "b", "c", "d"].iter().for_each(|name| cluster.create(name, 200, None).unwrap());
    cluster.stop(1);
    cluster.join(info(4, 1)).unwrap();
    cluster.come_to_rest();
    assert!(cluster.placements().all(|placed| placed.nodes().all(|node| node != 4)));

    cluster.up.push(info(1, 1).id);
    let mut waves = Vec::new();
    while cluster.catalog.is_rebalancing() && waves.len() < 10 {
        cluster.tick();
        cluster.fail_over();
        cluster.tick();
        waves.push(cluster.catalog.moves().count());
        cluster.settle();
    }
    assert_eq!((waves[0], waves.iter().sum()), (MAX_COPYING_MOVES, (800 + 16) * 3 / 4));
    for topic in cluster.catalog.topics() {
        assert!(cluster.unevenness(topic.partitions.iter()).iter().all(|lead| *lead <= 2));
    }
}

#[derive(Debug, Clone)]
enum Step {
    Create(i32, Option<i16>),
    Join,
    Remove(usize),
    Settle,
    FailOver,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        3 => (1..40, prop::option::of(1..=3_i16)).prop_map(|(count, factor)| Step::Create(count, factor)),
        2 => Just(Step::Join),
        1 => any::<usize>().prop_map(Step::Remove),
        2 => Just(Step::Settle),
        1 => Just(Step::FailOver),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_history_ends_even_and_spread_over_the_racks(
        racks in 1..=4,
        founders in 1..=6,
        steps in prop::collection::vec(step(), 0..16),
    ) {
        let racked = |node: NodeId| NodeInfo { rack: Some(format!("r{}", node % racks)), ..info(node, 1) };
        let mut cluster = Cluster::of_nodes((1..=founders).map(racked).collect());
        for (number, step) in (0..).zip(steps.into_iter().chain([Step::Join])) {
            let nodes = cluster.catalog.nodes();
            let newcomer = (1..).find(|node| cluster.up.iter().all(|known| known.node() != *node)).unwrap();
            match step {
                Step::Create(count, factor) => drop(cluster.create(&format!("t{number}"), count, factor)),
                Step::Join => cluster.join(racked(newcomer)).unwrap(),
                Step::Remove(turn) => drop(cluster.remove(nodes[turn % nodes.len()].node())),
                Step::Settle => cluster.settle(),
                Step::FailOver => cluster.fail_over(),
            }
        }
        cluster.come_to_rest();

        prop_assert!(!cluster.catalog.is_rebalancing());
        let nodes = crate::cluster::nodes(cluster.catalog.nodes());
        let racks_of = |nodes: &[NodeId]| BTreeSet::from_iter(nodes.iter().map(|node| node % racks));
        for placed in cluster.placements() {
            let held = Vec::from_iter(placed.nodes());
            prop_assert_eq!(BTreeSet::from_iter(&held).len(), held.len());
            prop_assert_eq!(racks_of(&held).len(), held.len().min(racks_of(&nodes).len()), "{:?}", held);
        }
        // A node in a small rack must hold more than its share.
        let sizes = racks_of(&nodes).into_iter().map(|rack| nodes.iter().filter(|node| *node % racks == rack).count());
        let [replicas, leaders] = cluster.unevenness(cluster.placements());
        if BTreeSet::from_iter(sizes).len() == 1 {
            prop_assert!(replicas <= 1 && leaders <= 2, "{replicas} replicas and {leaders} leaders apart");
        }
    }

    #[test]
    fn new_topics_are_even_from_the_start(
        nodes in 1..=9,
        topics in prop::collection::vec((1..30, 1..=3_i32), 1..12),
    ) {
        let mut cluster = Cluster::of(nodes);
        for (number, (count, factor)) in topics.into_iter().enumerate() {
            cluster.create(&format!("t{number}"), count, Some(factor.min(nodes) as i16)).unwrap();
        }
        for topic in cluster.catalog.topics() {
            let [replicas, leaders] = cluster.unevenness(topic.partitions.iter());
            prop_assert!(replicas <= 2 && leaders <= 1, "{replicas} replicas and {leaders} leaders apart in {topic:?}");
        }
        let [replicas, leaders] = cluster.unevenness(cluster.placements());
        prop_assert!(replicas <= 4 && leaders <= 2, "{replicas} replicas and {leaders} leaders apart");
    }
}
