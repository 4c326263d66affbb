//! A transactional producer's requests, under either version of the protocol.

use std::collections::BTreeMap;

use wire::messages::add_partitions_to_txn::{AddPartitionsToTxnRequest, AddPartitionsToTxnTopic};
use wire::messages::end_txn::EndTxnRequest;
use wire::messages::find_coordinator::{Coordinator, FindCoordinatorRequest};
use wire::messages::init_producer_id::InitProducerIdRequest;
use wire::messages::produce::ProduceRequest;
use wire::messages::txn_offset_commit::TxnOffsetCommitRequest;

use super::{Answer, Client, ErrorCode, Partition, Producer, answer, first_offset, produce_request, unique_name};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    /// The producer adds each partition before it writes, and keeps its epoch.
    First,
    /// Writes add their partitions, and every end raises the epoch (KIP-890).
    Second,
}

impl Protocol {
    pub const BOTH: [Self; 2] = [Self::First, Self::Second];
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Commit,
    Abort,
}

/// One instance of a transactional producer.
#[derive(Debug, Clone)]
pub struct Transactor {
    pub name: String,
    pub producer: Producer,
    pub protocol: Protocol,
    sequences: BTreeMap<Partition, i32>,
}

impl Transactor {
    /// Before InitProducerId.
    pub fn named(name: String, protocol: Protocol) -> Self {
        Self { name, producer: Producer::NONE, protocol, sequences: BTreeMap::new() }
    }

    pub fn with_producer(&self, producer: Producer) -> Self {
        let sequences = if producer == self.producer { self.sequences.clone() } else { BTreeMap::new() };
        Self { producer, sequences, ..self.clone() }
    }

    pub fn at_epoch(&self, epoch: i16) -> Self {
        self.with_producer(self.producer.at_epoch(epoch))
    }

    pub fn init_request(&self) -> InitProducerIdRequest {
        InitProducerIdRequest {
            transactional_id: Some(self.name.clone()),
            transaction_timeout_ms: TIMEOUT_MS,
            ..Default::default()
        }
    }

    pub fn produce_request(&self, partitions: &[&Partition], sequence: i32, values: &[&str]) -> ProduceRequest {
        let batch = self.producer.transactional_batch(sequence, values);
        let batches: Vec<_> = partitions.iter().map(|&partition| (partition, batch.clone())).collect();
        ProduceRequest { transactional_id: Some(self.name.clone()), ..produce_request(&batches) }
    }

    /// The partitions are all of one topic.
    pub fn add_request(&self, partitions: &[&Partition]) -> AddPartitionsToTxnRequest {
        let indexes = partitions.iter().map(|partition| partition.index).collect();
        AddPartitionsToTxnRequest {
            v3_and_below_transactional_id: self.name.clone(),
            v3_and_below_producer_id: self.producer.id,
            v3_and_below_producer_epoch: self.producer.epoch,
            v3_and_below_topics: vec![AddPartitionsToTxnTopic {
                name: partitions[0].topic.clone(),
                partitions: indexes,
            }],
        }
    }

    pub fn end_request(&self, outcome: Outcome) -> EndTxnRequest {
        let Producer { id: producer_id, epoch: producer_epoch } = self.producer;
        let committed = outcome == Outcome::Commit;
        EndTxnRequest { transactional_id: self.name.clone(), producer_id, producer_epoch, committed }
    }
}

const TIMEOUT_MS: i32 = 600_000;

impl Client {
    /// The same connection, held to the request versions that select `protocol`.
    pub fn under(&self, protocol: Protocol) -> Self {
        let (produce, others) = match protocol {
            Protocol::First => (3..=11, 0..=4),
            Protocol::Second => (12..=i16::MAX, 5..=i16::MAX),
        };
        self.within::<ProduceRequest>(produce)
            .within::<EndTxnRequest>(others.clone())
            .within::<TxnOffsetCommitRequest>(others)
    }

    /// Key type 0 is a group, and 1 a transactional id.
    pub fn find_coordinator(&self, key_type: i8, key: &str) -> Answer<Coordinator> {
        self.patiently(|| {
            let request = FindCoordinatorRequest { key: key.into(), key_type, coordinator_keys: vec![key.into()] };
            let mut response = self.call(&request);
            let (node_id, host, port, error_code) =
                (response.node_id, response.host, response.port, response.error_code);
            let alone = Coordinator { key: key.into(), node_id, host, port, error_code, error_message: None };
            let found = response.coordinators.pop().unwrap_or(alone);
            answer(found.error_code, found)
        })
    }

    pub fn init_producer(&self, name: Option<&str>, timeout_ms: i32, own: Producer) -> Answer<Producer> {
        let request = InitProducerIdRequest {
            transactional_id: name.map(Into::into),
            transaction_timeout_ms: timeout_ms,
            producer_id: own.id,
            producer_epoch: own.epoch,
        };
        self.patiently(|| {
            let response = self.call(&request);
            answer(response.error_code, Producer { id: response.producer_id, epoch: response.producer_epoch })
        })
    }

    pub fn transactor(&self, protocol: Protocol) -> Transactor {
        self.transactor_with_timeout(protocol, TIMEOUT_MS)
    }

    pub fn transactor_with_timeout(&self, protocol: Protocol, timeout_ms: i32) -> Transactor {
        let name = unique_name();
        self.find_coordinator(1, &name).unwrap();
        let producer = self.init_producer(Some(&name), timeout_ms, Producer::NONE).unwrap();
        Transactor { name, producer, protocol, sequences: BTreeMap::new() }
    }

    /// Starts another instance under the same transactional id.
    pub fn successor(&self, old: &Transactor) -> Transactor {
        old.with_producer(self.init_producer(Some(&old.name), TIMEOUT_MS, Producer::NONE).unwrap())
    }

    /// InitProducerId with the instance's own id and epoch (KIP-360).
    pub fn recover(&self, transactor: &Transactor) -> Answer<Producer> {
        self.init_producer(Some(&transactor.name), TIMEOUT_MS, transactor.producer)
    }

    pub fn add(&self, transactor: &Transactor, partition: &Partition) -> Answer {
        self.patiently(|| {
            let response = self.call(&transactor.add_request(&[partition]));
            answer(response.results_by_topic_v3_and_below[0].results_by_partition[0].partition_error_code, ())
        })
    }

    /// Only the Produce, with whatever sequence the test chooses.
    pub fn write_at(
        &self,
        transactor: &Transactor,
        partition: &Partition,
        sequence: i32,
        values: &[&str],
    ) -> Answer<i64> {
        let request = transactor.produce_request(&[partition], sequence, values);
        self.patiently(|| first_offset(self.under(transactor.protocol).call(&request)))
    }

    /// Writes as a correct client would.
    #[track_caller]
    pub fn write(&self, transactor: &mut Transactor, partition: &Partition, values: &[&str]) -> i64 {
        if transactor.protocol == Protocol::First {
            self.add(transactor, partition).unwrap();
        }
        let sequence = transactor.sequences.get(partition).copied().unwrap_or(0);
        transactor.sequences.insert(partition.clone(), sequence + values.len() as i32);
        self.write_at(transactor, partition, sequence, values).unwrap()
    }

    /// Returns the id and epoch to go on with.
    pub fn try_end(&self, transactor: &Transactor, outcome: Outcome) -> Answer<Producer> {
        let attempt = || {
            let response = self.under(transactor.protocol).call(&transactor.end_request(outcome));
            let raised = Producer { id: response.producer_id, epoch: response.producer_epoch };
            answer(
                response.error_code,
                if transactor.protocol == Protocol::First { transactor.producer } else { raised },
            )
        };
        let next = self.patiently(attempt)?;
        self.let_kafka_catch_up("the markers are written", || attempt() != Err(ErrorCode::CONCURRENT_TRANSACTIONS));
        Ok(next)
    }

    #[track_caller]
    pub fn end(&self, transactor: &mut Transactor, outcome: Outcome) {
        *transactor = transactor.with_producer(self.try_end(transactor, outcome).unwrap());
    }
}
