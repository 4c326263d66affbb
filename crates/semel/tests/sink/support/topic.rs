//! The topic, written and administered by a stock client.

use std::ops::Range;

use rdkafka::{
    ClientConfig, Offset, TopicPartitionList,
    admin::{AdminClient, AdminOptions, NewPartitions, NewTopic, TopicReplication},
    client::DefaultClientContext,
    message::{Header, OwnedHeaders},
    producer::{BaseRecord, DefaultProducerContext, Producer, ThreadedProducer},
};

use super::{PATIENCE, eventually};

pub const TOPIC: &str = "t";
const PARTITIONS: usize = 3;

type Writer = ThreadedProducer<DefaultProducerContext>;

#[derive(Clone, Default)]
pub struct Message {
    pub partition: i32,
    pub key: Option<Vec<u8>>,
    pub value: Option<Vec<u8>>,
    pub headers: Vec<(&'static str, Option<Vec<u8>>)>,
    pub timestamp_ms: Option<i64>,
}

impl Message {
    pub fn header(mut self, name: &'static str, value: impl AsRef<[u8]>) -> Self {
        self.headers.push((name, Some(value.as_ref().into())));
        self
    }
}

pub fn value(value: impl AsRef<[u8]>) -> Message {
    Message { value: Some(value.as_ref().into()), ..Message::default() }
}

pub fn keyed(key: &str, text: impl AsRef<[u8]>) -> Message {
    Message { key: Some(key.into()), ..value(text) }
}

pub fn tombstone(key: &str) -> Message {
    Message { key: Some(key.into()), ..Message::default() }
}

/// `{"n":0}` and so on, over the partitions in turn.
pub fn numbered(numbers: Range<usize>) -> impl Iterator<Item = Message> {
    numbers.map(|n| Message { partition: (n % PARTITIONS) as i32, ..value(format!(r#"{{"n":{n}}}"#)) })
}

pub struct Topic {
    config: ClientConfig,
    admin: AdminClient<DefaultClientContext>,
}

impl Topic {
    pub fn new(bootstrap: &str) -> Self {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", bootstrap).set("reconnect.backoff.max.ms", "100").set("retry.backoff.ms", "10");
        // Otherwise a new client often waits a second for a timer.
        config.set("enable.sparse.connections", "false");
        let topic = Self { admin: config.create().unwrap(), config };
        topic.create();
        topic
    }

    /// From a new producer, which remembers no earlier topic of this name.
    pub fn write(&self, messages: impl IntoIterator<Item = Message>) {
        send(&self.config.create().unwrap(), messages);
    }

    /// Leaves the transaction open.
    pub fn begin(&self, id: &str, messages: impl IntoIterator<Item = Message>) -> Transaction {
        let writer: Writer = self.config.clone().set("transactional.id", id).create().unwrap();
        writer.init_transactions(PATIENCE).and_then(|()| writer.begin_transaction()).unwrap();
        send(&writer, messages);
        Transaction(writer)
    }

    pub fn create(&self) {
        let topic = NewTopic::new(TOPIC, PARTITIONS as i32, TopicReplication::Fixed(1));
        finish(self.admin.create_topics([&topic], &options())).unwrap().remove(0).unwrap();
    }

    pub fn delete(&self) {
        finish(self.admin.delete_topics(&[TOPIC], &options())).unwrap().remove(0).unwrap();
    }

    pub fn grow(&self, partitions: usize) {
        let wanted = NewPartitions::new(TOPIC, partitions);
        finish(self.admin.create_partitions([&wanted], &options())).unwrap().remove(0).unwrap();
    }

    /// Moves partition 0's start, as retention does.
    pub fn delete_before(&self, offset: i64) {
        let mut starts = TopicPartitionList::new();
        starts.add_partition_offset(TOPIC, 0, Offset::Offset(offset)).unwrap();
        finish(self.admin.delete_records(&starts, &options())).unwrap().elements()[0].error().unwrap();
    }
}

pub struct Transaction(Writer);

impl Transaction {
    pub fn commit(self) {
        self.0.commit_transaction(PATIENCE).unwrap();
    }

    pub fn abort(self) {
        self.0.abort_transaction(PATIENCE).unwrap();
    }
}

fn send(writer: &Writer, messages: impl IntoIterator<Item = Message>) {
    // By itself it may look the topic up only after a second.
    writer.client().fetch_metadata(None, PATIENCE).unwrap();
    for Message { partition, key, value, headers, timestamp_ms } in messages {
        let headers = headers
            .iter()
            .fold(OwnedHeaders::new(), |all, (key, value)| all.insert(Header { key, value: value.as_ref() }));
        let mut record = BaseRecord::to(TOPIC).partition(partition).headers(headers);
        (record.key, record.payload, record.timestamp) = (key.as_ref(), value.as_ref(), timestamp_ms);
        writer.send(record).map_err(|(error, _)| error).unwrap();
    }
    eventually("every record is acknowledged", || writer.in_flight_count() == 0);
}

fn options() -> AdminOptions {
    AdminOptions::new().request_timeout(Some(PATIENCE)).operation_timeout(Some(PATIENCE))
}

fn finish<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(work)
}
