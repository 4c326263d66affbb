//! Founding, and where replicas and leaders are put.

use std::{
    collections::BTreeSet,
    thread::sleep,
    time::{Duration, Instant},
};

use wire::messages::{incremental_alter_configs::SET, metadata::MetadataRequest};

use crate::support::*;

#[test]
fn three_nodes_found_one_cluster_and_share_its_leaderships() {
    let cluster = Cluster::start();
    let partitions = cluster.partitions::<6>(-1, &[]);
    let addresses = Vec::from_iter(cluster.nodes.values().map(|node| node.client_port.address.clone()));
    let mut cluster_ids = BTreeSet::new();
    for node in cluster.nodes.values() {
        let known = node.client().call(&MetadataRequest::default());
        assert_eq!(Vec::from_iter(known.brokers.iter().map(|one| format!("{}:{}", one.host, one.port))), addresses);
        cluster_ids.insert(known.cluster_id.unwrap());
        assert_eq!(node.client().describe_partition(&partitions[0]).unwrap().replica_nodes.len(), 3);
    }
    assert_eq!(cluster_ids.len(), 1);
    let mut leaders = partitions.map(|partition| cluster.leader_of(&partition));
    leaders.sort();
    assert_eq!(leaders, [1, 1, 2, 2, 3, 3]);
}

#[test]
fn founding_waits_for_every_listed_node() {
    let mut nodes = [1, 2, 3].map(Node::new);
    let peers = Vec::from_iter(nodes.iter().map(|node| format!("{}@{}", node.id, node.peer_port.address))).join(",");
    for node in &mut nodes[..2] {
        node.spawn_with(&["--peers", &peers]);
    }
    let missing = format!("{} does not answer", nodes[2].peer_port.address);
    nodes[0].await_log(&missing);
    nodes[0].stop();
    assert_eq!(std::fs::read_dir(nodes[0].launcher.data()).unwrap().count(), 0);

    nodes[0].spawn();
    nodes[2].spawn_with(&["--peers", &peers]);
    for node in &mut nodes {
        node.process().await_address();
    }
}

#[test]
fn replicas_are_spread_over_racks() {
    let rack_of = |node: i32| ["east", "west"][(node as usize - 1) / 2];
    let cluster = Cluster::start_with(4, |node, launcher| launcher.set(&format!("broker.rack={}", rack_of(node))));
    let (partitions, client) = (cluster.partitions::<8>(2, &[]), cluster[1].client());
    for broker in client.call(&MetadataRequest::default()).brokers {
        assert_eq!(broker.rack.as_deref(), Some(rack_of(broker.node_id)));
    }
    for partition in partitions {
        let replicas = client.describe_partition(&partition).unwrap().replica_nodes;
        assert_ne!(rack_of(replicas[0]), rack_of(replicas[1]));
    }
}

#[test]
fn a_node_that_returns_discards_nothing_by_the_settings_it_left_with() {
    let mut cluster = Cluster::start();
    let [partition] = cluster.partitions(1, &["retention.ms=4000"]);
    let (holder, written) = (cluster.leader_of(&partition), Instant::now());
    cluster.router().append(&partition, &["kept"]);
    cluster[holder].kill();
    let others = cluster.others(holder);
    let keep = || cluster[others[0]].client().alter(&partition.topic, &[(SET, "retention.ms=-1")]).is_ok();
    eventually("the setting is changed", keep);
    others.iter().for_each(|other| cluster[*other].kill());

    sleep(Duration::from_secs(4).saturating_sub(written.elapsed()));
    cluster[holder].spawn();
    // It leads the partition, and has time for many checks of retention.
    sleep(Duration::from_secs(2));
    others.iter().for_each(|other| _ = cluster[*other].spawn());
    assert_eq!(cluster.router().read(&partition, Committed), ["kept"]);

    let expire = || cluster[holder].client().alter(&partition.topic, &[(SET, "retention.ms=1")]).is_ok();
    eventually("the setting is changed again", expire);
    eventually("retention goes on", || cluster[holder].client().start_offset(&partition) == 1);
}
