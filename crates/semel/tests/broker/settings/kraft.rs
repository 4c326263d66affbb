//! Files that were written for Kafka's nodes, alone or in a cluster.

use std::net::TcpStream;

use wire::messages::{create_topics::CreatableTopic, metadata::MetadataRequest};

use super::{file_of, refusal_of, start_on};
use crate::support::*;

const SAMPLE: &str = include_str!("sample.properties");

fn port_of(port: &Port) -> &str {
    port.address.rsplit_once(':').unwrap().1
}

fn advertised(client: &Client) -> Vec<String> {
    client.call(&MetadataRequest::default()).brokers.iter().map(|one| format!("{}:{}", one.host, one.port)).collect()
}

/// On ports and in a directory of the test's own.
fn sample_for(launcher: &Launcher, [clients, controller]: &[Port; 2]) -> String {
    let sample = SAMPLE.replace(":9092", ":{clients}").replace(":9093", &format!(":{}", port_of(controller)));
    sample.replace("{clients}", port_of(clients)).replace("/tmp/kraft-combined-logs", launcher.data().to_str().unwrap())
}

#[test]
fn kafkas_sample_starts_alone_and_opens_no_port_for_peers() {
    let (launcher, ports) = (Launcher::new(), [(); 2].map(|()| Port::reserve().unwrap()));
    let mut process = launcher.spawn_only(&[file_of(&launcher, sample_for(&launcher, &ports))]);
    process.await_address();
    let client = Client::of_semel(&ports[0].address);
    assert_eq!(advertised(&client), [format!("localhost:{}", port_of(&ports[0]))]);
    client.append(&client.partition(), &["a"]);
    assert!(TcpStream::connect(&ports[1].address).is_err() && launcher.data().join("semel.properties").exists());
    let log = process.log();
    for name in ["process.roles", "controller.quorum.bootstrap.servers", "controller.listener.names", "num.io.threads"]
    {
        assert_eq!(log.matches(name).count(), 1, "{name} in:\n{log}");
    }
    assert!(!log.contains("passed over") && !log.contains("one of several"), "{log}");
}

#[test]
fn flags_move_a_files_first_listener() {
    let semel = start_on(SAMPLE);
    assert_eq!(advertised(&semel), [semel.address.replace("127.0.0.1", "localhost")]);
    let mapped = SAMPLE.replace("PLAINTEXT://localhost:9092", "PLAINTEXT://outer.example:7");
    assert_eq!(advertised(&start_on(&mapped)), ["outer.example:7"]);
    let launcher = Launcher::new().flag("--advertise", "flag.example:8");
    let file = file_of(&launcher, mapped);
    assert_eq!(advertised(&launcher.argument(&file).start()), ["flag.example:8"]);
}

#[test]
fn the_voters_of_three_files_found_one_cluster() {
    let nodes = [4, 5, 6].map(|id| (id, Launcher::new(), [(); 2].map(|()| Port::reserve().unwrap())));
    let voters = Vec::from_iter(nodes.iter().map(|(id, _, [_, controller])| format!("{id}@{}", controller.address)));
    let mut processes = nodes.each_ref().map(|(id, launcher, ports)| {
        let text = sample_for(launcher, ports).replace("://:", "://127.0.0.1:")
            + &format!("node.id={id}\ncontroller.quorum.voters={}\n", voters.join(","));
        launcher.spawn_only(&[file_of(launcher, text)])
    });
    for process in &mut processes {
        let client = Client::of_semel(&process.await_address());
        assert_eq!(
            advertised(&client),
            nodes.each_ref().map(|(.., ports)| format!("localhost:{}", port_of(&ports[0])))
        );
        let topic = CreatableTopic { replication_factor: -1, ..new_topic(&unique_name(), 1, &[]) };
        assert_eq!(client.try_create(topic).unwrap().replication_factor, 3);
        assert!(!process.log().contains("controller.quorum.voters has no effect"));
    }
}

#[test]
fn a_node_of_a_cluster_that_cannot_be_formed_never_starts_alone() {
    let (voters, bootstrap) = ("controller.quorum.voters", "controller.quorum.bootstrap.servers");
    for (more, phrase) in [
        ("process.roles=controller".to_owned(), "Semel has no separate controllers"),
        (format!("process.roles=broker\n{voters}=9@127.0.0.1:1"), "does not make node 1 a controller"),
        (format!("{voters}=2@127.0.0.1:1,3@127.0.0.1:2"), "does not make node 1 a controller"),
        (format!("{voters}=1@127.0.0.1:1,1@127.0.0.1:2"), "lists node id 1 twice"),
        (format!("{voters}=127.0.0.1:1"), "must be a list of ID@HOST:PORT"),
        (format!("{voters}=1@127.0.0.1:1,2@127.0.0.1:2\nlisteners=PLAINTEXT://:1"), "--peer-listen is needed"),
        (format!("{voters}=1@127.0.0.1:1,2@127.0.0.1:2\ninter.broker.listener.name=SSL"), "asks for SSL between nodes"),
        (format!("{bootstrap}=127.0.0.1:1,127.0.0.1:2"), "names other nodes, but not their ids"),
        ("process.roles=broker".into(), "names other nodes, but not their ids"),
        ("offsets.topic.replication.factor=3".into(), "that offsets.topic.replication.factor needs"),
        (format!("{bootstrap}=\nzookeeper.connect=127.0.0.1:1,127.0.0.1:2"), "zookeeper.connect is that of a cluster"),
    ] {
        refusal_of(format!("{SAMPLE}{more}")).assert(2, &[phrase]);
    }
    let semel = start_on("broker.id=0\nzookeeper.connect=127.0.0.1:1");
    assert!(semel.process.log().contains("this node runs alone"));
}
