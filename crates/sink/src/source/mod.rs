//! The topic, on any Kafka-compatible cluster. Never joins a group, and never commits an offset there.

mod context;
mod reader;
mod watch;

use std::{
    fmt::Display,
    sync::atomic::Ordering,
    time::{Duration, Instant},
};

use rdkafka::{
    Offset, TopicPartitionList,
    config::RDKafkaLogLevel,
    consumer::{BaseConsumer, Consumer},
    error::RDKafkaErrorCode,
};
use semel_client::{SettingError, Settings};

use self::context::Context;
pub use self::reader::{Link, Reader};
use crate::{Failure, record::Offsets};

const TIMEOUT: Duration = Duration::from_secs(3);
/// For a broker that is slow to answer, and has given no sign of failure.
const FIRST_ANSWER: Duration = Duration::from_secs(8);

/// What tells a topic from another of the same name. An id that the broker does not give is empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    pub cluster: String,
    pub topic: String,
}

/// The stable end of each partition, at or after a moment.
#[derive(Clone)]
pub struct Survey {
    pub moment: Instant,
    pub ends: Offsets,
}

pub fn configure(settings: &mut Settings) -> Result<(), SettingError> {
    settings.require("isolation.level", "read_committed", "aborted records would be stored")?;
    settings.require("enable.auto.commit", "false", "offsets would be kept outside the database")?;
    // The sink does start at the earliest. It only must not jump there later.
    if matches!(settings.get("auto.offset.reset"), Some("earliest" | "smallest" | "beginning")) {
        settings.set("auto.offset.reset", "error")?;
    }
    settings.require("auto.offset.reset", "error", "records could be skipped unnoticed")?;
    settings.require("enable.partition.eof", "true", "the end of a partition could go unnoticed")?;
    settings.require("allow.auto.create.topics", "false", "a deleted topic would come back empty")?;
    settings.forbid("log_level", "the sink reads librdkafka's log; set debug to see it")?;
    let preferred = [
        ("client.id", "semel-sink"),
        // librdkafka wants one, even to read by assignment.
        ("group.id", "semel-sink"),
        ("check.crcs", "true"),
        ("fetch.max.bytes", "4194304"),
        ("queued.max.messages.kbytes", "16384"),
        ("queued.min.messages", "50000"),
        ("fetch.queue.backoff.ms", "5"),
        ("fetch.wait.max.ms", "200"),
        ("reconnect.backoff.max.ms", "1000"),
        // Otherwise the first connection often waits a second for a timer.
        ("enable.sparse.connections", "false"),
    ];
    preferred.into_iter().for_each(|(name, value)| settings.prefer(name, value));
    Ok(())
}

pub struct Source<'a> {
    consumer: BaseConsumer<Context>,
    topic: &'a str,
}

impl<'a> Source<'a> {
    pub fn open(settings: &Settings, topic: &'a str) -> Result<Self, Failure> {
        let mut config = settings.config();
        config.set("debug", settings.get("debug").map_or("topic".into(), |given| format!("{given},topic")));
        let consumer =
            config.set_log_level(RDKafkaLogLevel::Debug).create_with_context(Context::new(settings.clone(), topic));
        Ok(Self { consumer: consumer.map_err(|error| Failure::Fatal(settings.redact(&error.to_string())))?, topic })
    }

    /// The topic and its partitions, unless it does not exist. Only before reading, since it polls.
    pub fn discover(&self) -> Result<Option<(Identity, Vec<i32>)>, Failure> {
        let started = Instant::now();
        let cluster = loop {
            let cluster = self.consumer.client().fetch_cluster_id(Duration::from_millis(100));
            self.hear_news();
            match (cluster, self.context().complaints.take(&self.context().settings)) {
                (Some(cluster), _) => break cluster,
                (None, Some(complaint)) if complaint.lasting => return Err(Failure::Fatal(complaint.to_string())),
                // With several addresses, another may yet answer.
                (None, Some(complaint)) if started.elapsed() > TIMEOUT => {
                    return Err(Failure::Outage(complaint.to_string()));
                }
                (None, _) if started.elapsed() > FIRST_ANSWER => {
                    return Err(self.outage("it does not answer; check the address and security.protocol"));
                }
                (None, _) => {}
            }
        };
        let Some(partitions) = self.partitions()? else { return Ok(None) };
        self.hear_news();
        let topic = self.context().topic_ids.lock().last().cloned().unwrap_or_default();
        Ok(Some((Identity { cluster, topic }, partitions)))
    }

    fn hear_news(&self) {
        let events = || self.context().events.load(Ordering::Relaxed);
        let mut heard = None;
        while heard.replace(events()) != Some(events()) {
            self.consumer.poll(Duration::ZERO);
        }
    }

    pub fn partitions(&self) -> Result<Option<Vec<i32>>, Failure> {
        let metadata = self.consumer.fetch_metadata(Some(self.topic), TIMEOUT).map_err(|error| self.outage(error))?;
        let Some(topic) = metadata.topics().first() else { return Ok(None) };
        match topic.error().map(RDKafkaErrorCode::from) {
            None => Ok(Some(topic.partitions().iter().map(|partition| partition.id()).collect())),
            Some(RDKafkaErrorCode::UnknownTopicOrPartition | RDKafkaErrorCode::UnknownTopic) => Ok(None),
            Some(code @ (RDKafkaErrorCode::TopicAuthorizationFailed | RDKafkaErrorCode::InvalidTopic)) => {
                Err(Failure::Fatal(format!("cannot read the topic {:?}: {code}", self.topic)))
            }
            Some(code) => Err(self.outage(code)),
        }
    }

    pub fn starts(&self, partitions: &[i32]) -> Result<Offsets, Failure> {
        self.list_offsets(partitions, Offset::Beginning)
    }

    pub fn survey(&self, partitions: &[i32]) -> Result<Survey, Failure> {
        Ok(Survey { moment: Instant::now(), ends: self.list_offsets(partitions, Offset::End)? })
    }

    fn list_offsets(&self, partitions: &[i32], which: Offset) -> Result<Offsets, Failure> {
        let asked = self.list(partitions.iter().map(|partition| (*partition, which)));
        let answers = self.consumer.offsets_for_times(asked, TIMEOUT).map_err(|error| self.outage(error))?;
        let offsets = answers.elements().into_iter().map(|answer| match (answer.error(), answer.offset()) {
            (Ok(()), Offset::Offset(offset)) => Ok((answer.partition(), offset)),
            _ => Err(self.outage(format!("partition {} has no leader that answers", answer.partition()))),
        });
        offsets.collect()
    }

    fn list(&self, offsets: impl Iterator<Item = (i32, Offset)>) -> TopicPartitionList {
        let mut list = TopicPartitionList::new();
        for (partition, offset) in offsets {
            list.add_partition(self.topic, partition).set_offset(offset).expect("no offset here is negative");
        }
        list
    }

    fn context(&self) -> &Context {
        self.consumer.context()
    }

    fn outage(&self, cause: impl Display) -> Failure {
        let settings = &self.context().settings;
        Failure::Outage(format!("the broker at {}: {}", settings.bootstrap(), settings.redact(&cause.to_string())))
    }
}
