//! The usual requests, sent through a [`Router`] until they succeed.

use bytes::Bytes;
use wire::messages::init_producer_id::InitProducerIdRequest;
use wire::messages::produce::ProduceRequest;

use super::{Router, Target};
use crate::support::reading::{Isolation, delivered, list_offsets_request};
use crate::support::*;

impl Router {
    pub fn leader_of(&mut self, partition: &Partition) -> i32 {
        self.find_offset(partition, LATEST, Uncommitted);
        self.route(&Target::Leader(partition.clone()))
    }

    pub fn find_offset(&mut self, partition: &Partition, timestamp: i64, isolation: Isolation) -> i64 {
        let request = list_offsets_request(partition, timestamp, isolation, -1);
        let to = Target::Leader(partition.clone());
        self.call(&to, &request, |found| found.topics[0].partitions[0].error_code).topics[0].partitions[0].offset
    }

    /// A retry stores the batch twice, unless it is an idempotent producer's.
    #[track_caller]
    pub fn produce(&mut self, partition: &Partition, batch: Bytes) -> i64 {
        self.send_records(partition, &produce_request(&[(partition, batch)]))
    }

    #[track_caller]
    pub fn send_records(&mut self, partition: &Partition, request: &ProduceRequest) -> i64 {
        let to = Target::Leader(partition.clone());
        first_offset(self.call(&to, request, |stored| stored.responses[0].partition_responses[0].error_code)).unwrap()
    }

    /// Stores each value once, in a batch of its own.
    #[track_caller]
    pub fn append(&mut self, partition: &Partition, values: &[impl AsRef<str>]) {
        let producer = self.idempotent_producer();
        for (sequence, value) in (0..).zip(values) {
            self.produce(partition, producer.batch(sequence, &[value]));
        }
    }

    /// The values that a consumer would get, from the log's start to its present end.
    pub fn read(&mut self, partition: &Partition, isolation: Isolation) -> Vec<String> {
        let mut position = self.find_offset(partition, EARLIEST, isolation);
        let (end, mut values) = (self.find_offset(partition, LATEST, isolation), Vec::new());
        while position < end {
            let (to, request) = (Target::Leader(partition.clone()), fetch_request(&[(partition, position)], isolation));
            let fetched = first_partition(self.call(&to, &request, |got| got.responses[0].partitions[0].error_code));
            let fetched = fetched.unwrap();
            let records = delivered(&fetched).into_iter().filter(|(offset, _)| (position..end).contains(offset));
            values.extend(records.map(|(_, value)| value));
            position = fetched.headers().last().expect("records are left before the end").end_offset();
        }
        values
    }

    pub fn idempotent_producer(&mut self) -> Producer {
        let request = InitProducerIdRequest { transactional_id: None, ..Default::default() };
        // Any node will do.
        let given = self.call(&Target::Group(unique_name()), &request, |given| given.error_code);
        Producer { id: given.producer_id, epoch: given.producer_epoch }
    }

    pub fn transactor(&mut self, protocol: Protocol) -> Transactor {
        let blank = Transactor::named(unique_name(), protocol);
        let given =
            self.call(&Target::Transaction(blank.name.clone()), &blank.init_request(), |given| given.error_code);
        blank.with_producer(Producer { id: given.producer_id, epoch: given.producer_epoch })
    }

    /// The transaction's first write to this partition.
    #[track_caller]
    pub fn write(&mut self, transactor: &Transactor, partition: &Partition, value: &str) {
        if transactor.protocol == Protocol::First {
            self.call(&Target::Transaction(transactor.name.clone()), &transactor.add_request(&[partition]), |added| {
                added.results_by_topic_v3_and_below[0].results_by_partition[0].partition_error_code
            });
        }
        let request = transactor.produce_request(&[partition], 0, &[value]);
        self.insist(&Target::Leader(partition.clone()), "a transaction's write", |client| {
            let stored = client.under(transactor.protocol).try_call(&request)?;
            Some((stored.responses[0].partition_responses[0].error_code, ()))
        });
    }

    /// Under the second protocol.
    #[track_caller]
    pub fn stage(&mut self, transactor: &Transactor, by: &Member, partition: &Partition, offset: i64) {
        let request = staging_request(transactor, by, partition, offset);
        self.call(&Target::Group(by.group.clone()), &request, |staged| staged.topics[0].partitions[0].error_code);
    }

    #[track_caller]
    pub fn end(&mut self, transactor: &mut Transactor, outcome: Outcome) {
        let ended = self.insist(&Target::Transaction(transactor.name.clone()), "EndTxn", |client| {
            let ended = client.under(transactor.protocol).try_call(&transactor.end_request(outcome))?;
            Some((ended.error_code, ended))
        });
        if transactor.protocol == Protocol::Second {
            *transactor = transactor.with_producer(Producer { id: ended.producer_id, epoch: ended.producer_epoch });
        }
    }

    /// Waits until no transaction has staged it.
    pub fn settled_offset(&mut self, of: &Member, partition: &Partition) -> i64 {
        let request = offset_fetch_request(&of.group, partition, true);
        self.insist(&Target::Group(of.group.clone()), "OffsetFetch", |client| {
            let group = client.try_call(&request)?.groups.remove(0);
            let Ok(group) = answer(group.error_code, &group) else { return Some((group.error_code, -1)) };
            let found = &group.topics[0].partitions[0];
            (found.error_code != ErrorCode::UNSTABLE_OFFSET_COMMIT)
                .then_some((found.error_code, found.committed_offset))
        })
    }

    /// A node that has just answered for the group.
    pub fn coordinator_of(&mut self, member: &Member) -> i32 {
        let (to, request) = (
            Target::Group(member.group.clone()),
            offset_fetch_request(&member.group, &Partition::of_missing_topic(), false),
        );
        self.call(&to, &request, |found| found.groups[0].error_code);
        self.route(&to)
    }
}
