//! The commands find each partition's leader and each coordinator, whichever node they are given.

use super::*;

#[test]
fn commands_reach_every_node_and_follow_a_failover() {
    let mut cluster = Cluster::start();
    let partitions = cluster.partitions::<6>(3, &[]);
    let (entry, topic) = (cluster[1].client(), &partitions[0].topic);
    let input = String::from_iter((0..60).map(|number| format!("{number}:{number}\n")));
    let names = Vec::from_iter((0..6).map(|number| format!("name-{number}")));
    entry.pipe(&input, &format!("produce {topic} -K :")).says(0, &["Stored 60 records"]);
    for name in &names {
        entry.run(&format!("group seek {name} --topic {topic} --to start")).says(0, &[]);
    }
    let mut open = entry.begin(&format!("produce {topic} -K : --transactional-id teller"));
    open.feed(&input);
    eventually("it is written", || entry.report("group describe name-0")["held"] == 60);
    drop(open);

    let dead = entry.report("txn describe teller")["coordinator"].as_i64().unwrap() as i32;
    cluster[dead].kill();
    let entry = cluster[cluster.others(dead)[0]].client();
    // On a loaded machine an election can outlast one command's patience.
    eventually("the abort gets through", || {
        let ran = entry.run("txn abort teller");
        ran.status == Some(0) || ran.errors.contains("nothing to abort")
    });
    eventually("every group is listed with its lag", || {
        let listed = entry.run("group list").text();
        names.iter().all(|name| listed.lines().any(|row| row.split_whitespace().eq([name, "Empty", "0", "60", topic])))
    });
    assert_eq!(entry.consumed(topic).len(), 60);
}

#[test]
fn the_only_node_with_a_partition_is_not_removed() {
    let broker = Broker::start();
    broker.partition();
    let cause = if matches!(broker, Broker::Kafka(_)) { "would not move them" } else { "is the cluster's last" };
    broker.run("cluster remove-node 1").says(1, &[cause]);
}
