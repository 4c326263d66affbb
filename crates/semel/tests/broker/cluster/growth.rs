//! Nodes that are added and removed, and replicas that move.

use std::process::Command;

use super::load::under_load;
use crate::support::*;

#[test]
fn a_lone_node_with_data_grows_into_a_cluster_that_outlives_it() {
    let mut lone = Node::new(1);
    lone.resume();
    let client = lone.client();
    let partition = client
        .create(wire::messages::create_topics::CreatableTopic { replication_factor: -1, ..new_topic("old", 1, &[]) });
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
    cluster.await_in_sync(&partition, &[1, 2, 3]);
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
