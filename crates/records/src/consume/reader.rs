//! Prints records until the end that was asked for.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, ErrorKind, Write},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::{Duration, Instant},
};

use admin::{
    Client, FORBIDDEN, TopicPartition,
    offsets::{self, Point},
};
use rdkafka::{
    Message, TopicPartitionList,
    consumer::{BaseConsumer, Consumer},
    error::{KafkaError, RDKafkaErrorCode},
    message::BorrowedMessage,
};
use semel_client::end_offset_in;

use super::{Plan, Printer, context::Context};
use crate::Error;

const STEP: Duration = Duration::from_millis(50);
/// librdkafka retries in silence, so after this long without a record the leaders are asked directly.
const QUIET: Duration = Duration::from_secs(3);

pub enum Halt {
    /// A reader such as `head` has had enough.
    OutputClosed,
    Failed(Error),
}

impl From<io::Error> for Halt {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::BrokenPipe => Self::OutputClosed,
            _ => Self::Failed(Error::Failed(format!("cannot write the output: {error}"))),
        }
    }
}

pub struct Reader<'a, W: Write> {
    pub client: &'a mut Client,
    pub consumer: &'a BaseConsumer<Context>,
    pub plan: &'a Plan,
    pub partitions: Vec<TopicPartition>,
    pub printer: Printer<W>,
    /// By partition, if it is to stop there.
    pub ends: Option<BTreeMap<i32, i64>>,
    pub finished: BTreeSet<i32>,
    pub printed: u64,
}

impl<W: Write> Reader<'_, W> {
    pub fn run(&mut self, stop: &AtomicBool, mut tell: impl FnMut(&str)) -> Result<(), Halt> {
        let (consumer, mut heard_at, mut has_trouble, mut has_warned) = (self.consumer, Instant::now(), false, false);
        while !self.is_done() && !stop.load(Relaxed) {
            let mut polled = consumer.poll(Duration::ZERO);
            if polled.is_none() {
                self.printer.flush()?;
                polled = consumer.poll(STEP);
            }
            match polled {
                Some(Ok(message)) => {
                    self.take(&message)?;
                    (heard_at, has_trouble, has_warned) = (Instant::now(), false, false);
                }
                Some(Err(error)) => has_trouble |= self.judge(&error)?,
                None => {}
            }
            if (has_trouble || self.ends.is_some()) && !has_warned && heard_at.elapsed() > QUIET {
                match self.ask_leaders() {
                    Ok(()) => has_trouble = false,
                    Err(error) if self.ends.is_some() => return Err(Halt::Failed(error.into())),
                    Err(error) => {
                        tell(&format!("note: still trying: {error}"));
                        has_warned = true;
                    }
                }
                heard_at = Instant::now();
            }
        }
        self.printer.flush()?;
        let is_cut_short = self.ends.is_some() && !self.is_done();
        if is_cut_short { Err(Halt::Failed(Error::Failed("interrupted before the end".into()))) } else { Ok(()) }
    }

    fn is_done(&self) -> bool {
        let has_all =
            |assigned: &BTreeSet<i32>| assigned.len() <= self.finished.len() && assigned.is_subset(&self.finished);
        self.plan.count.is_some_and(|count| self.printed >= count)
            || self.ends.is_some() && self.consumer.context().assigned.lock().as_ref().is_some_and(has_all)
    }

    fn take(&mut self, message: &BorrowedMessage) -> Result<(), Halt> {
        if !self.has_reached(message.partition(), message.offset()) {
            self.printer.print(message)?;
            self.printed += 1;
            if self.plan.group.is_some() {
                // Only what has left this process counts as read.
                self.printer.flush()?;
                // It fails for a partition that has just been taken away, whose new owner starts from the last commit.
                let _ = self.consumer.store_offset_from_message(message);
            }
        }
        self.pass(message.partition(), message.offset() + 1);
        Ok(())
    }

    /// A partition that was added since the start had nothing then.
    fn has_reached(&self, partition: i32, offset: i64) -> bool {
        self.ends.as_ref().is_some_and(|ends| ends.get(&partition).is_none_or(|end| offset >= *end))
    }

    pub fn pass(&mut self, partition: i32, offset: i64) {
        if self.has_reached(partition, offset) && self.finished.insert(partition) {
            let mut list = TopicPartitionList::new();
            list.add_partition(&self.plan.topic, partition);
            // It only saves fetching.
            let _ = self.consumer.pause(&list);
        }
    }

    /// True for trouble that librdkafka may get over by itself.
    fn judge(&mut self, error: &KafkaError) -> Result<bool, Halt> {
        use RDKafkaErrorCode::*;
        let reason = self.consumer.context().reason.lock().clone();
        match (error, error.rdkafka_error_code()) {
            (KafkaError::PartitionEOF(partition), _) => {
                // Past markers, gaps and aborted records. A new leader may at first name an earlier end.
                self.pass(*partition, end_offset_in(&reason).unwrap_or(i64::MAX));
                Ok(false)
            }
            (_, Some(BrokerTransportFailure | AllBrokersDown | Resolve | OperationTimedOut | SSL)) => Ok(true),
            (_, Some(PollExceeded)) => Ok(false),
            (_, Some(GroupAuthorizationFailed)) if self.plan.group.is_none() => Ok(false),
            (_, Some(GroupAuthorizationFailed)) => Err(self.failure(&format!("its group: {FORBIDDEN}"))),
            (_, Some(TopicAuthorizationFailed)) => Err(self.failure(FORBIDDEN)),
            _ => Err(self.failure(&reason)),
        }
    }

    fn failure(&self, cause: &str) -> Halt {
        Halt::Failed(Error::Failed(format!("cannot read the topic {:?}: {cause}", self.plan.topic)))
    }

    fn ask_leaders(&mut self) -> Result<(), admin::Error> {
        let awaited = self.partitions.iter().filter(|at| !self.finished.contains(&at.partition));
        self.client.renew_patience();
        offsets::find(self.client, &Vec::from_iter(awaited.cloned()), Point::Stable)?
            .into_values()
            .try_for_each(|end| end.map(drop))
    }
}
