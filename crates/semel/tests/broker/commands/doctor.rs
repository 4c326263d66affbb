//! Each finding is caused on a real broker.

use serde_json::json;

use super::*;
use crate::faults::shim::{Disk, Fault};

/// The test machine's own disk may be nearly full.
const DOCTOR: &str = "doctor --min-free 0";

#[track_caller]
fn findings(broker: &Client, flags: &str) -> Vec<Value> {
    let ran = broker.run(&format!("{DOCTOR} --json{flags}"));
    let findings = ran.json()["findings"].as_array().unwrap().clone();
    ran.says((!findings.is_empty()).into(), &[]);
    findings
}

#[track_caller]
fn only_finding(broker: &Client, flags: &str, kind: &str) -> Value {
    let mut found = Vec::new();
    eventually("there is a finding", || {
        found = findings(broker, flags);
        !found.is_empty()
    });
    assert!(found.len() == 1 && found[0]["kind"] == kind, "{found:#?}");
    found.remove(0)
}

#[test]
fn a_busy_broker_with_careful_clients_is_healthy() {
    let broker = Semel::start();
    let partition = broker.partition_with(&["dedup.window.ms=600000"]);
    let reader = broker.begin(&format!("consume {} --group careful", partition.topic));
    let producer = broker.idempotent_producer();
    for _ in 0..2 {
        broker.produce(&partition, producer.batch(0, &["retried"])).unwrap();
        broker.append(&partition, &["resent#1"]);
        broker.pipe("restarted\n", &format!("produce {} --transactional-id job", partition.topic)).says(0, &[]);
    }
    broker.pipe("a\n", &format!("produce {} --id 1", partition.topic)).says(0, &["dropped 1 duplicate"]);
    eventually("the group reads", || reader.printed().lines().count() == 4);
    let (mut teller, mut examining) = (broker.transactor(Protocol::Second), broker.begin(DOCTOR));
    for outcome in [Commit, Abort].into_iter().cycle() {
        broker.write(&mut teller, &partition, &["busy"]);
        if examining.child.try_wait().unwrap().is_some() {
            break;
        }
        broker.end(&mut teller, outcome);
    }
    let printed = examining.end().says(0, &["No problem found."]).text();
    assert_eq!(printed.lines().count(), 1, "{printed}");
    assert_eq!(findings(&broker, ""), [] as [Value; 0]);
}

#[test]
fn the_transaction_that_blocks_a_group_is_named_and_its_cure_works() {
    let broker = Semel::start();
    let ([blocked, free], stuck, other) = (broker.partitions(), broker.new_group(), broker.new_group());
    broker.transact(&blocked, &["before"], Commit);
    broker.commit_offset(&stuck, &blocked, 1).unwrap();
    broker.commit_offset(&other, &free, 0).unwrap();
    let name = "-it's; $(odd)\n";
    let producer = broker.init_producer(Some(name), 600_000, Producer::NONE).unwrap();
    broker.write(&mut Transactor::named(name.into(), Protocol::First).with_producer(producer), &blocked, &["open"]);
    assert_eq!(findings(&broker, " --open-for 9m"), [] as [Value; 0]);

    let finding = only_finding(&broker, " --open-for 200ms", "open_transaction");
    assert_eq!((&finding["transactional_id"], &finding["groups"]), (&json!(name), &json!([stuck.group])));
    assert!(finding["age_ms"].as_i64().unwrap() >= 200);
    let place = format!("consumers of {}-0 at offset 2", blocked.topic);
    let phrases = ["client \"tester\" at 127.0.0.1 has been open for", &place, &stuck.group, "1 problem found"];
    let printed = broker.run(&format!("{DOCTOR} --open-for 0s")).says(1, &phrases).text();
    let cure =
        printed.split('`').nth(1).unwrap().replace("semel txn", &format!("\"$0\" txn --bootstrap {}", broker.address));
    assert!(Command::new("bash").args(["-c", &cure, env!("CARGO_BIN_EXE_semel")]).output().unwrap().status.success());
    assert_eq!(findings(&broker, " --open-for 0s"), [] as [Value; 0]);
}

#[test]
fn a_producer_without_idempotence_is_named() {
    let broker = Semel::start();
    let partition = broker.partition();
    broker.append(&partition, &["plain"]);
    assert_eq!(only_finding(&broker, "", "no_idempotence")["topics"], json!([partition.topic]));
    broker.run(DOCTOR).says(1, &["\"tester\" at 127.0.0.1", "enable.idempotence=true"]);
}

#[test]
fn a_sequence_out_of_order_is_named() {
    let broker = Semel::start();
    let (partition, producer) = (broker.partition(), broker.idempotent_producer());
    broker.produce(&partition, producer.batch(0, &["a"])).unwrap();
    assert_eq!(broker.produce(&partition, producer.batch(5, &["b"])), Err(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER));
    only_finding(&broker, "", "out_of_order");
    broker.run(DOCTOR).says(1, &["had 1 batch refused", &format!("producer {} on {}-0", producer.id, partition.topic)]);
}

#[test]
fn two_live_producers_with_one_id_are_named() {
    let broker = Semel::start();
    let partition = broker.partition();
    let first = broker.open_transaction(&partition, &["a"]);
    broker.pipe("b\n", &format!("produce {} --transactional-id {}", partition.topic, first.name)).says(0, &[]);
    assert_eq!(broker.try_end(&first, Commit), Err(ErrorCode::PRODUCER_FENCED));
    assert_eq!(only_finding(&broker, "", "fencing")["transactional_id"], first.name);
    broker.run(DOCTOR).says(1, &["\"tester\" at", "\"semel-produce\" at", "a transactional.id of its own"]);
}

#[test]
fn a_client_that_keeps_taking_producer_ids_is_named() {
    let broker = Semel::start();
    (0..99).for_each(|_| _ = broker.idempotent_producer());
    assert_eq!(findings(&broker, ""), [] as [Value; 0]);
    broker.idempotent_producer();
    assert_eq!(only_finding(&broker, "", "producer_churn")["clients"][0]["id"], "tester");
}

#[test]
fn a_group_that_reads_aborted_records_is_named() {
    let broker = Semel::start();
    let partition = broker.partition();
    broker.transact(&partition, &["aborted"], Abort);
    let _careful = broker.begin(&format!("consume {} --group careful", partition.topic));
    let flags = "--group careless -X isolation.level=read_uncommitted -X client.id=report";
    let careless = broker.begin(&format!("consume {} {flags}", partition.topic));
    eventually("it is given the record", || careless.printed() == "aborted\n");
    assert_eq!(only_finding(&broker, "", "uncommitted_reads")["groups"], json!(["careless"]));
    broker.run(DOCTOR).says(1, &["\"careless\" reads", "isolation.level=read_committed"]);
}

#[test]
fn a_disk_is_named_when_it_runs_low_and_when_it_is_full() {
    let (disk, broker) = Disk::under(Launcher::new());
    broker.run("doctor --min-free 100").says(1, &["Filling disk", "Node 1 has", "retention.ms"]);
    let (partition, producer) = (broker.partition(), broker.idempotent_producer());
    disk.begin(Fault::NoGrowth);
    let is_refused = |sequence| {
        let mut request = produce_request(&[(&partition, producer.batch(sequence, &["x".repeat(20_000)]))]);
        request.timeout_ms = 500;
        first_offset(broker.call(&request)).is_err()
    };
    assert!((0..1000).any(is_refused));
    assert_eq!(only_finding(&broker, "", "filling_disk")["summary"], "Node 1 has run out of disk, and refuses writes.");
}

#[test]
fn a_dead_node_is_named_with_the_partitions_that_miss_it() {
    let mut cluster = Cluster::start();
    let ([shared], [sole]) = (cluster.partitions(3, &[]), cluster.partitions(1, &[]));
    let dead = cluster.leader_of(&sole);
    let entry = cluster[cluster.others(dead)[0]].client();
    eventually("it is healthy", || findings(&entry, "").is_empty());
    cluster[dead].kill();
    let expected = json!([
        ["node_down", [dead], []],
        ["leaderless", [dead], [sole.topic]],
        ["under_replicated", [dead], [shared.topic]]
    ]);
    eventually("all three are named", || {
        json!(Vec::from_iter(findings(&entry, "").iter().map(|found| [
            &found["kind"],
            &found["nodes"],
            &found["topics"]
        ]))) == expected
    });
}

#[test]
fn a_node_without_a_majority_says_so() {
    let mut cluster = Cluster::start();
    cluster.partitions::<1>(3, &[]);
    [2, 3].into_iter().for_each(|id| cluster[id].kill());
    let entry = cluster[1].client();
    eventually("it is named", || findings(&entry, "").iter().any(|found| found["kind"] == "no_controller"));
}
