//! Outcomes, open transactions and fencing.

use super::*;

#[test]
fn a_new_broker_has_its_series_at_zero() {
    let found = scrape(&Semel::start());
    assert_eq!(found.outcomes(), [0; 3]);
    assert_eq!(found.find("oldest_open_transaction_seconds"), Some(0.0));
    assert_eq!(found.find("commit_duration_seconds_count"), Some(0.0));
}

#[test]
fn each_transaction_counts_once_by_its_outcome_and_not_again_after_a_restart() {
    for protocol in Protocol::BOTH {
        let mut semel = Semel::start();
        let (partition, mut transactor) = (semel.partition(), semel.transactor(protocol));
        for outcome in [Commit, Commit, Abort] {
            semel.write(&mut transactor, &partition, &["a"]);
            let repeater = transactor.clone();
            semel.end(&mut transactor, outcome);
            semel.try_end(&repeater, outcome).unwrap();
        }
        if protocol == Protocol::Second {
            // With nothing open.
            semel.end(&mut transactor, Abort);
        }
        assert_eq!(scrape(&semel).outcomes(), [2, 1, 0]);
        semel.write(&mut transactor, &partition, &["a"]);
        let mut successor = semel.successor(&transactor);
        let brief = semel.transactor_with_timeout(Protocol::First, 1);
        semel.add(&brief, &partition).unwrap();
        eventually("it times out", || scrape(&semel).outcomes() == [2, 2, 1]);

        semel.write(&mut successor, &partition, &["a"]);
        semel.kill_and_resume();
        let found = scrape(&semel);
        assert_eq!((found.outcomes(), found.of_topic("records_in_total", &partition)), ([0; 3], 0));
        semel.end(&mut successor, Commit);
        let found = scrape(&semel);
        assert_eq!((found.outcomes(), found.count("commit_duration_seconds_count")), ([1, 0, 0], 1));
        assert!(found.find("commit_duration_seconds_sum").unwrap() > 0.0);
    }
}

#[test]
fn the_oldest_open_transaction_shows_with_what_it_holds_back() {
    let semel = Semel::start();
    let (partition, before_ms) = (semel.partition(), now_ms());
    let [mut old, mut young] = Protocol::BOTH.map(|protocol| semel.transactor(protocol));
    semel.write(&mut old, &partition, &["a", "b"]);
    std::thread::sleep(std::time::Duration::from_millis(200));
    semel.write(&mut young, &partition, &["c"]);
    let held = |found: &Scrape| [found.count("open_transactions"), found.of_topic("stable_offset_lag", &partition)];
    eventually("the coordinators show both", || scrape(&semel).count("open_transactions") == 2);
    let found = scrape(&semel);
    let age_ms = found.find("oldest_open_transaction_seconds").unwrap() * 1000.0;
    assert!((200.0..=(now_ms() - before_ms + 1) as f64).contains(&age_ms), "{age_ms}");
    assert_eq!(held(&found), [2, 3]);
    semel.end(&mut old, Commit);
    eventually("the marker lands", || held(&scrape(&semel)) == [1, 2]);
    semel.end(&mut young, Abort);
    eventually("the marker lands", || held(&scrape(&semel)) == [0, 0]);
    assert_eq!(scrape(&semel).find("oldest_open_transaction_seconds"), Some(0.0));
}

#[test]
fn every_kind_of_request_from_a_replaced_producer_counts_as_fenced() {
    let semel = Semel::start();
    let (partition, mut zombie) = (semel.partition(), semel.transactor(Protocol::First));
    semel.write(&mut zombie, &partition, &["a"]);
    semel.successor(&zombie);
    let group = semel.new_group();
    let refusals = [
        semel.write_at(&zombie, &partition, 1, &["b"]).map(drop),
        semel.add(&zombie, &partition),
        semel.add_group(&zombie, &group.group),
        semel.stage_without_adding(&zombie, &group, &partition, 1),
        semel.try_end(&zombie, Commit).map(drop),
        semel.recover(&zombie).map(drop),
    ];
    assert!(refusals.iter().all(Result::is_err), "{refusals:?}");
    let names = ["fenced_requests_total", "producer_takeovers_total", "producer_ids_issued_total"];
    let found = scrape(&semel);
    assert_eq!(names.map(|name| found.count(name)), [6, 1, 1]);
}
