//! A transactional producer that records how each transaction ends, and ends some of them badly on purpose.

use std::{
    thread,
    time::{Duration, Instant},
};

use rdkafka::{
    TopicPartitionList,
    consumer::ConsumerGroupMetadata,
    error::{KafkaError, KafkaResult},
    producer::Producer as _,
};

use super::{
    pace::{Occasion, RESTART_DELAY, TICK},
    producer::Producer,
    settings::{Guarantee, PAST_TIMEOUTS, TRANSACTION_TIMEOUT},
    stage::{Job, Topic},
};
use crate::history::{Event, TxnId};

const ATTEMPT: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(30);
const ONE_ABORT_IN: u8 = 5;

#[derive(PartialEq)]
pub enum End {
    Committed,
    Aborted,
    /// The producer cannot go on, and the outcome may be unknown.
    Broken,
}

/// When a worker's transactions get a bad end. It outlasts the worker's producers.
pub struct Mischief {
    pub overstay: Occasion,
    fence: Occasion,
    /// With records still in flight.
    hasty_abort: Occasion,
}

impl Default for Mischief {
    fn default() -> Self {
        Self {
            overstay: Occasion::every(60_000..600_000),
            fence: Occasion::every(3_000..30_000),
            hasty_abort: Occasion::every(3_000..30_000),
        }
    }
}

pub struct Transactor<'a> {
    pub producer: Producer,
    job: &'a Job,
    topic: &'a Topic,
    id: &'a str,
}

impl<'a> Transactor<'a> {
    /// Runs `work` with one producer after another. The last one only settles what its predecessor has left open.
    pub fn keep_running(job: &'a Job, topic: &'a Topic, id: &'a str, mut work: impl FnMut(&Self) -> Option<()>) {
        while job.may_finish() {
            if Self::start(job, topic, id).and_then(|transactor| work(&transactor)).is_some() && !job.goes_on() {
                return;
            }
            thread::sleep(RESTART_DELAY);
        }
    }

    /// Fences the id's earlier producers, and waits until their transaction has ended.
    pub fn start(job: &'a Job, topic: &'a Topic, id: &'a str) -> Option<Self> {
        let producer = Producer::new(job.new_client(), topic, Guarantee::Transactions { id })?;
        let transactor = Self { producer, job, topic, id };
        transactor.resume("starting", || transactor.producer.client.init_transactions(ATTEMPT)).ok()?;
        Some(transactor)
    }

    pub fn begin(&self) -> Option<TxnId> {
        let witness = self.producer.witness();
        self.producer.client.begin_transaction().inspect_err(|error| witness.remark("beginning", error)).ok()?;
        let txn = witness.stage.new_number();
        witness.record(&Event::Begin { client: witness.client, txn }).then_some(txn)
    }

    /// The error is how the transaction has ended instead.
    pub fn add_offsets(
        &self,
        txn: TxnId,
        offsets: &TopicPartitionList,
        member: &ConsumerGroupMetadata,
    ) -> Result<(), End> {
        if !self.producer.flush(|| self.job.may_finish()) {
            return Err(self.abort(txn));
        }
        // Never tried again, since the first attempt could then land in a later transaction.
        self.producer.client.send_offsets_to_transaction(offsets, member, TRANSACTION_TIMEOUT).map_err(|error| {
            self.producer.witness().remark("adding offsets", &error);
            self.after_failure(txn, &error)
        })
    }

    /// Mostly by a commit. Some come too late, or after a successor has started, and must then fail as a whole.
    pub fn end(&self, txn: TxnId, mischief: &mut Mischief) -> End {
        if mischief.hasty_abort.has_come() || !self.producer.flush(|| self.job.may_finish()) {
            return self.abort(txn);
        }
        if fastrand::u8(..ONE_ABORT_IN) == 0 {
            // Time for a reader to be given what it must not see.
            self.job.sleep(TICK);
            return self.abort(txn);
        }
        if mischief.fence.has_come() {
            Self::start(self.job, self.topic, self.id);
        } else if mischief.overstay.has_come() {
            self.job.sleep(PAST_TIMEOUTS);
        }
        self.commit(txn)
    }

    /// Every record must have been acknowledged: the final read relies on their lying before its own.
    fn commit(&self, txn: TxnId) -> End {
        let (witness, client) = (self.producer.witness(), &self.producer.client);
        if !witness.record(&Event::Commit { txn }) {
            return End::Broken;
        }
        match self.resume("committing", || client.commit_transaction(ATTEMPT)) {
            Ok(()) => {
                witness.record(&Event::Committed { txn });
                End::Committed
            }
            Err(error) => self.after_failure(txn, &error),
        }
    }

    fn after_failure(&self, txn: TxnId, error: &KafkaError) -> End {
        match error {
            KafkaError::Transaction(error) if error.txn_requires_abort() => self.abort(txn),
            _ => End::Broken,
        }
    }

    fn abort(&self, txn: TxnId) -> End {
        if self.resume("aborting", || self.producer.client.abort_transaction(ATTEMPT)).is_err() {
            return End::Broken;
        }
        self.producer.witness().record(&Event::Aborted { txn });
        // librdkafka uses the sequence numbers of records that it has dropped again, even if they are stored. A correct
        // broker then takes new records for retries of those, and acknowledges them without storing them.
        if self.producer.flush(|| self.job.may_finish()) { End::Aborted } else { End::Broken }
    }

    /// A call that has timed out goes on inside the client, and the same call takes it up again.
    fn resume(&self, doing: &str, call: impl Fn() -> KafkaResult<()>) -> KafkaResult<()> {
        let started = Instant::now();
        loop {
            let Err(error) = call() else { return Ok(()) };
            let is_retriable = match &error {
                KafkaError::Transaction(error) => error.is_retriable(),
                error => matches!(error, KafkaError::Flush(_)),
            };
            if !is_retriable || !self.job.may_finish() || started.elapsed() > PATIENCE {
                self.producer.witness().remark(doing, &error);
                return Err(error);
            }
            thread::sleep(TICK);
        }
    }
}
