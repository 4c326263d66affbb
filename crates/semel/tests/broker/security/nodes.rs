//! Mutual TLS on the peer port.

use security::sasl::{Hash, Mechanism};
use wire::messages::metadata::MetadataRequest;

use super::*;

const PEER_TLS: &str = "semel.peer.security.protocol=SSL";

fn certified(id: i32, authority: &Authority, name: &str, principals: &str) -> Node {
    let listed = format!("semel.peer.principals={principals}");
    Node::launched_by(id, |launcher| authority.equip(launcher, name).set(PEER_TLS).set(&listed))
}

#[test]
fn records_and_users_are_replicated_over_tls() {
    let authority = Authority::new();
    let nodes = [1, 2, 3].map(|id| {
        authority.issue(&format!("node{id}"), &format!("/O=Shop/CN=node{id}"));
        let mut node =
            certified(id, &authority, &format!("node{id}"), "CN=node1,O=Shop; User:CN=node2,O=Shop;CN=node3,O=Shop");
        let listeners = format!("listeners=PLAINTEXT://{},SASL_PLAINTEXT://127.0.0.1:0", node.client_port.address);
        node.launcher = node.launcher.set(&listeners).set(ALL_MECHANISMS);
        node
    });
    let peers = nodes.each_ref().map(|node| format!("{}@{}", node.id, node.peer_port.address)).join(",");
    // Without relays, which cannot read whom a TLS connection is from.
    let mut cluster = Cluster::default();
    cluster.nodes.extend(nodes.map(|node| (node.id, node)));
    cluster.nodes.values_mut().for_each(|node| _ = node.spawn_with(&["--peers", &peers]));
    cluster.nodes.values_mut().for_each(|node| _ = node.process().await_address());
    let ([partition], mut router) = (cluster.partitions(3, &[]), cluster.router());
    cluster[1].client().add_user("ada", "former");

    // Node 3 must catch up, by more than any buffer on the way holds.
    cluster[3].stop();
    let (value, mut end) = ("x".repeat(100_000), 0);
    eventually("the records are stored", || {
        let leader = cluster[router.leader_of(&partition)].client();
        end = leader.produce(&partition, batch(&[&value])).map_or(end, |offset| offset + 1);
        end >= 30
    });
    let renewed = [upsertion("ada", Hash::Sha256, "sesame")];
    eventually("the password is changed", || {
        // An attempt that times out may take effect all the same, and then the next has nothing to delete.
        let client = cluster[1].client();
        let _ = client.alter_user(&[("ada", Hash::Sha512)], &renewed);
        client.users(&["ada"]).is_ok_and(|found| found[0].1 == Ok(vec![Hash::Sha256.code()]))
    });
    cluster[3].resume();
    let address = cluster[3].process().word_after("the listener SASL_PLAINTEXT is at ").unwrap();
    let admits = |password| Client::of_semel(&address).log_in(Mechanism::Plain, "ada", password).is_ok();
    assert_eq!([admits("former"), admits("sesame")], [false, true]);
    cluster[3].client().await_partition(&partition, "all are in sync", |known| known.isr_nodes.len() == 3);
    eventually("node 3 leads", || {
        let _ = cluster[3].client().reassign(&partition, Some(&[3, 1, 2]));
        let _ = cluster[3].client().elect(&partition, PREFERRED);
        router.leader_of(&partition) == 3
    });
    assert!(cluster[3].client().read(&partition, Uncommitted) == vec![value; end as usize]);
}

#[test]
fn a_clients_certificate_from_the_same_authority_does_not_make_a_node() {
    let (authority, foreign) = (Authority::new(), Authority::new());
    authority.issue("ada", "/CN=ada");
    foreign.run(&format!("cp {} ca.crt", authority.path("ca.crt")));
    let mut first = certified(1, &authority, "broker", "");
    first.spawn_with(&[]).await_address();
    let seed = first.peer_port.address.clone();
    for (mut outsider, cause) in [
        (
            certified(2, &authority, "ada", "*"),
            "its certificate's subject, \"CN=ada\", is not in semel.peer.principals",
        ),
        (certified(3, &foreign, "broker", "*"), "invalid peer certificate"),
        (Node::new(4), "it does not speak TLS"),
    ] {
        outsider.spawn_with(&["--join", &seed]);
        first.await_log(cause);
        assert!(!outsider.process().log().contains("enrolled"));
    }

    // Nor does a node tell anything to a client that listens where a peer should.
    let mut lure = certified(5, &authority, "ada", "*");
    lure.spawn_with(&[]).await_address();
    let mut second = certified(6, &authority, "broker", "");
    second.spawn_with(&["--join", &lure.peer_port.address]);
    second.await_log("\"CN=ada\", is not in semel.peer.principals");
    second.kill();
    second.spawn_with(&["--join", &seed]).await_address();
    let nodes = |node: &Node| node.client().call(&MetadataRequest::default()).brokers.len();
    eventually("the node with the same subject has joined", || nodes(&first) == 2);
    assert_eq!(nodes(&lure), 1);
}

#[test]
fn two_empty_subjects_are_not_the_same() {
    let authority = Authority::new();
    ["node", "client"].iter().for_each(|name| authority.issue(name, "/"));
    let (mut node, mut outsider) = (certified(1, &authority, "node", ""), certified(2, &authority, "client", "*"));
    node.spawn_with(&[]).await_address();
    outsider.spawn_with(&["--join", &node.peer_port.address]);
    node.await_log("its certificate has an empty subject");
    assert_eq!(node.client().call(&MetadataRequest::default()).brokers.len(), 1);
}

#[test]
fn the_peer_port_has_settings_of_its_own_under_either_name() {
    let authority = Authority::new();
    let as_controller = ["controller.listener.names=CONTROLLER", "listener.security.protocol.map=CONTROLLER:SSL"];
    for (name, settings) in [("peer", &[PEER_TLS][..]), ("controller", &as_controller)] {
        let equip = |launcher| {
            (settings.iter().fold(launcher, |launcher: Launcher, setting| launcher.set(setting)))
                .set(&format!("listener.name.{name}.ssl.keystore.location={}", authority.path("broker.pem")))
                .set(&format!("listener.name.{name}.ssl.truststore.location={}", authority.path("ca.crt")))
        };
        let (mut first, mut second, mut plain) =
            (Node::launched_by(1, equip), Node::launched_by(2, equip), Node::new(3));
        first.spawn_with(&[]).await_address();
        second.spawn_with(&["--join", &first.peer_port.address]).await_address();
        plain.spawn_with(&["--join", &first.peer_port.address]);
        first.await_log("it does not speak TLS");
    }
}

#[test]
fn an_open_peer_port_off_loopback_must_be_asked_for() {
    let launcher = || Launcher::new().flag("--peer-listen", "0.0.0.0:0").flag("--advertise", "127.0.0.1:1");
    launcher().spawn().await_exit().assert(2, &["semel.peer.security.protocol must be set"]);
    launcher().set(PEER_TLS).spawn().await_exit().assert(2, &["ssl.keystore.location", "PEER"]);
    launcher().set("semel.peer.security.protocol=PLAINTEXT").start().stop();
}
