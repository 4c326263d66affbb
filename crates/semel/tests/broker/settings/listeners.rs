//! Named listeners, and the addresses that their clients are told.

use wire::messages::{describe_cluster::DescribeClusterRequest, metadata::MetadataRequest};

use super::{through, with_two_listeners};
use crate::support::*;

fn brokers(client: &Client) -> Vec<String> {
    let listed = client.call(&MetadataRequest::default()).brokers;
    let listed = Vec::from_iter(listed.iter().map(|node| format!("{}:{}", node.host, node.port)));
    let described = client.call(&DescribeClusterRequest::default()).brokers;
    assert!(described.iter().all(|node| listed.contains(&format!("{}:{}", node.host, node.port))));
    listed
}

#[test]
fn each_listener_serves_the_same_records_under_its_own_address() {
    let semel = with_two_listeners(Launcher::new()).set("advertised.listeners=OUTER://outer.example:7").start();
    let [inner, outer] = ["INNER", "OUTER"].map(|name| through(&semel.process, name));
    assert_eq!(brokers(&inner), [inner.address.as_str()]);
    assert_eq!(brokers(&outer), ["outer.example:7"]);
    let coordinator = outer.find_coordinator(0, "group").unwrap();
    assert_eq!((coordinator.host.as_str(), coordinator.port), ("outer.example", 7));

    let partition = inner.partition();
    outer.append(&partition, &["a"]);
    assert_eq!(inner.read(&partition, Committed), ["a"]);
}

#[test]
fn listeners_that_cannot_work_stop_the_start() {
    let cases = [
        ("listeners=localhost:9092", "a list of NAME://HOST:PORT"),
        ("listeners=A://:1,a://:2", "names A only once"),
        ("listeners=INNER://127.0.0.1:0", "gives the listener INNER no protocol"),
        ("listeners=PLAINTEXT://127.0.0.1:1,SSL://127.0.0.1:1", "PLAINTEXT and SSL the same address"),
        ("listener.security.protocol.map=PLAINTEXT:TLS", "a list of NAME:PROTOCOL"),
        ("advertised.listeners=OUTER://outer.example:7", "names OUTER, which is not in listeners"),
        ("advertised.listeners=PLAINTEXT://0.0.0.0:7", "nobody can connect"),
        ("controller.listener.names=PLAINTEXT", "has none for clients"),
        ("listener.name.plaintext.max.connections=many", "listener.name.plaintext.max.connections cannot be \"many\""),
        ("listener.name.plaintext.num.partitions=2", "there is no setting"),
    ];
    for (setting, phrase) in cases {
        let launcher = Launcher::new().set(setting);
        launcher.spawn().await_exit().assert(2, &[phrase]);
        assert!(!launcher.data().exists(), "{setting}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_client_is_told_every_nodes_address_on_its_own_listener() {
    let ports = [(); 3].map(|()| Port::reserve().unwrap());
    let mut nodes = [1, 2, 3].map(Node::new);
    let peers = Vec::from_iter(nodes.iter().map(|node| format!("{}@{}", node.id, node.peer_port.address))).join(",");
    for (node, outer) in nodes.iter_mut().zip(&ports) {
        let mut listeners = format!("listeners=INNER://{}", node.client_port.address);
        let mut advertised = "advertised.listeners=".to_owned();
        if node.id < 3 {
            listeners += &format!(",OUTER://{}", outer.address);
            advertised += &format!("OUTER://n{}.example:7", node.id);
        }
        let protocols = "listener.security.protocol.map=INNER:PLAINTEXT,OUTER:PLAINTEXT";
        node.spawn_with(&["--peers", &peers, "--set", &listeners, "--set", &advertised, "--set", protocols]);
    }
    nodes.iter_mut().for_each(|node| drop(node.process().await_address()));
    let (inner, outer) = (nodes[0].client(), through(nodes[0].process(), "OUTER"));
    assert_eq!(brokers(&inner), nodes.each_ref().map(|node| node.client_port.address.clone()));
    assert_eq!(brokers(&outer), ["n1.example:7", "n2.example:7"]);

    let first = inner.create(new_topic("spread", 3, &[]));
    let led_by = |node| {
        let mut found = None;
        eventually("the node leads a partition", || {
            let mut partitions = (0..3).map(|index| first.sibling(index));
            found = partitions.find(|one| inner.describe_partition(one).is_some_and(|known| known.leader_id == node));
            found.is_some()
        });
        found.unwrap()
    };
    let partition = led_by(2);
    eventually("a refusal points to the leader", || {
        let hints = outer.call(&produce_request(&[(&partition, batch(&["a"]))])).node_endpoints;
        hints.iter().map(|node| (node.host.as_str(), node.port)).eq([("n2.example", 7)])
    });
    outer.await_partition(&led_by(3), "its leader lacks the listener", |known| {
        (known.error_code, known.leader_id) == (ErrorCode::LISTENER_NOT_FOUND, -1)
    });
}
