//! Counting duplicates, and showing the latest.

use serde_json::{Value, json};
use wire::batch::{BatchBuilder, Codec};

use crate::deduplication::{LASTING, numbered};
use crate::support::*;

/// By sequence, and by message id.
fn counted(semel: &Semel, topic: &str) -> [Option<u64>; 2] {
    let (status, metrics) = semel.process.get("/metrics");
    assert!(status == 200 && metrics.ends_with("# EOF\n"), "{status} {metrics}");
    ["sequence", "message_id"].map(|kind| {
        let series = format!("semel_duplicate_records_total{{topic=\"{topic}\",kind=\"{kind}\"}} ");
        metrics.lines().find_map(|line| line.strip_prefix(&series)).map(|count| count.parse().unwrap())
    })
}

fn inspect(semel: &Semel, topic: &str) -> Value {
    let (status, body) = semel.process.get(&format!("/api/topics/{topic}/duplicates"));
    assert_eq!(status, 200, "{body}");
    serde_json::from_str(&body).unwrap()
}

fn latest(semel: &Semel, topic: &str, field: &str) -> Value {
    inspect(semel, topic)["latest"].as_array().unwrap().iter().map(|duplicate| duplicate[field].clone()).collect()
}

#[test]
fn each_dropped_record_is_counted_for_its_topic_and_cause() {
    let semel = Semel::start();
    let (plain, with_ids) = (semel.partition(), semel.partition_with(&[LASTING]));
    for partition in [&plain, &with_ids] {
        assert_eq!(counted(&semel, &partition.topic), [Some(0); 2]);
        semel.produce(partition, batch(&numbered(0..2))).unwrap();
        let retried = semel.idempotent_producer().batch(0, &numbered(0..3));
        for _ in 0..3 {
            assert_eq!(semel.produce(partition, retried.clone()), Ok(2));
        }
    }
    assert_eq!(counted(&semel, &plain.topic), [Some(6), Some(0)]);
    assert_eq!(counted(&semel, &with_ids.topic), [Some(6), Some(2)]);
    assert_eq!(inspect(&semel, &plain.topic), json!({"counts": {"sequence": 6, "message_id": 0}, "latest": []}));
}

#[test]
fn a_duplicate_names_its_id_the_first_record_and_who_sent_it_again() {
    let semel = Semel::start();
    let partition = semel.create(new_topic("payments", 2, &[LASTING, "dedup.partitioner=any"])).sibling(1);
    semel.produce(&partition, batch(&["no id", "account=first#7"])).unwrap();
    let (producer, before_ms) = (semel.idempotent_producer(), now_ms());
    semel.produce(&partition, producer.batch(0, &["new#8", "account=again#7"])).unwrap();

    let found = inspect(&semel, "payments");
    let time_ms = found["latest"][0]["time_ms"].as_i64().unwrap();
    assert!((before_ms..=now_ms()).contains(&time_ms));
    let expected = json!({
        "id": "7", "key": "account", "partition": 1, "first_offset": 1, "offset": 3, "time_ms": time_ms,
        "client_id": "tester", "client_host": "127.0.0.1", "producer_id": producer.id,
    });
    assert_eq!(found, json!({"counts": {"sequence": 0, "message_id": 1}, "latest": [expected]}));
}

#[test]
fn the_last_ten_are_shown_newest_first_compressed_or_not() {
    let semel = Semel::start();
    let partition = semel.partition_with(&[LASTING]);
    semel.produce(&partition, batch(&numbered(0..50))).unwrap();
    semel.produce(&partition, fill(BatchBuilder::new().codec(Codec::Lz4), &numbered(0..60))).unwrap();
    semel.produce(&partition, batch(&numbered(3..5))).unwrap();
    let expected = [4, 3, 49, 48, 47, 46, 45, 44, 43, 42];
    assert_eq!(latest(&semel, &partition.topic, "id"), json!(expected.map(|number| number.to_string())));
    assert_eq!(latest(&semel, &partition.topic, "first_offset"), json!(expected));
}

#[test]
fn any_bytes_are_shown_as_text_and_a_long_key_is_cut() {
    let semel = Semel::start();
    let partition = semel.partition_with(&[LASTING, "dedup.id=key"]);
    let (markup, long) = ("\"</script>\n\\", "€".repeat(100));
    for key in [&[0xff, 0, 0x10], markup.as_bytes(), long.as_bytes()] {
        let sent = BatchBuilder::new().push(now_ms(), Some(key), None, &[]).finish();
        assert!([(); 2].iter().all(|()| semel.produce(&partition, sent.clone()).is_ok()));
    }
    assert_eq!(latest(&semel, &partition.topic, "id"), json!([long, markup, "0xff0010"]));
    assert_eq!(latest(&semel, &partition.topic, "key")[0], "€".repeat(85) + "…");
}

#[test]
fn a_deleted_topic_is_forgotten_and_the_others_are_not() {
    let semel = Semel::start();
    let with_duplicate = |name| semel.append(&semel.create(new_topic(name, 1, &[LASTING])), &["#1", "#1"]);
    with_duplicate("kept");
    for _ in 0..3 {
        with_duplicate("passing");
        assert_eq!(counted(&semel, "passing"), [Some(0), Some(1)]);
        semel.delete_topic("passing").unwrap();
        assert_eq!(counted(&semel, "passing"), [None; 2]);
        assert_eq!(semel.process.get("/api/topics/passing/duplicates"), (404, "there is no such topic\n".into()));
    }
    assert_eq!(counted(&semel, "kept"), [Some(0), Some(1)]);
}
