//! Nodes that are added and removed, and replicas that move.

use std::process::Command;

use wire::messages::alter_partition_reassignments::{
    AlterPartitionReassignmentsRequest, ReassignablePartition, ReassignableTopic,
};
use wire::messages::create_topics::CreatableTopic;

use super::load::under_load;
use crate::support::*;

#[test]
fn a_lone_node_with_data_grows_into_a_cluster_that_outlives_it() {
    let mut lone = Node::new(1);
    lone.resume();
    let client = lone.client();
    let partition = client.create(CreatableTopic { replication_factor: -1, ..new_topic("old", 1, &[]) });
    let values = Vec::from_iter((0..30).map(|number| format!("{number:50000}")));
    client.append(&partition, &values);
    let (group, mut open) = (client.new_group(), client.transactor(Protocol::Second));
    client.write(&mut open, &partition, &["open"]);
    client.stage(&open, &group, &partition, 7).unwrap();
    lone.stop();

    lone.spawn_with(&[]).await_address();
    let mut cluster = Cluster::default();
    cluster.nodes.insert(1, lone);
    cluster.join(2, 1);
    cluster.join(3, 2);
    cluster[3].await_replicas();
    cluster.await_in_sync(&partition, &[1, 2, 3]);

    // It lists no peers, and must not take an empty disk for a new cluster.
    cluster[1].kill();
    cluster[1].wipe();
    cluster[1].resume();
    cluster[1].await_replicas();
    remove_node(&mut cluster, 1);

    let mut router = cluster.router();
    router.end(&mut open, Commit);
    assert_eq!(router.settled_offset(&group, &partition), 7);
    let expected = [values, vec!["open".into()]].concat();
    eventually("the commit is readable", || router.read(&partition, Committed) == expected);
}

/// Returns it once it has ended by itself.
fn remove_node(cluster: &mut Cluster, id: i32) -> Node {
    let bootstrap = &cluster[cluster.others(id)[0]].client_port.address;
    let arguments = ["cluster", "remove-node", &id.to_string(), "--bootstrap", bootstrap];
    let output = Command::new(env!("CARGO_BIN_EXE_semel")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let mut removed = cluster.nodes.remove(&id).unwrap();
    removed.process().await_exit().assert(0, &["was removed from the cluster"]);
    removed
}

#[test]
fn a_node_is_added_and_another_removed_under_load() {
    under_load(&mut Cluster::start(), |cluster, load| {
        cluster.join(4, 3);
        load.advance();
        let mut removed = remove_node(cluster, 2);
        for partition in load.plain {
            cluster.await_in_sync(partition, &[1, 3, 4]);
        }
        removed.spawn().await_exit().assert(1, &["node 2 was removed from the cluster", "--join"]);
        cluster[1].kill();
    });
}

#[test]
fn a_cluster_that_has_shrunk_to_one_node_runs_without_a_peer_port() {
    let mut cluster = Cluster::start();
    let ([partition], mut router) = (cluster.partitions(-1, &[]), cluster.router());
    let mut open = router.transactor(Protocol::Second);
    router.write(&open, &partition, "open");
    remove_node(&mut cluster, 3);
    remove_node(&mut cluster, 2);
    cluster[1].kill();
    cluster[1].flags.clear();
    cluster[1].resume();

    let mut router = cluster.router();
    router.end(&mut open, Commit);
    router.append(&partition, &["alone"]);
    assert_eq!(router.read(&partition, Committed), ["open", "alone"]);
}

#[test]
fn a_sole_replica_moves_with_its_records_and_producers() {
    let cluster = Cluster::start();
    let ([partition], mut router) = (cluster.partitions(1, &[]), cluster.router());
    let values = Vec::from_iter((0..30).map(|number| format!("{number:50000}")));
    router.append(&partition, &values[..29]);
    let last = router.idempotent_producer().batch(0, &values[29..]);
    router.produce(&partition, last.clone());
    let old = router.leader_of(&partition);
    let new = cluster.others(old)[0];

    let partitions = vec![ReassignablePartition { partition_index: 0, replicas: Some(vec![new]) }];
    let topics = vec![ReassignableTopic { name: partition.topic.clone(), partitions }];
    let reply = cluster[old].client().call(&AlterPartitionReassignmentsRequest { topics, ..Default::default() });
    assert_eq!(reply.responses[0].partitions[0].error_code, ErrorCode::NONE);
    cluster.await_in_sync(&partition, &[new]);
    assert_eq!(router.produce(&partition, last), 29);
    assert!(router.read(&partition, Committed) == values);
    eventually("the old node deletes its copy", || cluster[old].launcher.files_of(&partition, "segment").is_empty());
}
