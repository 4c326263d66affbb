use serde_json::json;

use super::*;

fn lag(broker: &Client, group: &str) -> Value {
    let described = broker.report(&format!("group describe {group}"));
    json!([described["lag"], described["lag_is_estimate"], described["held"]])
}

#[test]
fn lag_counts_only_records_that_a_consumer_will_get() {
    let broker = Broker::start();
    let (partition, group) = (broker.partition(), broker.new_group());
    broker.transact(&partition, &["a", "b", "c"], Commit);
    broker.transact(&partition, &["x", "y"], Abort);
    broker.transact(&partition, &["d"], Commit);
    broker.transact(&partition, &["z"], Abort);
    for (offset, records) in [(0, 4), (1, 3), (5, 1), (8, 0), (11, 0)] {
        broker.commit_offset(&group, &partition, offset).unwrap();
        assert_eq!(lag(&broker, &group.group), json!([records, false, 0]), "from {offset}");
    }
    broker.commit_offset(&group, &partition, 1).unwrap();
    broker.delete_records(&partition, 2).unwrap();
    broker.open_transaction(&partition, &["e", "f", "g"]);
    assert_eq!(lag(&broker, &group.group), json!([5, true, 3]));
    broker
        .run(&format!("group describe {}", group.group))
        .says(0, &["~5, 3 of it behind an open transaction", " 0 1 11 14 ~5"]);
    broker.run("group list").says(0, &[&format!("\n{} Empty 0 ~5 {}\n", group.group, partition.topic)]);
}

#[test]
fn lag_passes_over_dropped_duplicates_and_is_an_estimate_when_it_is_large() {
    let broker = Semel::start();
    let (partition, group) = (broker.partition_with(&["dedup.window.ms=600000"]), broker.new_group());
    broker.commit_offset(&group, &partition, 0).unwrap();
    broker.produce(&partition, batch(&["a#1", "a#1", "b#2"])).unwrap();
    broker.append(&partition, &["b#2"]);
    assert_eq!(lag(&broker, &group.group), json!([2, false, 0]));
    assert_eq!(broker.consumed(&partition.topic), ["a#1", "b#2"]);
    broker.append(&partition, &vec!["x".repeat(250_000); 40]);
    assert_eq!(lag(&broker, &group.group), json!([42, true, 0]));
}

#[test]
fn members_of_both_protocols_are_shown_and_keep_their_group_from_changing() {
    let broker = Broker::start();
    let (partition, classic) = (broker.partition(), unique_name());
    broker.append(&partition, &["a"]);
    let reader = broker.begin(&format!("consume {} --group {classic}", partition.topic));
    eventually("it has joined", || reader.printed() == "a\n");
    let newer = broker.consumer_member(&partition).group;
    for (group, protocol, client) in [(&classic, "classic", "semel-consume"), (&newer, "consumer", "tester")] {
        let described = broker.report(&format!("group describe {group}"));
        assert_eq!((&described["protocol"], &described["state"]), (&json!(protocol), &json!("Stable")));
        let member = row(&described["members"], "client_id", client);
        assert_eq!(member["partitions"], json!([{"topic": partition.topic, "partition": 0}]));
        assert_eq!((&member["host"], &described["partitions"][0]["client_id"]), (&json!("127.0.0.1"), &json!(client)));
        broker.run(&format!("group seek {group} --to start")).says(1, &[client, "Stop its consumers first"]);
        broker.run(&format!("group delete {group}")).says(1, &["Stop its consumers first"]);
    }
}

#[test]
fn a_stopped_group_is_moved_and_deleted() {
    let broker = Broker::start();
    let ([first, second], group) = (broker.partitions(), broker.new_group());
    broker.append(&first, &["a", "b", "c"]);
    broker.append(&second, &["d"]);
    let seek = |flags: &str| broker.run(&format!("group seek {} --to {flags}", group.group));
    let offsets = || [&first, &second].map(|partition| broker.committed_offset(&group, partition).unwrap());
    seek("start").says(1, &["there is no group"]);
    seek(&format!("2 --topic {}", first.topic)).says(1, &["has offsets 0 to 1, and not 2", "--partition"]);
    seek(&format!("2 --topic {} --partition 0", first.topic)).says(0, &[" 0 - 2\n"]);
    seek("start --dry-run").says(0, &[" 0 2 0\n", "Nothing was changed"]);
    assert_eq!(offsets(), [2, -1]);

    let mut open = broker.open_transaction(&second, &["open"]);
    seek(&format!("end --topic {}", first.topic)).says(0, &[]);
    assert_eq!(offsets(), [3, 1]);
    broker.stage(&open, &group, &first, 1).unwrap();
    seek("start").says(1, &["an open transaction holds offsets"]);
    broker.end(&mut open, Abort);
    seek("1h").says(0, &[]);
    assert_eq!(offsets(), [0, 0]);

    broker.run(&format!("group delete {}", group.group)).says(0, &["Deleted"]);
    for action in ["describe", "delete"] {
        broker.run(&format!("group {action} {}", group.group)).says(1, &["there is no group", "semel group list"]);
    }
}
