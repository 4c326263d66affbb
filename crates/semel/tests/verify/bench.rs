use wire::{
    batch::BatchHeader,
    messages::{
        fetch::{FetchPartition, FetchRequest, FetchTopic},
        metadata::MetadataRequest,
    },
};

use crate::{
    host::Host,
    support::{Desk, closed_port},
};

const MODES: [&str; 4] = ["plain", "idempotent", "transactional", "dedup"];

/// None until that mode has stored one.
fn first_batch(host: &Host, mode: &str) -> Option<BatchHeader> {
    let mut client = admin::Client::connect(&[host.address()]).unwrap();
    let mut topics = client.call(&MetadataRequest { topics: None, ..Default::default() }).unwrap().topics.into_iter();
    let topic = topics.find(|topic| topic.name.as_ref().is_some_and(|name| name.ends_with(mode)))?;
    let partitions = vec![FetchPartition { partition_max_bytes: 1, ..Default::default() }];
    let topics = vec![FetchTopic { topic: topic.name?, topic_id: topic.topic_id, partitions }];
    let fetched = client.call(&FetchRequest { topics, ..Default::default() }).unwrap();
    BatchHeader::parse(&fetched.responses[0].partitions[0].records.to_bytes()).ok()
}

#[test]
fn every_mode_gets_a_row_and_no_topic_is_left() {
    let (host, desk) = (Host::start(), Desk::new());
    desk.bench(&host.flags("--seconds 4 --disk-mib 4 --transaction-records 100")).ends_with(0, "2 rounds");
    let output = desk.read("output");
    for mode in MODES {
        let row = output.lines().find_map(|line| line.strip_prefix(mode)).unwrap();
        let figures: Vec<f64> = row.split_whitespace().filter_map(|figure| figure.parse().ok()).collect();
        let [rate, _, ref latencies @ ..] = figures[..] else { panic!("{output}") };
        assert!(rate > 0.0 && latencies.len() == 4 && latencies.is_sorted(), "{output}");
        assert_eq!(row.contains('%'), mode != "plain", "{output}");
    }
    assert_eq!(host.topics_and_groups(), ["semel-verify-mine"]);
}

#[test]
fn each_mode_writes_with_its_guarantee_and_an_interruption_leaves_no_topic() {
    let (host, desk) = (Host::start(), Desk::new());
    let run = desk.bench(&host.flags("--seconds 100 --disk-mib 16 --partitions 1"));
    for mode in MODES {
        let batch = desk.wait_for(|| first_batch(&host, mode));
        assert_eq!((batch.producer_id >= 0, batch.is_transactional()), (mode != "plain", mode == "transactional"));
    }
    run.interrupt();
    run.ends_with(1, "interrupted");
    assert_eq!(host.topics_and_groups(), ["semel-verify-mine"]);
}

#[test]
fn what_cannot_be_measured_is_refused_with_its_cause() {
    let (desk, address) = (Desk::new(), closed_port());
    for (flags, status, cause) in [
        ("--seconds 3", 2, "--seconds"),
        ("--disk-mib 0", 2, "Give --disk-mib 1 or more"),
        ("-X acks=1", 2, "it must be all"),
        ("-X enable.idempotence=true", 2, "each mode sets it"),
        ("-X max.in.flight=6", 2, "max.in.flight"),
        ("--json", 1, "Connection refused"),
    ] {
        desk.bench(&format!("--bootstrap {address} {flags}")).ends_with(status, cause);
    }
}
