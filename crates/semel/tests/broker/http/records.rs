//! What the record browser says of each offset.

use serde_json::{Value, json};
use wire::batch::{BatchBuilder, Codec};

use crate::compaction::{await_records, compacted, launcher, roll};
use crate::deduplication::LASTING;
use crate::support::*;

pub fn page(process: &Process, partition: &Partition, more: &str) -> Value {
    let (status, body) =
        process.get(&format!("/api/records?name={}&partition={}{more}", partition.topic, partition.index));
    assert_eq!(status, 200, "{body}");
    serde_json::from_str(&body).unwrap()
}

/// Each row in a few words.
pub fn story(page: &Value) -> Vec<String> {
    let words = |row: &Value| match row["kind"].as_str().unwrap() {
        "record" => format!("{} {} {}", row["offset"], row["fate"], row["value"]["text"]),
        "marker" => format!("{} marker {}", row["offset"], row["fate"]),
        _ => format!("{}+{} {} of {}", row["offset"], row["count"], row["cause"], row["duplicate"]["first_offset"]),
    };
    page["rows"].as_array().unwrap().iter().map(|row| words(row).replace('"', "")).collect()
}

fn offsets(page: &Value) -> Vec<i64> {
    page["rows"].as_array().unwrap().iter().map(|row| row["offset"].as_i64().unwrap()).collect()
}

#[test]
fn each_record_has_its_transactions_fate_also_behind_an_open_one() {
    let semel = Semel::start();
    for protocol in Protocol::BOTH {
        let partition = semel.partition();
        let (mut busy, mut slow) = (semel.transactor(protocol), semel.transactor(protocol));
        let mut transact = |value, outcome| {
            semel.write(&mut busy, &partition, &[value]);
            semel.end(&mut busy, outcome);
        };
        transact("a", Abort);
        transact("b", Commit);
        semel.write(&mut slow, &partition, &["c"]);
        transact("d", Commit);
        transact("e", Abort);
        semel.append(&partition, &["f"]);
        semel.write(&mut busy, &partition, &["g"]);
        let mut expected = [
            "0 aborted a",
            "1 marker aborted",
            "2 committed b",
            "3 marker committed",
            "4 open c",
            "5 committed d",
            "6 marker committed",
            "7 aborted e",
            "8 marker aborted",
            "9 stored f",
            "10 open g",
        ];
        let check = |expected: &[&str]| {
            assert_eq!(story(&page(&semel.process, &partition, "&before=11")), expected);
            for (offset, row) in expected.iter().enumerate() {
                assert_eq!(story(&page(&semel.process, &partition, &format!("&only={offset}"))), [*row]);
            }
        };
        check(&expected);
        assert_eq!(page(&semel.process, &partition, "")["stable_end"], 4);
        semel.end(&mut slow, Abort);
        expected[4] = "4 aborted c";
        check(&expected);
    }
}

#[test]
fn gaps_are_named_for_what_left_them() {
    let semel = launcher().start();
    let partition = semel.partition_with(&[LASTING]);
    for values in [&["#1", "#2"][..], &["#1", "#2"], &["#2", "#3", "#1"]] {
        semel.produce(&partition, batch(values)).unwrap();
    }
    let known = ["2+1 duplicate of 0", "3+1 duplicate of 1", "4+1 duplicate of 1", "5 stored #3", "6+1 duplicate of 0"];
    assert_eq!(story(&page(&semel.process, &partition, "&from=2")), known);
    assert_eq!(page(&semel.process, &partition, "&only=5")["rows"][0]["message_id"]["text"], "3");
    semel.produce(&partition, batch(&["#1"; 10])).unwrap();
    let forgotten = ["2+3 duplicate of null", "5 stored #3", "6+1 duplicate of null"];
    assert_eq!(story(&page(&semel.process, &partition, "&before=7"))[2..], forgotten);

    let partition = compacted(&semel, &[]);
    semel.produce(&partition, batch(&["a=1", "a=2", "a=3"])).unwrap();
    roll(&semel, &partition, "end=1");
    await_records(&semel, &partition, &["a=3", "end=1"]);
    assert_eq!(story(&page(&semel.process, &partition, ""))[0], "0+2 compaction of null");
}

#[test]
fn pages_cover_the_log_once_in_either_direction() {
    let semel = Semel::start();
    let partition = semel.partition_with(&[LASTING]);
    let mut stored = Vec::new();
    for round in 0..12 {
        let repeats = (0..round * round).map(|_| format!("#{round}-0"));
        let values = Vec::from_iter((0..7).map(|number| format!("#{round}-{number}")).chain(repeats));
        let base = semel.produce(&partition, fill(BatchBuilder::new().codec(Codec::ALL[round % 5]), &values)).unwrap();
        stored.extend(base..base + 7);
    }
    semel.delete_records(&partition, 3).unwrap();
    let end = semel.end_offset(&partition);
    for (parameter, mut position, edge, last) in [("from", i64::MIN, "end", end), ("before", i64::MAX, "start", 3)] {
        let (mut records, mut covered) = (Vec::new(), 0);
        while position != last {
            let page = page(&semel.process, &partition, &format!("&{parameter}={position}"));
            let rows = page["rows"].as_array().unwrap();
            let found =
                Vec::from_iter(rows.iter().filter(|row| row["kind"] == "record").map(|row| row["offset"].as_i64()));
            position = page["page"][edge].as_i64().unwrap();
            assert!(found.len() == 25 || position == last, "{page}");
            records.extend(found.into_iter().flatten());
            covered += rows.iter().map(|row| row["count"].as_i64().unwrap_or(1)).sum::<i64>();
        }
        records.sort();
        assert_eq!((&records[..], covered), (&stored[3..], end - 3), "{parameter}");
    }
}

#[test]
fn records_are_found_by_text_and_by_time() {
    let semel = Semel::start();
    let partition = semel.partition_with(&["retention.ms=-1"]);
    semel.produce(&partition, batch_at(&[1000, 2000, 3000])).unwrap();
    let mut builder = BatchBuilder::new();
    builder.push(4000, Some(b"a needle"), None, &[]).push(4000, None, Some(b"needles"), &[]);
    builder.push(4000, None, None, &[(b"h", Some(b"needle"))]).push(4000, None, Some(b"Needle"), &[]);
    semel.produce(&partition, builder.finish()).unwrap();
    semel.produce(&partition, batch(&["hay"; 500])).unwrap();
    assert_eq!(offsets(&page(&semel.process, &partition, "&containing=needle")), [3, 4, 5]);
    assert_eq!(offsets(&page(&semel.process, &partition, "&containing=needle&from=4")), [4, 5]);
    assert_eq!(offsets(&page(&semel.process, &partition, "&time_ms=1500"))[0], 1);
    assert_eq!(offsets(&page(&semel.process, &partition, &format!("&time_ms={}", i64::MAX))), NO_OFFSETS);
}

#[test]
fn a_large_record_is_cut_and_says_so() {
    let semel = Semel::start();
    let partition = semel.partition();
    let (value, headers) = (vec![b'v'; 200_000], vec![(&b"h"[..], Some(&[0xff; 100][..])); 1000]);
    semel
        .produce(&partition, BatchBuilder::new().push(now_ms(), Some(&[0, 1]), Some(&value), &headers).finish())
        .unwrap();
    for (more, shown_bytes) in [("", 1024), ("&only=0", 65_536)] {
        let row = &page(&semel.process, &partition, more)["rows"][0];
        let cut = json!({"text": "v".repeat(shown_bytes), "is_binary": false, "is_cut": true, "bytes": 200_000});
        assert_eq!(row["value"], cut);
        assert_eq!(row["key"], json!({"text": "00 01", "is_binary": true, "is_cut": false, "bytes": 2}));
        assert_eq!((row["headers"].as_array().unwrap().len(), &row["header_count"]), (32, &json!(1000)));
    }
}

#[test]
fn a_bad_question_gets_its_reason_and_creates_nothing() {
    let semel = Semel::start();
    semel.create(new_topic("there", 1, &[]));
    let long = format!("records?name=there&partition=0&containing={}", "x".repeat(1025));
    let cases = [
        ("records?name=absent&partition=0", 404, "no such topic"),
        ("records?name=there&partition=1", 404, "there-1"),
        ("records?name=there&partition=-1", 404, "there--1"),
        ("records?name=there", 400, "partition"),
        ("records?name=there&partition=0&from=x", 400, "from"),
        (&long, 400, "1024 bytes"),
        ("topic?name=absent", 404, "absent"),
        ("producers?name=absent", 404, "absent"),
        ("duplicates?name=absent", 404, "no such topic"),
        ("group?name=absent", 404, "absent"),
        (&format!("group?name={}", "x".repeat(40_000)), 400, "name"),
        (&format!("topic?name={}", "x".repeat(40_000)), 400, "name"),
    ];
    for (path, status, phrase) in cases {
        let found = semel.process.get(&format!("/api/{path}"));
        assert!(found.0 == status && found.1.contains(phrase), "{path:.60}: {found:.200?}");
    }
    assert!(semel.describe_topic("absent").is_err());
}

#[cfg(target_os = "linux")]
#[test]
fn any_node_shows_the_whole_cluster_and_goes_on_without_one() {
    let mut cluster = Cluster::start();
    let ([partition], mut router) = (cluster.partitions(3, &[LASTING]), cluster.router());
    router.append(&partition, &["#1", "#1"]);
    let transactor = router.transactor(Protocol::Second);
    router.write(&transactor, &partition, "unfinished");
    let report = |node: &mut Node, path: &str| {
        serde_json::from_str::<Value>(&node.process().get(&format!("/api/{path}")).1).unwrap_or_default()
    };
    let records = format!("records?name={}&partition=0", partition.topic);
    let shows = |node: &mut Node, expected: [&str; 3]| {
        eventually("the records are shown", || {
            Some(report(node, &records)).is_some_and(|page| page.is_object() && story(&page) == expected)
        });
    };
    for id in 1..=3 {
        let node = &mut cluster[id];
        shows(node, ["0 stored #1", "1+1 duplicate of 0", "2 open unfinished"]);
        eventually("all nodes are heard", || {
            report(node, "activity").as_array().is_some_and(|nodes| nodes.len() == 3)
                && report(node, "transactions")["transactions"][0]["id"] == *transactor.name
                && report(node, &format!("duplicates?name={}", partition.topic))["counts"]["message_id"] == 1
        });
    }
    let leader = router.leader_of(&partition);
    cluster[leader].kill();
    let other = cluster.others(leader)[0];
    shows(&mut cluster[other], ["0 stored #1", "1+1 duplicate of null", "2 open unfinished"]);
    eventually("the node is shown as down", || {
        report(&mut cluster[other], "cluster")["nodes"][leader as usize - 1]["up"] == false
    });
}

#[test]
fn browsing_is_neither_traffic_nor_a_finding() {
    let semel = Semel::start();
    let (partition, mut transactor) = (semel.partition(), semel.transactor(Protocol::Second));
    semel.write(&mut transactor, &partition, &["a"]);
    assert_eq!(story(&page(&semel.process, &partition, "")), ["0 open a"]);
    let report = |path| serde_json::from_str::<Value>(&semel.process.get(path).1).unwrap();
    let totals = &report("/api/activity")[0]["totals"];
    assert_eq!([&totals["records_in"], &totals["records_out"]], [1, 0]);
    assert!(!report("/api/doctor")["findings"].to_string().contains("uncommitted_reads"));
}
