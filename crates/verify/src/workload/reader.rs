use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use rdkafka::{
    ClientContext, Message, TopicPartitionList,
    consumer::{BaseConsumer, Consumer, ConsumerContext, Rebalance},
    error::{KafkaError, KafkaResult, RDKafkaErrorCode},
};

use super::{
    Detached,
    producer::value_of,
    settings,
    stage::{PARTITIONS, Topic, Witness},
};
use crate::history::{Event, Offset, Read, TxnId, Value};

const SEEK_TIMEOUT: Duration = Duration::from_secs(2);

/// The next offset of each partition.
pub type Positions = [Offset; PARTITIONS as usize];

pub struct Rebalances {
    witness: Witness,
    topic: Topic,
    happened: AtomicBool,
}

impl ClientContext for Rebalances {}

impl ConsumerContext for Rebalances {
    fn post_rebalance(&self, _: &BaseConsumer<Self>, _: &Rebalance) {
        for partition in Topic::partitions() {
            self.witness.record(&Event::Seek {
                client: self.witness.client,
                log: self.topic.log(partition),
                offset: None,
            });
        }
        self.happened.store(true, Relaxed);
    }
}

#[derive(Clone, Copy)]
pub struct Received {
    pub partition: i32,
    pub offset: Offset,
    pub value: Option<Value>,
}

pub enum Polled {
    Record(Received),
    EndOfPartition(i32),
    Rebalance,
    Nothing,
}

/// Reads one topic, and records each record, seek and rebalance.
pub struct Reader {
    pub client: Detached<BaseConsumer<Rebalances>>,
}

impl Reader {
    pub fn at(witness: Witness, topic: &Topic, positions: &Positions) -> Option<Self> {
        Self::new(witness, topic, |reader| {
            let mut assignment = TopicPartitionList::new();
            for (partition, &offset) in Topic::partitions().zip(positions) {
                reader.record_seek(partition, offset);
                assignment.add_partition_offset(&topic.name, partition, rdkafka::Offset::Offset(offset))?;
            }
            reader.client.assign(&assignment)
        })
    }

    pub fn in_group(witness: Witness, topic: &Topic) -> Option<Self> {
        Self::new(witness, topic, |reader| reader.client.subscribe(&[&topic.name]))
    }

    fn new(witness: Witness, topic: &Topic, start: impl FnOnce(&Self) -> KafkaResult<()>) -> Option<Self> {
        let context = Rebalances { witness: witness.clone(), topic: topic.clone(), happened: AtomicBool::new(false) };
        let client = settings::consumer(witness.config(), &witness.stage.name).create_with_context(context);
        let reader = client.map(|client| Self { client: Detached::new(client) });
        let started = reader.and_then(|reader| start(&reader).map(|()| reader));
        started.inspect_err(|error| witness.remark("making a consumer", error)).ok()
    }

    pub fn poll(&self, timeout: Duration, txn: Option<TxnId>) -> Polled {
        let Rebalances { witness, topic, happened } = &**self.client.context();
        match self.client.poll(timeout) {
            Some(Ok(message)) => {
                let (partition, offset) = (message.partition(), message.offset());
                let value = message.payload().and_then(value_of);
                witness.record(&Event::Read(Read {
                    client: witness.client,
                    log: topic.log(partition),
                    offset,
                    value,
                    txn,
                }));
                Polled::Record(Received { partition, offset, value })
            }
            Some(Err(KafkaError::PartitionEOF(partition))) => Polled::EndOfPartition(partition),
            Some(Err(KafkaError::MessageConsumption(
                RDKafkaErrorCode::BrokerTransportFailure | RDKafkaErrorCode::AllBrokersDown,
            ))) => Polled::Nothing,
            Some(Err(error)) => {
                witness.remark("polling", error);
                Polled::Nothing
            }
            // A poll that has served a rebalance returns nothing else.
            None if happened.swap(false, Relaxed) => Polled::Rebalance,
            None => Polled::Nothing,
        }
    }

    /// Reads up to `most` of the records that have arrived.
    pub fn drain(&self, positions: &mut Positions, txn: Option<TxnId>, most: usize) {
        for _ in 0..most {
            match self.poll(Duration::ZERO, txn) {
                Polled::Record(received) => positions[received.partition as usize] = received.offset + 1,
                Polled::EndOfPartition(_) | Polled::Rebalance => {}
                Polled::Nothing => return,
            }
        }
    }

    /// After a `false` the seek may yet happen, so the reader must not be used again.
    pub fn seek(&self, partition: i32, offset: Offset) -> bool {
        let Rebalances { witness, topic, .. } = &**self.client.context();
        self.record_seek(partition, offset);
        let sought = self.client.seek(&topic.name, partition, rdkafka::Offset::Offset(offset), SEEK_TIMEOUT);
        sought.inspect_err(|error| witness.remark("seeking", error)).is_ok()
    }

    fn record_seek(&self, partition: i32, offset: Offset) {
        let Rebalances { witness, topic, .. } = &**self.client.context();
        witness.record(&Event::Seek { client: witness.client, log: topic.log(partition), offset: Some(offset) });
    }
}
