//! What only the broker can tell the doctor.

use wire::messages::{
    consumer_protocol::{ConsumerProtocolSubscription, Embedded},
    describe_configs::DescribeConfigsRequest,
    init_producer_id::InitProducerIdRequest,
    join_group::JoinGroupRequest,
};
use wire::observations::{self, OBSERVATIONS, contests};

use super::*;

fn client(id: &str) -> observations::Client {
    observations::Client { id: id.into(), host: "127.0.0.1".into(), principal: "User:ANONYMOUS".into() }
}

/// On a connection of its own.
fn start_producer(semel: &Semel, client_id: &str, protocol: Protocol) -> (Client, Transactor) {
    let (connection, blank) = (semel.new_connection(), Transactor::named("payments".into(), protocol));
    let given = call_as(&connection, client_id, &blank.init_request());
    (connection, blank.with_producer(Producer { id: given.producer_id, epoch: given.producer_epoch }))
}

/// Observations never wait for a coordinator, which may still be starting, or applying what a write added.
fn await_open_transaction(semel: &Semel) {
    eventually("a transaction is shown as open", || !observed(semel).open_transactions.is_empty());
}

#[test]
fn careful_clients_leave_only_totals() {
    let semel = Semel::start();
    let (partition, mut transactor) = (semel.partition(), semel.transactor(Protocol::Second));
    let sent = semel.idempotent_producer().batch(0, &["a", "b"]);
    assert!([(); 2].iter().all(|()| semel.produce(&partition, sent.clone()).is_ok()));
    semel.fetch(&partition, 0, Uncommitted).unwrap();
    semel.write(&mut transactor, &partition, &["c"]);
    semel.end(&mut transactor, Commit);
    assert_eq!(semel.read(&partition, Committed).len(), 3);

    let Observations {
        plain_producers, sequence_errors, fencings, open_transactions, uncommitted_readers, totals, ..
    } = observed(&semel);
    assert_eq!((plain_producers, sequence_errors, fencings), Default::default());
    assert_eq!((open_transactions, uncommitted_readers), Default::default());
    assert_eq!([totals.records_in, totals.records_out, totals.duplicates_by_sequence, totals.commits], [3, 5, 2, 1]);
    assert_eq!(totals.commit_latency.counts.iter().sum::<u64>(), 1);
}

#[test]
fn they_are_given_only_to_one_who_names_them() {
    let semel = Semel::start();
    let mut everything = Observations::request(1);
    everything.resources[0].configuration_keys = None;
    let listed = semel.call(&everything).results.remove(0).configs;
    assert!(!listed.is_empty() && listed.iter().all(|setting| !setting.name.starts_with(OBSERVATIONS)));
    assert_eq!(semel.call(&Observations::request(2)).results[0].error_code, ErrorCode::INVALID_REQUEST);
}

#[test]
fn plain_producers_are_named_and_only_the_latest_are_kept() {
    let semel = Semel::start();
    let partition = semel.partition();
    let name = |number| format!("{number:03}\"\n{}", "x".repeat(300));
    for number in 0..300 {
        first_offset(call_as(&semel, &name(number), &produce_request(&[(&partition, batch(&["a"]))]))).unwrap();
    }
    // That is more than one string on the wire can hold.
    for version in [1, 4] {
        let found = observed(&semel.at::<DescribeConfigsRequest>(version)).plain_producers;
        let expected = (44..300).rev().map(|number| (client(&name(number)[..256]), partition.topic.clone()));
        assert!(found.into_iter().map(|each| (each.client, each.topic)).eq(expected));
    }
}

#[test]
fn batches_out_of_order_are_counted_for_their_client() {
    let semel = Semel::start();
    let (partition, producer) = (semel.create(new_topic("orders", 2, &[])).sibling(1), semel.idempotent_producer());
    semel.produce(&partition, producer.batch(0, &["a"])).unwrap();
    for sequence in [5, 7] {
        assert_eq!(
            semel.produce(&partition, producer.batch(sequence, &["b"])),
            Err(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER)
        );
    }
    let [found] = observed(&semel).sequence_errors.try_into().unwrap();
    assert_eq!((found.client, &*found.topic, found.partition), (client("tester"), "orders", 1));
    assert_eq!((found.count, found.producer_id), (2, producer.id));
    assert_eq!(found.message, "sequence 7 arrived where 1 was expected");
    assert_eq!(scrape(&semel).of_topic("sequence_errors_total", &partition), 2);
}

#[test]
fn new_producer_ids_are_counted_for_clients_whose_ids_differ_only_in_digits() {
    let semel = Semel::start();
    for client_id in ["producer-9", "producer-10", "producer-11", "steady"] {
        call_as(&semel, client_id, &InitProducerIdRequest { transactional_id: None, ..Default::default() });
    }
    let found = observed(&semel).new_producer_ids.into_iter().map(|each| (each.client, each.count));
    assert_eq!(Vec::from_iter(found), [(client("producer-11"), 3), (client("steady"), 1)]);
}

#[test]
fn restarts_are_no_contest_and_two_live_producers_are() {
    for protocol in Protocol::BOTH {
        let semel = Semel::start();
        let partition = semel.partition();
        for _ in 0..3 {
            drop(start_producer(&semel, "restarting", protocol));
            eventually("its connection is closed", || scrape(&semel).count("open_connections") <= 1);
        }
        let (blue_connection, mut blue) = start_producer(&semel, "blue", protocol);
        let request = blue.produce_request(&[&partition], 0, &["late"]);
        blue_connection.write(&mut blue, &partition, &["a"]);
        let _green = start_producer(&semel, "green", protocol);
        let found = observed(&semel);
        assert_eq!((found.fencings[0].takeovers.len(), contests([&found])), (4, vec![]));

        assert!(first_offset(call_as(&blue_connection.under(protocol), "blue", &request)).is_err());
        let [contest] = contests([&observed(&semel)]).try_into().unwrap();
        assert_eq!((&*contest.transactional_id, contest.fencings), ("payments", 1));
        assert!(contest.clients.contains(&client("blue")) && contest.clients.contains(&client("green")));
        assert!(!contest.clients.contains(&client("restarting")));
        start_producer(&semel, "blue", protocol);
        assert_eq!(contests([&observed(&semel)])[0].fencings, 2);
    }
}

#[test]
fn an_open_transaction_names_its_client_once_that_is_heard_from() {
    for protocol in Protocol::BOTH {
        let mut semel = Semel::start();
        let (partition, mut transactor) = (semel.partition(), semel.transactor(protocol));
        semel.write(&mut transactor, &partition, &["a"]);
        semel.end(&mut transactor, Commit);
        let before_ms = now_ms();
        semel.write(&mut transactor, &partition, &["b"]);
        await_open_transaction(&semel);
        let [open] = observed(&semel).open_transactions.try_into().unwrap();
        assert_eq!((&open.transactional_id, open.client), (&transactor.name, Some(client("tester"))));
        assert_eq!(Producer { id: open.producer_id, epoch: open.producer_epoch }, transactor.producer);
        assert!(open.age_ms <= now_ms() - before_ms);

        semel.kill_and_resume();
        await_open_transaction(&semel);
        assert_eq!(observed(&semel).open_transactions[0].client, None);
        semel.write(&mut transactor, &partition, &["c"]);
        assert_eq!(observed(&semel).open_transactions[0].client, Some(client("tester")));
    }
}

#[test]
fn a_reader_of_uncommitted_records_is_matched_to_its_groups() {
    let semel = Semel::start();
    let (partition, other, mut transactor) = (semel.partition(), semel.partition(), semel.transactor(Protocol::Second));
    semel.write(&mut transactor, &partition, &["a"]);
    semel.end(&mut transactor, Commit);
    let join_classic = |client_id, partition: &Partition| {
        let (member, topics) = (semel.new_group(), vec![partition.topic.clone()]);
        let mut request = member.join_request();
        request.protocols[0].metadata = ConsumerProtocolSubscription { topics, ..Default::default() }.to_bytes(0);
        assert_eq!(call_as(&semel.at::<JoinGroupRequest>(3), client_id, &request).error_code, ErrorCode::NONE);
        member.group
    };
    let mut expected = vec![join_classic("tester", &partition), semel.consumer_member(&partition).group];
    expected.sort();
    join_classic("tester", &other);
    join_classic("careful", &partition);
    semel.consumer_member(&other);
    call_as(&semel, "careful", &fetch_request(&[(&partition, 0)], Committed));
    semel.fetch(&partition, 0, Uncommitted).unwrap();

    let [reader] = observed(&semel).uncommitted_readers.try_into().unwrap();
    assert_eq!((reader.client, &reader.topic), (client("tester"), &partition.topic));
    assert_eq!((reader.groups, reader.is_ambiguous), (expected, false));
    semel.read(&partition, Committed);
    assert!(observed(&semel).uncommitted_readers[0].is_ambiguous);
}
