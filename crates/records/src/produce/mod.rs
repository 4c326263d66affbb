//! `semel produce`: writes each line once and in order, and says what became of them.

mod destination;
mod input;
mod receipts;

use std::{
    io::BufRead,
    sync::{
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::{Receiver, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use admin::{Client, words::argument};
use rdkafka::{
    error::{KafkaError, RDKafkaErrorCode},
    message::{Header, OwnedHeaders},
    producer::{BaseProducer, BaseRecord, Producer},
};
use semel_client::{SettingError, Settings};

pub use self::input::{Record, Shape, Syntax};
use self::{
    destination::Destination,
    input::Line,
    receipts::{Context, explain},
};
use crate::{CONNECT_AT_ONCE, Error};

const STEP: Duration = Duration::from_millis(5);
const IDLE: Duration = Duration::from_millis(50);
const TRANSACTION_PATIENCE: Duration = Duration::from_secs(30);
/// For acknowledgements, and for an abort, once the command is to end anyway.
const STOP_PATIENCE: Duration = Duration::from_secs(5);
const MAX_UNREAD: usize = 100_000;
const DELIVERY_TIMEOUT: &str = "delivery.timeout.ms";
const TRANSACTIONAL_ID: &str = "transactional.id";

pub struct Plan {
    pub topic: String,
    pub shape: Shape,
    pub partition: Option<i32>,
}

/// With a `transactional.id` among the settings, all of the input is one transaction.
pub fn configure(settings: &mut Settings) -> Result<(), SettingError> {
    settings.require("enable.idempotence", "true", "a retry could store a record twice")?;
    settings.require("acks", "all", "an acknowledged record could be lost")?;
    settings.require("delivery.report.only.error", "false", "stored records could not be counted")?;
    settings.require("retries", "2147483647", "a producer that gives up may send its other records twice")?;
    let preferred = [("client.id", "semel-produce"), ("queue.buffering.max.kbytes", "65536"), CONNECT_AT_ONCE];
    preferred.into_iter().for_each(|(name, value)| settings.prefer(name, value));
    // In a transaction it follows the transaction's timeout.
    if settings.get(TRANSACTIONAL_ID).is_none() {
        settings.prefer(DELIVERY_TIMEOUT, "30000");
        // Otherwise a refused batch raises the epoch, and those on their way to other partitions are sent anew.
        settings.require("enable.gapless.guarantee", "true", "a refused batch could have others stored twice")?;
    }
    Ok(())
}

/// Returns a sentence that says what was stored. `settings` have been through [`configure`].
pub fn run(
    client: &mut Client,
    mut settings: Settings,
    Plan { topic, shape, partition }: Plan,
    input: impl BufRead + Send + 'static,
    stop: &AtomicBool,
    tell: impl FnMut(&str),
) -> Result<String, Error> {
    let destination = Destination::learn(client, &topic, partition)?;
    settings.prefer("partitioner", destination.partitioner);
    settings.prefer("message.max.bytes", &destination.max_bytes.to_string());
    let (patience, context) = (take_patience(&mut settings)?, Context::default());
    context.0.lock().looks_for_duplicates = destination.deduplicates == Some(true);
    let producer = settings.config().create_with_context(context);
    let producer = producer.map_err(|error| Error::Usage(settings.redact(&error.to_string())))?;
    hasten(&producer, &topic);
    let lines = shape.read(input, destination.max_bytes);
    let mut writer =
        Writer { client, producer, patience, topic, partition, destination, stop, tell, has_noted_ids: false };
    match settings.get(TRANSACTIONAL_ID) {
        Some(id) => writer.transact(&lines).map_err(|cause| format!("transaction {id:?}: {cause}")),
        None => writer.write_all(&lines).map_err(|cause| format!("{cause}. {}", writer.summary(false))),
    }
    .map_err(|cause| Error::Failed(settings.redact(&cause)))?;
    Ok(writer.summary(settings.get(TRANSACTIONAL_ID).is_some()))
}

/// When a record times out in librdkafka, it raises its epoch and sends the later ones again, which may be stored
/// already. So outside a transaction it waits for ever, and the command keeps the time.
fn take_patience(settings: &mut Settings) -> Result<Option<Duration>, Error> {
    let (None, Some(given)) = (settings.get(TRANSACTIONAL_ID), settings.get(DELIVERY_TIMEOUT)) else { return Ok(None) };
    let ms = given.parse().map_err(|_| Error::Usage(format!("give {DELIVERY_TIMEOUT} in decimal digits")))?;
    settings.set(DELIVERY_TIMEOUT, "0").map_err(|error| Error::Usage(error.to_string()))?;
    Ok((ms > 0).then(|| Duration::from_millis(ms)))
}

/// librdkafka asks for a producer id when metadata arrives from a node that it has learned of, or else after 500 ms.
fn hasten(producer: &BaseProducer<Context>, topic: &str) {
    for _ in 0..2 {
        let _ = producer.client().fetch_metadata(Some(topic), 2 * IDLE);
        thread::sleep(STEP);
    }
}

fn too_large(max_bytes: usize) -> String {
    format!("it is too large for the topic, whose max.message.bytes is {max_bytes}")
}

struct Writer<'a, Tell> {
    client: &'a mut Client,
    producer: BaseProducer<Context>,
    /// For each acknowledgement.
    patience: Option<Duration>,
    topic: String,
    partition: Option<i32>,
    destination: Destination,
    stop: &'a AtomicBool,
    tell: Tell,
    has_noted_ids: bool,
}

impl<Tell: FnMut(&str)> Writer<'_, Tell> {
    fn transact(&mut self, lines: &Receiver<Line>) -> Result<(), String> {
        let begun =
            self.producer.init_transactions(TRANSACTION_PATIENCE).and_then(|()| self.producer.begin_transaction());
        begun.map_err(|error| format!("it cannot begin: {}", self.explain(&error)))?;
        let failure = match self.write_all(lines).map(|()| self.producer.commit_transaction(TRANSACTION_PATIENCE)) {
            Ok(Ok(())) => return Ok(()),
            Ok(Err(KafkaError::Transaction(error))) if error.is_retriable() => {
                return Err(format!("it is not known whether it committed: {error}. See `semel txn describe`"));
            }
            // A retry of a commit that has succeeded is fenced too, once another producer has the id.
            Ok(Err(KafkaError::Transaction(error))) if error.is_fatal() => {
                let cause = self.explain(&KafkaError::Transaction(error));
                return Err(format!("{cause}. Nothing was committed, unless the answer to an earlier try was lost"));
            }
            Ok(Err(error)) => self.explain(&error),
            Err(cause) => cause,
        };
        self.abort();
        Err(format!("{failure}. Nothing was committed"))
    }

    /// Should this fail, the transaction's timeout aborts it.
    fn abort(&self) {
        let started = Instant::now();
        // An abort waits until the receipts of all records have been taken.
        while let Err(KafkaError::Transaction(error)) = self.producer.abort_transaction(IDLE)
            && error.is_retriable()
            && started.elapsed() < STOP_PATIENCE
        {
            self.producer.poll(STEP);
        }
    }

    fn write_all(&mut self, lines: &Receiver<Line>) -> Result<(), String> {
        let sent = self.send_all(lines);
        let mut stopped_at = None;
        while self.producer.in_flight_count() > 0 && !self.producer.context().0.lock().has_given_up {
            self.poll(STEP);
            if self.stop.load(Relaxed) && stopped_at.get_or_insert_with(Instant::now).elapsed() > STOP_PATIENCE {
                return Err("interrupted, with records on their way that may be stored too".into());
            }
        }
        self.look_for_duplicates();
        self.check_receipts().and(sent)
    }

    fn send_all(&mut self, lines: &Receiver<Line>) -> Result<(), String> {
        while !self.stop.load(Relaxed) {
            let line = lines.recv_timeout(IDLE);
            self.poll(Duration::ZERO);
            self.check_receipts()?;
            if line.is_err() || self.producer.context().0.lock().unread_count >= MAX_UNREAD {
                self.look_for_duplicates();
            }
            match line {
                Ok((number, record)) => {
                    record
                        .and_then(|record| self.send(number, record))
                        .map_err(|cause| format!("line {number}: {cause}"))?;
                }
                Err(RecvTimeoutError::Timeout) => {}
                // Ctrl-C also ends whatever feeds the input, and that is not its end.
                Err(RecvTimeoutError::Disconnected) if self.stop.load(Relaxed) => break,
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
        }
        Err("interrupted before the end of the input".into())
    }

    fn send(&mut self, line: usize, mut record: Record) -> Result<(), String> {
        if record.id.is_some() && self.destination.deduplicates == Some(false) && !self.has_noted_ids {
            let cure = format!("semel topic alter --set dedup.window.ms=86400000 {}", argument(&self.topic));
            (self.tell)(&format!("note: {} does not deduplicate, so ids drop nothing. On Semel: {cure}", self.topic));
            self.has_noted_ids = true;
        }
        if record.timestamp_ms == Some(0) {
            return Err("timestamp_ms cannot be 0, which librdkafka takes for now. Give 1, or leave it out".into());
        }
        self.destination.fit(&mut record)?;
        let add = |headers: OwnedHeaders, (key, value): &(String, Option<Vec<u8>>)| {
            headers.insert(Header { key, value: value.as_ref() })
        };
        let mut unsent = BaseRecord {
            topic: &self.topic,
            partition: self.partition.or(self.destination.partition_of(&record)),
            key: record.key.as_ref(),
            payload: record.value.as_ref(),
            timestamp: record.timestamp_ms,
            headers: (!record.headers.is_empty()).then(|| record.headers.iter().fold(OwnedHeaders::new(), add)),
            delivery_opaque: line,
        };
        while let Err((error, returned)) = self.producer.send(unsent) {
            let will_have_room = error.rdkafka_error_code() == Some(RDKafkaErrorCode::QueueFull)
                && self.producer.in_flight_count() > 0
                && !self.stop.load(Relaxed);
            if !will_have_room {
                return Err(self.explain(&error));
            }
            self.poll(STEP);
            self.check_receipts()?;
            unsent = returned;
        }
        self.producer.context().0.lock().deadlines.extend(self.patience.map(|time| (line, Instant::now() + time)));
        Ok(())
    }

    fn poll(&self, timeout: Duration) {
        self.producer.poll(timeout);
        let receipts = &self.producer.context().0;
        if receipts.lock().overdue_line().is_some() {
            // Its acknowledgement may have come, and wait behind others.
            self.producer.poll(IDLE);
            receipts.lock().give_up_if_overdue();
        }
    }

    fn check_receipts(&self) -> Result<(), String> {
        let failure = self.producer.context().0.lock().failure.clone();
        failure.map_or(Ok(()), |(line, error)| Err(format!("line {line}: {}", self.explain(&error))))
    }

    fn look_for_duplicates(&mut self) {
        self.producer.context().0.lock().look_for_duplicates(self.client, &self.topic, &mut self.tell);
    }

    /// After a fatal error, every later one only says that there was one.
    fn explain(&self, error: &KafkaError) -> String {
        let fatal = self.producer.client().fatal_error().map(|(code, _)| code);
        // That one stands for a refusal, which the receipt names.
        let fatal = fatal.filter(|code| *code != RDKafkaErrorCode::GaplessGuarantee).map(KafkaError::MessageProduction);
        explain(fatal.as_ref().unwrap_or(error), self.destination.max_bytes)
    }

    fn summary(&self, is_transaction: bool) -> String {
        self.producer.context().0.lock().summary(&self.topic, is_transaction)
    }
}
