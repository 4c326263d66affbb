//! Gathers the next batch while the last is being stored.

use std::{
    iter,
    sync::{
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::SyncSender,
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rdkafka::{
    Message, Offset,
    consumer::Consumer,
    error::{KafkaError, RDKafkaErrorCode},
};

use super::{Identity, Source, Survey, TIMEOUT, watch::Findings};
use crate::{
    Failure,
    record::{Batch, Offsets, distance},
};

/// The shortest time between transactions, unless batches fill sooner.
const LINGER: Duration = Duration::from_millis(20);

/// What the reader is told by the other threads.
#[derive(Default)]
pub struct Link {
    /// The writer is waiting for a batch.
    pub wanted: AtomicBool,
    pub closed: AtomicBool,
    pub findings: Mutex<Findings>,
}

pub struct Reader<'a> {
    pub source: &'a Source<'a>,
    pub identity: Identity,
    pub link: &'a Link,
    /// Every record before these has been put in a batch.
    pub positions: Offsets,
    /// The ends that it is on its way to.
    pub goal: Option<Survey>,
    /// Where it stops for good, if anywhere.
    pub bounds: Offsets,
}

impl Reader<'_> {
    /// Returns when the writer has left, at the bounds, or when the topic has more partitions.
    pub fn run(mut self, batches: SyncSender<Batch>) -> Result<(), Failure> {
        let source = self.source;
        let starts = self.positions.iter().map(|(partition, offset)| (*partition, Offset::Offset(*offset)));
        source.consumer.assign(&source.list(starts)).map_err(|error| source.outage(error))?;
        let mut last_record = Instant::now();
        while !self.link.closed.load(Relaxed) {
            let batch = self.gather()?;
            if source.context().topic_ids.lock().iter().any(|id| *id != self.identity.topic) {
                return Err(Failure::Outage(format!("the topic {:?} has another id", source.topic)));
            }
            if !batch.is_empty() {
                last_record = Instant::now();
            }
            let is_last = batch.complete_as_of.is_some() && !self.bounds.is_empty();
            let has_news = batch.to != batch.from || batch.complete_as_of.is_some();
            if has_news && (batches.send(batch).is_err() || is_last) {
                break;
            }
            let mut findings = self.link.findings.lock();
            self.goal = self.goal.take().or_else(|| findings.survey.take());
            match findings.trouble.take() {
                // On a slow link, a question can time out behind the records.
                Some(failure) if last_record.elapsed() > TIMEOUT => return Err(failure),
                _ if findings.has_grown => break,
                _ => {}
            }
        }
        Ok(())
    }

    fn gather(&mut self) -> Result<Batch, Failure> {
        let (consumer, started) = (&self.source.consumer, Instant::now());
        let mut batch = Batch::default();
        batch.from = self.positions.clone();
        let is_due = |link: &Link| link.wanted.load(Relaxed) && started.elapsed() >= LINGER;
        while !batch.is_full() && !is_due(self.link) && !self.link.closed.load(Relaxed) {
            match consumer.poll(LINGER) {
                Some(Ok(message)) if self.admit(message.partition(), message.offset()) => batch.push(&message),
                Some(Err(error)) => self.judge(error)?,
                Some(Ok(_)) | None => {}
            }
        }
        // Markers and aborted records are passed too. Otherwise their deletion would look like a loss.
        for found in consumer.position().map_err(|error| self.source.outage(error))?.elements() {
            if let Offset::Offset(position) = found.offset() {
                self.pass(found.partition(), position);
            }
        }
        batch.complete_as_of =
            self.goal.take_if(|goal| distance(&self.positions, &goal.ends) == 0).map(|goal| goal.moment);
        batch.to = self.positions.clone();
        Ok(batch)
    }

    fn admit(&mut self, partition: i32, offset: i64) -> bool {
        if self.bounds.get(&partition).is_some_and(|bound| offset >= *bound) {
            // It only saves fetching.
            let _ = self.source.consumer.pause(&self.source.list(iter::once((partition, Offset::Invalid))));
        }
        self.pass(partition, offset + 1) > offset
    }

    /// Moves a position forward as far as the bounds allow. Returns where to, or zero if it stayed.
    fn pass(&mut self, partition: i32, offset: i64) -> i64 {
        let offset = self.bounds.get(&partition).map_or(offset, |bound| offset.min(*bound));
        match self.positions.get_mut(&partition) {
            Some(position) if *position < offset => {
                *position = offset;
                offset
            }
            _ => 0,
        }
    }

    fn judge(&mut self, error: KafkaError) -> Result<(), Failure> {
        use RDKafkaErrorCode::*;
        let context = self.source.context();
        match (&error, error.rdkafka_error_code()) {
            (KafkaError::PartitionEOF(partition), _) => {
                self.pass(*partition, context.end_reached().unwrap_or(0));
                Ok(())
            }
            // librdkafka tries again by itself, and the sink has no use for a group.
            (_, Some(BrokerTransportFailure | AllBrokersDown | Resolve | OperationTimedOut | SSL)) => Ok(()),
            (_, Some(GroupAuthorizationFailed)) => Ok(()),
            // After some errors, such as a bad checksum, it would go on without the records. So start afresh.
            _ => Err(self.source.outage(&*context.reason.lock())),
        }
    }
}
