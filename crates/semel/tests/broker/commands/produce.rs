use serde_json::json;

use super::*;

#[test]
fn lines_are_stored_in_order_by_an_idempotent_producer_however_they_were_saved() {
    let (broker, topic) = (Broker::start(), unique_name());
    broker.pipe("first\n", &format!("produce {topic}")).says(0, &["Stored 1 record", "at offset 0 of partition 0"]);
    broker.pipe("\u{feff}a\r\n\r\n b \nlast", &format!("produce {topic}")).says(0, &["Stored 4 records"]);
    broker.pipe("", &format!("produce {topic}")).says(0, &["Stored 0 records"]);
    let partition = Partition { topic_id: broker.describe_topic(&topic).unwrap().topic_id, topic, index: 0 };
    assert_eq!(broker.read(&partition, Committed), ["first", "a", "", " b ", "last"]);
    assert!(broker.fetch(&partition, 0, Committed).unwrap().headers().iter().all(|batch| batch.producer_id >= 0));
}

#[test]
fn keys_go_where_javas_client_puts_them() {
    let broker = Broker::start();
    let partitions = broker.partitions::<5>();
    broker.pipe("21:a:b\nfoobar:c\nabc:d\n", &format!("produce {} -K :", partitions[0].topic)).says(0, &[]);
    // The keys' murmur2 hashes, without the sign bit.
    for (hash, value) in [(1_173_551_340, "a:b"), (1_357_151_166, "c"), (479_470_107, "d")] {
        assert_eq!(broker.read(&partitions[hash % 5], Committed), [value]);
    }
}

#[test]
fn json_carries_any_record_from_one_topic_to_another() {
    let broker = Broker::start();
    let [from, to] = [(); 2].map(|()| broker.partition().topic);
    let input = r#"{"key":"k","value":{"n": 1.50},"id":7,"timestamp_ms":1700000000000}

        {"key_base64":"/wA=","value_base64":"gAoN","headers":[{"name":"h","value_base64":"/g=="},{"name":"h"}]}
        {"key":"gone","value":null}"#;
    broker.pipe(input, &format!("produce {from} --json -H by=me")).says(0, &["Stored 3", "does not deduplicate"]);
    let original = broker.consumed(&format!("{from} --json"));
    let records = Vec::from_iter(original.iter().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    let headers = json!([{"name": "by", "value": "me"}, {"name": "Idempotency-Key", "value": "7"}]);
    let first = json!({"topic": from, "partition": 0, "offset": 0, "timestamp_ms": 1_700_000_000_000_i64,
        "key": "k", "value": r#"{"n": 1.50}"#, "headers": headers});
    assert_eq!(records[0], first);
    assert_eq!((&records[1]["key_base64"], &records[1]["value_base64"]), (&json!("/wA="), &json!("gAoN")));
    assert_eq!(
        records[1]["headers"],
        json!([{"name": "h", "value_base64": "/g=="}, {"name": "h", "value": null}, headers[0]])
    );
    assert_eq!(records[2].get("value"), Some(&Value::Null));

    broker.pipe(original.join("\n"), &format!("produce {to} --json")).says(0, &["Stored 3"]);
    assert_eq!(broker.consumed(&format!("{to} --json")).join("\n"), original.join("\n").replace(&from, &to));
    let raw = broker.run(&format!("consume {to} --until-end -K ="));
    assert_eq!(raw.output, b"k={\"n\": 1.50}\n\xff\0=\x80\n\r\ngone=\n");
}

#[test]
fn a_bad_line_is_named_and_ends_the_input() {
    let broker = Broker::start();
    let partition = broker.partition_with(&["max.message.bytes=2000"]);
    let fails = |input: &str, flags: &str, phrases: &[&str]| {
        broker.pipe(input, &format!("produce {}{flags}", partition.topic)).says(1, phrases);
    };
    fails("k:a\nplain\nk:b\n", " -K :", &["line 2: it has no \":\"", "Stored 1 record"]);
    fails(&format!("c\n{}\nd\n", "x".repeat(5000)), "", &["line 2: it is too large", "max.message.bytes is 2000"]);
    fails(r#"{"vaule":"e"}"#, " --json", &["line 1", "unknown field `vaule`"]);
    fails(r#"{"id":null}"#, " --id-field id", &["line 1", "no field \"id\""]);
    fails("f\n", " --partition 1", &["there is no partition"]);
    assert_eq!(broker.read(&partition, Committed), ["a", "c"]);
    let compacted = broker.partition_with(&["cleanup.policy=compact"]).topic;
    // librdkafka tells a batch's records apart only if several are at fault.
    let only_first_has_key = "{\"key\":\"k\",\"value\":\"g\"}\n{\"value\":\"h\"}\n{\"value\":\"i\"}\n";
    let in_one_batch = format!("produce {compacted} --json -X linger.ms=2500");
    broker.pipe(only_first_has_key, &in_one_batch).says(1, &["line 2", "needs keys", "Stored 0 records"]);
    broker.pipe("g\n", &format!("produce {compacted}")).says(1, &["line 1", "needs keys", "Stored 0 records"]);
}

#[test]
fn a_transaction_commits_only_at_the_end_of_a_good_input() {
    let broker = Broker::start();
    let partition = broker.partition();
    let line = format!("produce {} -K : --transactional-id {}", partition.topic, unique_name());
    broker.pipe("k:a\nk:b\n", &line).says(0, &["Committed 2 records"]);
    broker.pipe("k:c\nplain\n", &line).says(1, &["line 2", "Nothing was committed"]);
    let mut unfinished = broker.begin(&line);
    unfinished.feed("k:d\n");
    eventually("it is written", || broker.read(&partition, Uncommitted).contains(&"d".into()));
    unfinished.interrupt().says(1, &["interrupted", "Nothing was committed"]);
    eventually("none is open", || broker.stable_offset(&partition) == broker.end_offset(&partition));
    assert_eq!(broker.consumed(&partition.topic), ["a", "b"]);
}

#[test]
fn a_newcomer_watches_a_duplicate_being_dropped() {
    let broker = Semel::start();
    broker.run("topic create payments --set dedup.window.ms=86400000").says(0, &[]);
    let send = || broker.pipe("debit 10\n", "produce payments --id payment-7");
    send().says(0, &["Stored 1 record in payments, at offset 0"]);
    send().says(0, &["Line 1 is a duplicate", "Stored 0 records in payments, and dropped 1 duplicate."]);
    assert_eq!(broker.consumed("payments"), ["debit 10"]);
    broker.run("topic list").says(0, &["payments 1 1 1d ok"]);
}

#[test]
fn duplicates_are_counted_under_each_topics_own_rules() {
    let broker = Semel::start();
    let lines = |ids: std::ops::Range<i32>| String::from_iter(ids.map(|id| format!("k{}|{{\"id\":{id}}}\n", id % 7)));
    for (topic, setting, flags) in [
        ("java", "dedup.id=header:Request", ""),
        ("c", "dedup.partitioner=crc32", " --transactional-id t"),
        ("go", "dedup.partitioner=fnv1a", " -X compression.type=zstd"),
    ] {
        broker.run(&format!("topic create {topic} -p 3 --set dedup.window.ms=600000 --set {setting}")).says(0, &[]);
        let line = format!("produce {topic} -K | --id-field id{flags}");
        let outcome = format!("300 records in {topic}, and dropped 100 duplicates.");
        broker.pipe(lines(0..200) + &lines(100..300), &line).says(0, &["Line 201 is a duplicate", &outcome]);
        assert_eq!(broker.consumed(topic).len(), 300);
    }
    let empty_keys = String::from_iter((300..320).map(|id| format!("|{{\"id\":{id}}}\n")));
    let scattering = "produce c -K | --id-field id -X sticky.partitioning.linger.ms=0";
    broker.pipe(empty_keys, scattering).says(0, &["Stored 20 records"]);
    broker.pipe("a\n", "produce java --id 1").says(1, &["a message id needs a key", "--key"]);
    broker.run("topic alter java --set dedup.id=key").says(0, &[]);
    broker.pipe("a\n", "produce java --key k --id 1").says(1, &["takes a record's key as its message id"]);
}
