//! `semel cluster status` and `semel cluster remove-node`.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::process::Command;

use crate::support::*;

/// The exit status, and what it printed to either stream.
fn run(arguments: &[&str], bootstrap: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_semel"));
    let output = command.arg("cluster").args(arguments).args(["--bootstrap", bootstrap]).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[track_caller]
fn expect(arguments: &[&str], bootstrap: &str, status: i32, phrase: &str) {
    let (found, printed) = run(arguments, bootstrap);
    assert!(found == status && printed.contains(phrase), "status {found}:\n{printed}");
}

/// As JSON without whitespace.
fn status(bootstrap: &str) -> String {
    let (status, printed) = run(&["status", "--json"], bootstrap);
    assert_eq!(status, 0, "{printed}");
    printed.split_whitespace().collect()
}

#[test]
fn a_lone_node_is_shown_and_cannot_be_removed() {
    let broker = Launcher::new().set("broker.rack=east").start();
    broker.partitions::<2>();
    let address = &broker.address;
    let node =
        format!(r#""id":1,"address":"{address}","rack":"east","up":true,"draining":false,"replicas":2,"leaders":2"#);
    let lists = r#""under_replicated":[],"leaderless":[],"moving":[]"#;
    let shown = status(address);
    assert!(shown.ends_with(&format!(r#""controller":1,"nodes":[{{{node}}}],"partitions":2,{lists}}}"#)), "{shown}");
    expect(&["status"], address, 0, &format!("1     {address}  east  up     2         2\n"));
    expect(&["remove-node", "1"], address, 1, "node 1 is the cluster's last");
    expect(&["remove-node", "2"], address, 1, "the cluster has no node 2");
    expect(&["remove-node", "one"], address, 2, "<N>");
    expect(&["status"], "no-port", 2, "HOST:PORT");
}

#[test]
fn an_address_without_a_broker_is_named_or_passed_over() {
    let (closed, broker) = (Port::reserve().unwrap(), Semel::start());
    let [silent, foreign] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [silent_address, foreign_address] = [&silent, &foreign].map(|listener| listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut stream, _) = foreign.accept().unwrap();
        stream.write_all(b"HTTP/1.1 400 Bad Request\r\n").unwrap();
        stream.read_to_end(&mut Vec::new())
    });
    expect(&["status"], &closed.address, 1, &format!("cannot reach a broker at {}", closed.address));
    expect(&["status"], &foreign_address.to_string(), 1, "does not speak Kafka's protocol");
    expect(&["remove-node", "1"], &silent_address.to_string(), 1, &format!("{silent_address} (it stayed silent)"));
    expect(&["status"], &format!("{},{silent_address},{}", closed.address, broker.address), 0, "Controller  node 1");
}

#[test]
fn a_drain_that_waits_for_a_dead_nodes_only_replica_is_shown_and_ends_when_it_returns() {
    let mut cluster = Cluster::start();
    let ([shared], [sole]) = (cluster.partitions(3, &[]), cluster.partitions(1, &[]));
    cluster.router().append(&sole, &["kept"]);
    let dead = cluster.leader_of(&sole);
    let client = cluster[cluster.others(dead)[0]].client();
    expect(&["remove-node", &dead.to_string()], &client.address, 1, &format!("{} needs 3 nodes", shared.topic));
    client.delete_topic(&shared.topic).unwrap();
    cluster[dead].stop();
    eventually("the drain starts", || client.unregister(dead).is_ok());
    client.await_partition(&sole, "it has no leader", |known| known.error_code == ErrorCode::LEADER_NOT_AVAILABLE);
    eventually("its move is planned", || client.reassignment(&sole).is_some());

    let shown = status(&client.address);
    let listed = format!(r#"[{{"topic":"{}","partition":0,"#, sole.topic);
    for part in [
        format!(r#""{}","rack":null,"up":false,"draining":true"#, cluster[dead].client_port.address),
        format!(r#""under_replicated":{listed}"#),
        format!(r#""leaderless":{listed}"leader":null"#),
        format!(r#""moving":{listed}"#),
        format!(r#""removing":[{dead}]"#),
    ] {
        assert!(shown.contains(&part), "{part} is not in {shown}");
    }
    expect(&["status"], &client.address, 0, "down, draining");

    cluster[dead].spawn();
    cluster[dead].process().await_exit().assert(0, &[]);
    cluster.nodes.remove(&dead);
    assert_eq!(cluster.router().read(&sole, Committed), ["kept"]);
}

#[test]
fn a_node_can_be_removed_through_itself() {
    let mut cluster = Cluster::start();
    cluster.partitions::<3>(-1, &[]);
    expect(&["remove-node", "3"], &cluster[3].client_port.address, 0, "Node 3 is removed.");
    cluster[3].process().await_exit().assert(0, &[]);
    eventually("node 3 is not shown", || !status(&cluster[1].client_port.address).contains(r#""id":3"#));
}
