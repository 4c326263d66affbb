//! A newcomer that does not belong stops, and says why. The cluster goes on.

use std::fs;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use crate::support::*;

fn assert_serves(cluster: &mut Cluster) {
    assert!(cluster.nodes.values_mut().all(|node| node.process().is_running()));
    let [partition] = cluster.partitions(-1, &[]);
    cluster.router().append(&partition, &["a"]);
}

#[test]
fn wrong_flags_are_wrong_usage_and_create_nothing() {
    let ports = [(); 2].map(|()| Port::reserve().unwrap());
    let cases = [
        ("--peers 1@A", "--peer-listen"),
        ("--join B", "--peer-listen"),
        ("--peer-listen A --peers 1@A --join B", "cannot be used with"),
        ("--peer-listen A --peers A", "N@HOST:PORT"),
        ("--peer-listen A --peers 1@A,1@B", "lists node id 1 twice"),
        ("--peer-listen A --peers 1@A,2@A", "lists the address"),
        ("--peer-listen A --peers 2@A,3@B", "does not list this node's id, 1"),
    ];
    for (flags, phrase) in cases {
        let flags = flags.replace('A', &ports[0].address).replace('B', &ports[1].address);
        let (launcher, flags) = (Launcher::new(), Vec::from_iter(flags.split(' ').map(String::from)));
        launcher.spawn_with("127.0.0.1:0", &flags).await_exit().assert(2, &[phrase]);
        assert!(!launcher.data().exists(), "{flags:?}");
    }
}

#[test]
fn another_clusters_directory_and_another_list_are_refused() {
    let mut cluster = Cluster::start();
    let mut foreign = Node::new(4);
    foreign.resume();
    foreign.stop();
    let seed = cluster[2].peer_port.address.clone();
    foreign.spawn_with(&["--join", &seed]).await_exit().assert(1, &[&seed, "wrong cluster id"]);

    let mut unlisted = Node::new(4);
    let peers = format!("{},4@{}", cluster.peers(), unlisted.peer_port.address);
    unlisted.spawn_with(&["--peers", &peers]).await_exit().assert(1, &["peer lists differ", "use --join"]);
    assert_eq!(fs::read_dir(unlisted.launcher.data()).unwrap().count(), 0);
    let itself = unlisted.peer_port.address.clone();
    unlisted.spawn_with(&["--join", &itself]).await_exit().assert(1, &["--join names this node itself"]);
    assert_serves(&mut cluster);
}

#[test]
fn a_doubled_node_id_is_refused_with_an_empty_directory_or_a_copy() {
    let mut cluster = Cluster::start();
    let [mut empty, mut copy] = [3, 3].map(Node::new);
    cluster[3].stop();
    cluster[3].copy_data(&copy.launcher.data());
    cluster[3].resume();
    cluster.partitions::<3>(3, &[]);

    empty.spawn_with(&["--join", &cluster[1].peer_port.address]);
    copy.spawn_with(&["--peers", &cluster.peers()]);
    for double in [&mut empty, &mut copy] {
        double.process().await_exit().assert(1, &["node id 3 is already in use", "--node-id"]);
    }
    assert_serves(&mut cluster);
}

#[test]
fn a_replaced_directory_is_refused_and_stops_if_it_still_runs() {
    let mut cluster = Cluster::start();
    cluster[3].freeze();
    let mut successor = Node::new(3);
    successor.spawn_with(&["--join", &cluster[1].peer_port.address]).await_address();
    let mut replaced = cluster.nodes.insert(3, successor).unwrap();
    replaced.thaw();
    replaced.process().await_exit().assert(1, &["retired", "enrolled with another"]);
    replaced.spawn().await_exit().assert(1, &["refuses this one", "retired"]);
    assert_serves(&mut cluster);
}

#[test]
fn of_two_founders_with_different_lists_the_younger_stops() {
    let [mut elder, mut younger, absent] = [1, 2, 3].map(Node::new);
    let [one, two, three] = [&elder, &younger, &absent].map(|node| format!("{}@{}", node.id, node.peer_port.address));
    elder.spawn_with(&["--peers", &format!("{one},{two},{three}")]);
    elder.await_log("waiting for peers");
    younger.spawn_with(&["--peers", &format!("{one},{two}")]).await_exit().assert(1, &["peer lists differ", &three]);
    assert!(elder.process().is_running());
}

#[test]
fn another_protocol_version_is_refused_in_both_directions() {
    let preamble = |version: u16, node: i32| [&b"SEMELNET"[..], &version.to_be_bytes(), &node.to_be_bytes()].concat();
    let later_release = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut node = Node::new(1);
    node.spawn_with(&["--join", &later_release.local_addr().unwrap().to_string()]);
    let (mut dialled, _) = later_release.accept().unwrap();

    let mut caller = TcpStream::connect(&node.peer_port.address).unwrap();
    caller.write_all(&preamble(999, 2)).unwrap();
    let mut reply = Vec::new();
    caller.read_to_end(&mut reply).unwrap();
    assert!(reply.starts_with(&preamble(2, 1)));

    // It dials again if it has waited too long.
    eventually("the node stops", || {
        let _ = dialled.write_all(&preamble(999, 2));
        later_release.set_nonblocking(true).unwrap();
        if let Ok((again, _)) = later_release.accept() {
            dialled = again;
        }
        !node.process().is_running()
    });
    node.process().await_exit().assert(1, &["version 999 of the peer protocol", "same release"]);
}

#[test]
fn a_lone_node_shrugs_off_a_kafka_client_at_its_peer_port_and_stops_at_damage() {
    let mut node = Node::new(1);
    node.spawn_with(&[]).await_address();
    let lost = Client::of_semel(&node.peer_port.address);
    lost.send(&wire::messages::metadata::MetadataRequest::default());
    assert!(lost.is_closed());
    node.await_log("does not speak Semel's peer protocol");
    node.client().partition();

    node.stop();
    fs::remove_file(node.launcher.data().join("manifest")).unwrap();
    node.spawn().await_exit().assert(1, &["manifest is damaged", "Restore the data directory"]);
    assert!(!node.launcher.data().join("damaged-1").exists());
}

#[test]
fn a_node_of_a_cluster_does_not_start_without_its_peer_port() {
    let mut cluster = Cluster::start();
    cluster[2].stop();
    cluster[2].flags.clear();
    cluster[2].spawn().await_exit().assert(1, &["--peer-listen"]);
}
