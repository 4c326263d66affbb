//! Records, bytes, producers, connections and the disk.

use wire::messages::fetch::FetchRequest;

use super::*;
use crate::deduplication::LASTING;

#[test]
fn what_is_stored_and_fetched_is_counted_and_retries_are_counted_apart() {
    let semel = Semel::start();
    let (partition, idle) = (semel.partition(), semel.partition());
    let sent = semel.idempotent_producer().batch(0, &["a", "b", "c"]);
    for _ in 0..3 {
        assert_eq!(semel.produce(&partition, sent.clone()), Ok(0));
    }
    // By name, and by id.
    for client in [semel.at::<FetchRequest>(12), Client::clone(&semel)] {
        client.fetch(&partition, 0, Committed).unwrap();
    }
    let (found, bytes) = (scrape(&semel), sent.len() as u64);
    for (name, expected) in [
        ("records_in_total", 3),
        ("in_bytes_total", bytes),
        ("retried_batches_total", 2),
        ("records_out_total", 6),
        ("out_bytes_total", 2 * bytes),
        ("log_bytes", bytes),
        ("producers", 1),
        ("unprotected_records_total", 0),
        ("sequence_errors_total", 0),
    ] {
        assert_eq!([&partition, &idle].map(|each| found.of_topic(name, each)), [expected, 0], "{name}");
    }
    assert_eq!(["producer_ids_issued_total", "replicas", "led_partitions"].map(|name| found.count(name)), [1, 2, 2]);
}

#[test]
fn a_record_with_neither_kind_of_id_is_unprotected() {
    let semel = Semel::start();
    let partition = semel.partition_with(&[LASTING]);
    semel.produce(&partition, batch(&["#1", "#1", "#2"])).unwrap();
    assert_eq!(observed(&semel).plain_producers, []);
    semel.produce(&partition, batch(&["#2", "#3", "none", "none"])).unwrap();
    let found = scrape(&semel);
    assert_eq!(["records_in_total", "unprotected_records_total"].map(|name| found.of_topic(name, &partition)), [5, 2]);
    assert_eq!(observed(&semel).plain_producers.len(), 1);
}

#[test]
fn a_deleted_topic_leaves_no_series_and_stays_in_the_totals() {
    let semel = Semel::start();
    for round in 1..=8 {
        let partition = semel.create(new_topic("passing", 1, &[]));
        semel.produce(&partition, batch(&["a"])).unwrap();
        semel.commit_offset(&semel.new_group(), &partition, 0).unwrap();
        assert_eq!(scrape(&semel).of_topic("records_in_total", &partition), 1);
        semel.delete_topic("passing").unwrap();
        assert!(scrape(&semel).0.keys().all(|series| !series.contains("passing")));
        let observed = observed(&semel);
        assert_eq!((observed.totals.records_in, observed.plain_producers), (round, vec![]));
    }
}

#[test]
fn every_partition_is_counted_once_though_it_takes_several_steps() {
    let semel = Launcher::new().set("semel.workers=2").start();
    let last = semel.create(new_topic("wide", 1100, &[])).sibling(1099);
    semel.append(&last, &["a"]);
    let found = scrape(&semel);
    assert_eq!(["replicas", "led_partitions", "leaderless_partitions"].map(|name| found.count(name)), [1100, 1100, 0]);
    assert_eq!(found.of_topic("log_bytes", &last), found.of_topic("in_bytes_total", &last));
}

#[test]
fn past_a_thousand_topics_zeros_are_left_out_but_for_duplicates() {
    let semel = Semel::start();
    let topics = (0..1000).map(|number| new_topic(&format!("idle-{number}"), 1, &[])).collect();
    semel.call(&wire::messages::create_topics::CreateTopicsRequest {
        topics,
        timeout_ms: 60_000,
        ..Default::default()
    });
    let series_of = |name: &str| scrape(&semel).0.keys().filter(|series| series.starts_with(name)).count();
    assert_eq!(series_of("semel_records_in_total"), 1000);
    semel.append(&semel.partition(), &["a"]);
    assert_eq!(["semel_records_in_total", "semel_duplicate_records_total"].map(series_of), [1, 2002]);
}

#[test]
fn connections_syncs_and_the_disk_are_measured() {
    let before_ms = now_ms();
    let semel = Semel::start();
    let (partition, others) = (semel.partition(), [(); 2].map(|()| semel.new_connection()));
    let syncs = || scrape(&semel).count("sync_duration_seconds_count");
    // The coordinators' first entries may still be on their way, and add a sync of their own.
    eventually("two writes take two syncs", || {
        let before = syncs();
        others.iter().for_each(|client| assert!(client.produce(&partition, batch(&["a"])).is_ok()));
        let taken = syncs() - before;
        assert!(taken >= 2, "{taken}");
        taken == 2
    });
    let found = scrape(&semel);
    assert_eq!(found.count("sync_duration_seconds_bucket{le=\"+Inf\"}"), found.count("sync_duration_seconds_count"));
    assert_eq!(["open_connections", "accepted_connections_total"].map(|name| found.count(name)), [3, 3]);
    drop(others);
    eventually("one connection is left", || scrape(&semel).count("open_connections") == 1);

    let space = rustix::fs::statvfs(semel.launcher.data()).unwrap();
    assert_eq!([found.count("disk_size_bytes"), found.count("disk_full")], [space.f_blocks * space.f_frsize, 0]);
    assert!((1..found.count("disk_size_bytes")).contains(&found.count("disk_available_bytes")));
    assert!((before_ms / 1000..=now_ms() / 1000).contains(&(found.count("start_time_seconds") as i64)));
}
