//! librdkafka, and HTTP by hand.

use std::{
    io::{self, Write},
    net::TcpStream,
    time::Duration,
};

use rdkafka::{
    ClientConfig, Message, Offset, TopicPartitionList,
    consumer::{BaseConsumer, Consumer},
    error::KafkaError,
    producer::{BaseProducer, BaseRecord, Producer},
};

pub const TOPIC: &str = "payments";
pub const PATIENCE: Duration = Duration::from_secs(60);
pub const IDEMPOTENT: (&str, &str) = ("enable.idempotence", "true");
pub const PLAIN: (&str, &str) = ("enable.idempotence", "false");

pub fn config(bootstrap: &str) -> ClientConfig {
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", bootstrap).set("reconnect.backoff.max.ms", "100");
    config
}

pub fn producer(bootstrap: &str, (name, value): (&str, &str)) -> BaseProducer {
    config(bootstrap).set(name, value).create().unwrap()
}

pub fn enqueue(producer: &BaseProducer, value: &str) {
    producer.send(BaseRecord::<(), _>::to(TOPIC).payload(value)).unwrap();
}

pub fn write(producer: &BaseProducer, value: &str) {
    enqueue(producer, value);
    producer.flush(PATIENCE).unwrap();
}

/// All that is committed.
pub fn read(bootstrap: &str) -> Vec<String> {
    let mut config = config(bootstrap);
    config.set("group.id", "readers").set("enable.auto.commit", "false");
    let consumer: BaseConsumer =
        config.set("enable.partition.eof", "true").set("fetch.wait.max.ms", "10").create().unwrap();
    let mut partitions = TopicPartitionList::new();
    partitions.add_partition_offset(TOPIC, 0, Offset::Offset(0)).unwrap();
    consumer.assign(&partitions).unwrap();
    let mut values = Vec::new();
    loop {
        match consumer.poll(PATIENCE).expect("the partition's end is reached") {
            Err(KafkaError::PartitionEOF(_)) => return values,
            record => values.push(record.unwrap().payload_view::<str>().unwrap().unwrap().to_owned()),
        }
    }
}

/// The whole response.
pub fn get(address: &str, path: &str) -> String {
    let mut socket = TcpStream::connect(address).unwrap();
    write!(socket, "GET {path} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\r\n").unwrap();
    io::read_to_string(socket).unwrap()
}
