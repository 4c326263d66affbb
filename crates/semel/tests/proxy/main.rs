//! `semel proxy` and the local cluster of `semel verify`, with a real client and real nodes.
#![cfg(target_os = "linux")]

mod command;
mod local;
mod traffic;

use std::{
    thread,
    time::{Duration, Instant},
};

use rdkafka::{
    ClientConfig, Message, Offset, TopicPartitionList,
    consumer::{BaseConsumer, Consumer},
    error::KafkaError,
    producer::{BaseRecord, DefaultProducerContext, Producer, ThreadedProducer},
};
use verify::local::{Cluster, Options};

const SEMEL: &str = env!("CARGO_BIN_EXE_semel");
const PATIENCE: Duration = Duration::from_secs(60);
const PARTITIONS: i32 = 3;

fn options(nodes: usize) -> Options {
    let settings = ["semel.journal.bytes=1048576", "num.partitions=3", "group.initial.rebalance.delay.ms=0"];
    Options { program: SEMEL.into(), nodes, settings: settings.map(Into::into).into(), keep_logs: None }
}

#[track_caller]
fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "it never happened that {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

fn config(bootstrap: &str) -> ClientConfig {
    let mut config = ClientConfig::new();
    for name in ["reconnect.backoff.ms", "reconnect.backoff.max.ms", "retry.backoff.ms", "retry.backoff.max.ms"] {
        config.set(name, "10");
    }
    config.set("bootstrap.servers", bootstrap);
    config
}

type Writer = ThreadedProducer<DefaultProducerContext>;

/// With one record to a request.
fn writer(bootstrap: &str, name: &str, value: &str) -> Writer {
    config(bootstrap).set("batch.num.messages", "1").set(name, value).create().unwrap()
}

fn send(writer: &Writer, topic: &str, numbers: impl IntoIterator<Item = i32>) {
    for number in numbers {
        let record = BaseRecord::<(), _>::to(topic).partition(number % PARTITIONS);
        writer.send(record.payload(&number.to_string())).unwrap();
    }
}

fn write(writer: &Writer, topic: &str, numbers: impl IntoIterator<Item = i32>) {
    send(writer, topic, numbers);
    writer.flush(PATIENCE).unwrap();
}

/// All that is committed, sorted.
fn read(bootstrap: &str, topic: &str) -> Vec<i32> {
    let mut config = config(bootstrap);
    config.set("group.id", "reader").set("enable.auto.commit", "false").set("enable.partition.eof", "true");
    let reader: BaseConsumer = config.set("fetch.wait.max.ms", "10").create().unwrap();
    let mut partitions = TopicPartitionList::new();
    partitions.add_partition_range(topic, 0, PARTITIONS - 1);
    partitions.set_all_offsets(Offset::Beginning).unwrap();
    reader.assign(&partitions).unwrap();
    let (mut numbers, mut ended) = (Vec::new(), 0);
    while ended < PARTITIONS {
        match reader.poll(PATIENCE).expect("the topic can be read to its end") {
            Ok(record) => numbers.push(record.payload_view::<str>().unwrap().unwrap().parse().unwrap()),
            Err(KafkaError::PartitionEOF(_)) => ended += 1,
            Err(_) => {}
        }
    }
    numbers.sort();
    numbers
}
