use std::{
    io::ErrorKind,
    net::TcpStream,
    time::{Duration, Instant},
};

use rdkafka::producer::Producer;
use server::TestBroker;

use crate::clients::*;

#[test]
fn a_lost_ack_doubles_a_record_only_without_idempotence() {
    for (mode, stored) in [(IDEMPOTENT, &["debit", "credit"][..]), (PLAIN, &["debit", "debit", "credit"])] {
        let broker = TestBroker::builder().http().start();
        let producer = producer(&broker.bootstrap(), mode);
        broker.lose_next_ack();
        write(&producer, "debit");
        write(&producer, "credit");
        assert_eq!(broker.lost_acks(), 1);
        assert_eq!(read(&broker.bootstrap()), stored);
        let dropped = format!("{{topic=\"{TOPIC}\",kind=\"sequence\"}} {}\n", 3 - stored.len());
        assert!(get(&broker.http().unwrap(), "/metrics").contains(&dropped));
    }
}

#[test]
fn each_call_loses_one_ack_and_a_refusal_is_none() {
    let broker = TestBroker::builder().set("message.max.bytes", 200).start();
    let producer = producer(&broker.bootstrap(), PLAIN);
    broker.lose_next_ack();
    broker.lose_next_ack();
    write(&producer, &"too large".repeat(100));
    assert_eq!(broker.lost_acks(), 0);
    write(&producer, "debit");
    assert_eq!(broker.lost_acks(), 2);
    assert_eq!(read(&broker.bootstrap()), ["debit"; 3]);
}

#[test]
fn a_crashed_broker_refuses_connections_and_returns_with_its_data() {
    let mut broker = TestBroker::builder().http().start();
    let producer = producer(&broker.bootstrap(), IDEMPOTENT);
    write(&producer, "before");
    // Whatever the console holds must be let go too.
    assert!(get(&broker.http().unwrap(), "/api/topics").contains(TOPIC));
    broker.crash();
    for address in [broker.bootstrap(), broker.http().unwrap()] {
        assert_eq!(TcpStream::connect(address).unwrap_err().kind(), ErrorKind::ConnectionRefused);
    }
    enqueue(&producer, "meanwhile");
    broker.restart();
    write(&producer, "after");
    assert_eq!(read(&broker.bootstrap()), ["before", "meanwhile", "after"]);
    assert!(get(&broker.http().unwrap(), "/health/ready").starts_with("HTTP/1.1 200"));
}

#[test]
fn crashes_amid_writes_lose_and_double_nothing() {
    for workers in [1, 3] {
        let mut broker =
            TestBroker::builder().set("semel.workers", workers).set("semel.journal.bytes", 1 << 20).start();
        let producer = producer(&broker.bootstrap(), IDEMPOTENT);
        // Enough for the mover to be at work too.
        let values = Vec::from_iter((0..3000).map(|number| format!("{number:01000}")));
        for round in values.chunks(1000) {
            write(&producer, &round[0]);
            let lost = broker.lost_acks();
            broker.lose_next_ack();
            round[1..].iter().for_each(|value| enqueue(&producer, value));
            let deadline = Instant::now() + PATIENCE;
            while broker.lost_acks() == lost {
                assert!(Instant::now() < deadline, "nothing was written");
                producer.poll(Duration::from_millis(1));
            }
            broker.restart();
        }
        producer.flush(PATIENCE).unwrap();
        assert_eq!(broker.lost_acks(), 3);
        assert!(read(&broker.bootstrap()) == values, "with {workers} workers");
    }
}

#[test]
fn a_transaction_stays_open_through_a_crash() {
    let mut broker = TestBroker::start();
    let producer = producer(&broker.bootstrap(), ("transactional.id", "teller"));
    producer.init_transactions(PATIENCE).unwrap();
    producer.begin_transaction().unwrap();
    write(&producer, "debit");
    broker.restart();
    assert_eq!(read(&broker.bootstrap()), [""; 0]);
    write(&producer, "credit");
    producer.commit_transaction(PATIENCE).unwrap();
    assert_eq!(read(&broker.bootstrap()), ["debit", "credit"]);
}

#[test]
#[should_panic(expected = "did not start again: ")]
fn a_restart_that_fails_says_why() {
    let mut broker = TestBroker::start();
    broker.crash();
    std::fs::write(broker.data_dir().join("semel.properties"), "damaged").unwrap();
    broker.restart();
}
