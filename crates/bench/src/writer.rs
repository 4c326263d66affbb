//! One mode's producer, and what it does in a turn.

use std::{
    fmt::Display,
    io::Write,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use rdkafka::{
    error::{KafkaError, RDKafkaErrorCode::QueueFull},
    message::{Header, OwnedHeaders},
    producer::{BaseRecord, Producer, PurgeConfig, ThreadedProducer},
};
use semel_client::Settings;

use crate::{
    Error, Mode, Plan,
    plan::{BULK_TIME, TURN_TIME},
    receipts::Receipts,
};

const PATIENCE: Duration = Duration::from_secs(20);
/// Between looks at the flag that stops the run.
const STEP: Duration = Duration::from_millis(100);
/// Values are cut from this much noise, so that a batch does not compress to nothing.
const NOISE_BYTES: usize = 1 << 20;

pub struct Turn {
    pub bulk_records: u64,
    pub bulk_time: Duration,
    pub latencies: Vec<Duration>,
}

pub struct Writer<'a> {
    producer: ThreadedProducer<Receipts>,
    plan: &'a Plan,
    mode: Mode,
    topic: String,
    stop: &'a AtomicBool,
    noise: Vec<u8>,
    sent: u64,
    /// Records in the open transaction.
    uncommitted: u32,
}

impl<'a> Writer<'a> {
    /// Returns once a first record has been stored.
    pub fn open(
        settings: &Settings,
        plan: &'a Plan,
        mode: Mode,
        topic: String,
        stop: &'a AtomicBool,
    ) -> Result<Self, Error> {
        let producer = mode.config(settings, &topic).create_with_context(Receipts::new());
        let producer = producer.map_err(|error| Error::Usage(settings.redact(&error.to_string())))?;
        let mut noise = vec![0; NOISE_BYTES + plan.record_bytes as usize];
        fastrand::Rng::with_seed(0).fill(&mut noise);
        let mut writer = Self { producer, plan, mode, topic, stop, noise, sent: 0, uncommitted: 0 };
        // Otherwise the client looks a new topic up only at its next scan, a second later.
        let _ = writer.producer.client().fetch_metadata(Some(&writer.topic), PATIENCE);
        if mode == Mode::Transactional {
            writer
                .keep_trying(|producer| producer.init_transactions(STEP))?
                .map_err(|error| Error::NotAvailable(format!("the cluster starts no transactions: {error}")))?;
        }
        writer.send()?;
        writer.settle().map(|()| writer)
    }

    /// As fast as it can, and then one record at a time.
    pub fn take_turn(&mut self) -> Result<Turn, Error> {
        let (started, before) = (Instant::now(), self.sent);
        let (most, window) = (self.plan.most_bulk_records(), self.plan.most_unacknowledged());
        while self.sent == before || (self.sent - before < most && started.elapsed() < BULK_TIME) {
            if self.sent - self.receipts().count() >= window {
                self.await_receipts(self.sent - window * 3 / 4)?;
            }
            self.send()?;
            if self.uncommitted == self.plan.transaction_records {
                self.settle()?;
            }
        }
        self.settle()?;
        let (bulk_records, bulk_time) = (self.sent - before, started.elapsed());

        let (mut latencies, most) = (Vec::new(), self.plan.most_lone_records() as usize);
        let end = (started + TURN_TIME).max(Instant::now() + (TURN_TIME - BULK_TIME) / 2);
        while latencies.is_empty() || (latencies.len() < most && Instant::now() < end) {
            let sent = Instant::now();
            self.send()?;
            self.settle()?;
            latencies.push(sent.elapsed());
        }
        Ok(Turn { bulk_records, bulk_time, latencies })
    }

    fn send(&mut self) -> Result<(), Error> {
        if self.mode == Mode::Transactional {
            if self.uncommitted == 0 {
                self.producer.begin_transaction().map_err(|error| self.failure(error))?;
            }
            self.uncommitted += 1;
        }
        let mut id = [0; 12];
        write!(&mut id[..], "{:012x}", self.sent).expect("no run sends 2^48 records");
        let length = self.plan.record_bytes as usize;
        let value = &self.noise[(self.sent as usize).wrapping_mul(length) % NOISE_BYTES..][..length];
        let headers = OwnedHeaders::new_with_capacity(1).insert(Header { key: "Idempotency-Key", value: Some(&id) });
        let mut record = BaseRecord::to(&self.topic).key(&id).payload(value).headers(headers);
        loop {
            match self.producer.send(record) {
                Ok(()) => break,
                Err((KafkaError::MessageProduction(QueueFull), refused)) if self.producer.in_flight_count() > 0 => {
                    record = refused;
                    self.await_receipts(self.sent.min(self.receipts().count() + 1))?;
                }
                Err((error, _)) => return Err(self.failure(error)),
            }
        }
        self.sent += 1;
        Ok(())
    }

    /// Waits until all that was sent has taken effect.
    fn settle(&mut self) -> Result<(), Error> {
        self.await_receipts(self.sent)?;
        if self.uncommitted > 0 {
            // The last record is freed just after its receipt. A commit that came first would sleep for 100 ms.
            while self.producer.in_flight_count() > 0 {
                thread::yield_now();
            }
            self.keep_trying(|producer| producer.commit_transaction(STEP))?.map_err(|error| self.failure(error))?;
            self.uncommitted = 0;
        }
        Ok(())
    }

    fn await_receipts(&self, count: u64) -> Result<(), Error> {
        loop {
            let is_done = self.receipts().count() >= count;
            self.check_stop()?;
            match self.receipts().failure.get() {
                Some(error) => return Err(self.failure(error)),
                None if is_done => return Ok(()),
                None => self.receipts().wait_for(count, STEP),
            }
        }
    }

    /// A transactional call that has timed out goes on when it is made again.
    fn keep_trying(
        &self,
        call: impl Fn(&ThreadedProducer<Receipts>) -> Result<(), KafkaError>,
    ) -> Result<Result<(), KafkaError>, Error> {
        let started = Instant::now();
        loop {
            match call(&self.producer) {
                Err(KafkaError::Transaction(error)) if error.is_retriable() && started.elapsed() < PATIENCE => {}
                outcome => return Ok(outcome),
            }
            self.check_stop()?;
        }
    }

    fn check_stop(&self) -> Result<(), Error> {
        if self.stop.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    fn receipts(&self) -> &Receipts {
        self.producer.context()
    }

    fn failure(&self, cause: impl Display) -> Error {
        Error::Write { topic: self.topic.clone(), cause: cause.to_string() }
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        if self.uncommitted > 0 {
            self.producer.purge(PurgeConfig::default().queue());
            let _ = self.producer.abort_transaction(Duration::from_secs(2));
        }
    }
}
