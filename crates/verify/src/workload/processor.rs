//! Consume, transform and produce, in a group whose members come and go.

use std::{sync::atomic::Ordering::Relaxed, time::Duration};

use rdkafka::{
    Offset, TopicPartitionList,
    consumer::{Consumer, ConsumerGroupMetadata},
};

use super::{
    pace::Occasion,
    reader::{Polled, Reader, Received},
    settings::PAST_TIMEOUTS,
    stage::{Job, Topic},
    transactor::{End, Mischief, Transactor},
};
use crate::history::Send;

const BETWEEN_TRANSACTIONS: Duration = Duration::from_millis(60);
const LARGEST_BATCH: usize = 4_000;

pub fn process(job: &Job, input: &Topic, output: &Topic, slot: u32) {
    let mut mischief = Mischief::default();
    Transactor::keep_running(job, output, &format!("{}-processor-{slot}", job.stage.name), |transactor| {
        // After a broken transaction only the group knows what is done, so each producer has new members.
        while job.goes_on() {
            let mut member = Member::join(job, input)?;
            let mut leave = Occasion::every(if slot == 0 { 20_000..60_000 } else { 3_000..10_000 });
            while job.sleep(BETWEEN_TRANSACTIONS) && !leave.has_come() {
                member.poll();
                if mischief.overstay.has_come() {
                    // The group gives its partitions to another, and must then refuse its offsets.
                    job.sleep(PAST_TIMEOUTS);
                }
                member.process(job, transactor, &mut mischief)?;
            }
        }
        Some(())
    });
}

struct Member<'a> {
    reader: Reader,
    input: &'a Topic,
    /// As of the assignment that the batch was read under. A later one could let a zombie through.
    membership: Option<ConsumerGroupMetadata>,
    /// Read, and not yet committed.
    batch: Vec<Received>,
}

impl<'a> Member<'a> {
    fn join(job: &Job, input: &'a Topic) -> Option<Self> {
        Some(Self { reader: Reader::in_group(job.new_client(), input)?, input, membership: None, batch: Vec::new() })
    }

    /// Polls at least once, or a rebalance would never be served.
    fn poll(&mut self) {
        loop {
            match self.reader.poll(Duration::ZERO, None) {
                Polled::Record(received) => self.batch.push(received),
                // Every partition starts again from the group's offset.
                Polled::Rebalance => (self.batch, self.membership) = (Vec::new(), self.reader.client.group_metadata()),
                Polled::EndOfPartition(_) => {}
                Polled::Nothing => return,
            }
            if self.batch.len() >= LARGEST_BATCH {
                return;
            }
        }
    }

    /// None if the producer is broken. An aborted batch stays for the next transaction.
    fn process(&mut self, job: &Job, transactor: &Transactor, mischief: &mut Mischief) -> Option<()> {
        let Some(membership) = self.membership.as_ref().filter(|_| !self.batch.is_empty()) else { return Some(()) };
        let mut offsets = TopicPartitionList::new();
        for partition in Topic::partitions() {
            if let Some(last) = self.batch.iter().rfind(|received| received.partition == partition) {
                offsets.add_partition_offset(&self.input.name, partition, Offset::Offset(last.offset + 1)).ok()?;
            }
        }
        let txn = transactor.begin()?;
        for input in self.batch.iter().filter_map(|received| received.value) {
            let output = Send { txn: Some(txn), input: Some(input), ..Send::default() };
            transactor.producer.send(Topic::any_partition(), output);
        }
        let failure = transactor.add_offsets(txn, &offsets, membership).err();
        match failure.unwrap_or_else(|| transactor.end(txn, mischief)) {
            End::Committed => _ = job.stage.counters.processed.fetch_add(self.batch.drain(..).len() as u64, Relaxed),
            End::Aborted => {}
            End::Broken => return None,
        }
        Some(())
    }
}
