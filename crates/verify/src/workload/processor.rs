//! Consume, transform and produce, in a group whose members come and go.

use std::{mem, sync::atomic::Ordering::Relaxed, time::Duration};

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
/// Long enough for another member to take over and commit.
const HANDOVER: Duration = Duration::from_millis(2_500);
const LARGEST_BATCH: usize = 4_000;

pub fn process(job: &Job, input: &Topic, output: &Topic, slot: u32) {
    let mut mischief = Mischief::default();
    Transactor::keep_running(job, output, &format!("{}-processor-{slot}", job.stage.name), |transactor| {
        // What the last member had read when it left.
        let mut zombie = Batch::default();
        // After a broken transaction only the group knows what is done, so each producer has new members.
        while job.goes_on() {
            let (member, mut batch) = (Reader::in_group(job.new_client(), input)?, Batch::default());
            let mut leave = Occasion::every(if slot == 0 { 20_000..60_000 } else { 3_000..10_000 });
            while job.sleep(BETWEEN_TRANSACTIONS) {
                batch.fill(&member);
                let is_leaving = leave.has_come();
                match (batch.records.is_empty(), is_leaving) {
                    // Also the cure when librdkafka has given up fetching the group's offsets, and reads nothing.
                    (true, true) => break,
                    (true, false) => continue,
                    (false, _) => {}
                }
                // The group has given these inputs to others by now, and must refuse their offsets.
                mem::take(&mut zombie).process(job, input, transactor, &mut mischief, None)?;
                if is_leaving {
                    if fastrand::bool() {
                        zombie = batch;
                    } else {
                        batch.process(job, input, transactor, &mut mischief, Some(member))?;
                    }
                    break;
                }
                if mischief.overstay.has_come() {
                    // The same, for a member that is expelled.
                    job.sleep(PAST_TIMEOUTS);
                }
                batch.process(job, input, transactor, &mut mischief, None)?;
            }
        }
        Some(())
    });
}

/// Inputs that are read, and not yet committed.
#[derive(Default)]
struct Batch {
    records: Vec<Received>,
    /// As of the assignment that they were read under. A later one could let a zombie through.
    membership: Option<ConsumerGroupMetadata>,
}

impl Batch {
    /// Polls at least once, or a rebalance would never be served.
    fn fill(&mut self, member: &Reader) {
        loop {
            match member.poll(Duration::ZERO, None) {
                Polled::Record(received) => self.records.push(received),
                // Every partition starts again from the group's offset.
                Polled::Rebalance => *self = Self { records: Vec::new(), membership: member.client.group_metadata() },
                Polled::EndOfPartition(_) => {}
                Polled::Nothing => return,
            }
            if self.records.len() >= LARGEST_BATCH {
                return;
            }
        }
    }

    /// None if the producer is broken. An aborted batch stays for the next transaction.
    fn process(
        &mut self,
        job: &Job,
        input: &Topic,
        transactor: &Transactor,
        mischief: &mut Mischief,
        leaver: Option<Reader>,
    ) -> Option<()> {
        let Some(membership) = self.membership.as_ref().filter(|_| !self.records.is_empty()) else { return Some(()) };
        let mut offsets = TopicPartitionList::new();
        for partition in Topic::partitions() {
            if let Some(last) = self.records.iter().rfind(|received| received.partition == partition) {
                offsets.add_partition_offset(&input.name, partition, Offset::Offset(last.offset + 1)).ok()?;
            }
        }
        let txn = transactor.begin()?;
        for value in self.records.iter().filter_map(|received| received.value) {
            let output = Send { txn: Some(txn), input: Some(value), ..Send::default() };
            transactor.producer.send(Topic::any_partition(), output);
        }
        let failure = transactor.add_offsets(txn, &offsets, membership).err();
        if let Some(member) = leaver {
            // The heir of its partitions must be kept waiting until this transaction has ended.
            drop(member);
            job.sleep(HANDOVER);
        }
        match failure.unwrap_or_else(|| transactor.end(txn, mischief)) {
            End::Committed => _ = job.stage.counters.processed.fetch_add(self.records.drain(..).len() as u64, Relaxed),
            End::Aborted => {}
            End::Broken => return None,
        }
        Some(())
    }
}
