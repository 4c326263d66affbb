//! Closes each partition with one more record, and reads from the start up to it.
//!
//! A `read_committed` consumer is given that record only when every transaction before it has ended. So what it has not
//! seen by then will never appear, and nothing rests on what the cluster says its end offsets are.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use rdkafka::{
    TopicPartitionList,
    consumer::{BaseConsumer, Consumer},
    error::KafkaResult,
};

use super::resources::persist;
use crate::{
    Workload,
    history::{Event, Offset, Send, Value},
    workload::{
        Detached,
        producer::Producer,
        reader::{Polled, Positions, Reader},
        settings::{self, Guarantee, TRANSACTION_TIMEOUT},
        stage::{Stage, Topic, Witness},
    },
};

/// Kafka looks for transactions past their timeout every ten seconds.
const PATIENCE: Duration = TRANSACTION_TIMEOUT.saturating_add(Duration::from_secs(30));
const QUERY_TIMEOUT: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(100);

pub fn read_all(stage: &Arc<Stage>, topics: &[Topic], interrupted: &AtomicBool) {
    thread::scope(|scope| {
        for topic in topics {
            scope.spawn(move || {
                if read(&Witness::final_reader(stage), topic, interrupted).is_none() && !interrupted.load(Relaxed) {
                    let cause = stage.counters.latest_error.lock().clone().unwrap_or("no answer".into());
                    stage.trouble(format!("the final read of {} could not start: {cause}", topic.name));
                }
            });
        }
    });
    let input = topics.iter().find(|topic| topic.workload == Workload::Transactional);
    if let Some(input) = input.filter(|_| !interrupted.load(Relaxed))
        && let Err(error) = record_group_offsets(stage, input)
    {
        stage.trouble(format!("the group's offsets could not be read: {error}"));
    }
}

fn read(witness: &Witness, topic: &Topic, interrupted: &AtomicBool) -> Option<()> {
    let producer = Producer::new(witness.clone(), topic, Guarantee::Idempotence)?;
    let awaited = Topic::partitions().map(|partition| (partition, producer.send(partition, Send::default()))).collect();
    let started = Instant::now();
    producer.flush(|| started.elapsed() < PATIENCE && !interrupted.load(Relaxed)).then_some(())?;

    let positions = Positions::default();
    let reader = Reader::at(witness.clone(), topic, &positions)?;
    let mut pass = Pass { witness, topic, reader, positions, awaited, at_end: BTreeSet::new(), interrupted };
    pass.read_until_idle_for(PATIENCE);
    while !pass.is_over() {
        let stalled = pass.awaited.keys().filter(|partition| pass.at_end.contains(partition));
        let stalls: Vec<_> = stalled.filter_map(|&partition| stall(witness, topic, partition).ok()).collect();
        // A transaction may have ended at the last moment.
        if pass.read_until_idle_for(QUERY_TIMEOUT) == 0 {
            stalls.iter().for_each(|stall| _ = witness.record(stall));
            break;
        }
    }
    Some(())
}

struct Pass<'a> {
    witness: &'a Witness,
    topic: &'a Topic,
    reader: Reader,
    positions: Positions,
    /// The closing records that it has yet to meet, by partition.
    awaited: BTreeMap<i32, Value>,
    /// The partitions of which the cluster has said that there is no more.
    at_end: BTreeSet<i32>,
    interrupted: &'a AtomicBool,
}

impl Pass<'_> {
    fn is_over(&self) -> bool {
        self.awaited.is_empty() || self.interrupted.load(Relaxed)
    }

    /// Returns how many records it read.
    fn read_until_idle_for(&mut self, patience: Duration) -> u64 {
        let (mut records, mut latest) = (0, Instant::now());
        while !self.is_over() && latest.elapsed() < patience {
            match self.reader.poll(POLL, None) {
                Polled::Record(received) => {
                    self.at_end.remove(&received.partition);
                    // A consumer that is sent round in circles makes no progress.
                    let furthest = &mut self.positions[received.partition as usize];
                    if received.offset >= *furthest {
                        (*furthest, records, latest) = (received.offset + 1, records + 1, Instant::now());
                    }
                    if received.value.is_some() && received.value == self.awaited.get(&received.partition).copied() {
                        self.awaited.remove(&received.partition);
                        self.witness.record(&Event::End { log: self.topic.log(received.partition) });
                    }
                }
                Polled::EndOfPartition(partition) => _ = self.at_end.insert(partition),
                Polled::Rebalance | Polled::Nothing => {}
            }
        }
        records
    }
}

fn stall(witness: &Witness, topic: &Topic, partition: i32) -> KafkaResult<Event> {
    let end = |isolation| -> KafkaResult<Offset> {
        let consumer = Detached::<BaseConsumer>::new(witness.config().set("isolation.level", isolation).create()?);
        Ok(consumer.fetch_watermarks(&topic.name, partition, QUERY_TIMEOUT)?.1)
    };
    // In this order, so that a late write cannot make the stable offset seem behind.
    let high = end("read_uncommitted")?;
    Ok(Event::Stalled { log: topic.log(partition), stable: end("read_committed")?, high })
}

/// The answer waits for offsets that a transaction has yet to settle.
fn record_group_offsets(stage: &Stage, input: &Topic) -> KafkaResult<()> {
    let consumer = Detached::<BaseConsumer>::new(settings::consumer(stage.direct.config(), &stage.name).create()?);
    let offsets = persist(|| {
        let mut wanted = TopicPartitionList::new();
        Topic::partitions().for_each(|partition| _ = wanted.add_partition(&input.name, partition));
        let offsets = consumer.committed_offsets(wanted, QUERY_TIMEOUT)?;
        offsets.elements().iter().try_for_each(|element| element.error())?;
        KafkaResult::Ok(offsets)
    })?;
    for element in offsets.elements() {
        let offset = if let rdkafka::Offset::Offset(offset) = element.offset() { offset } else { 0 };
        stage.recorder.record(&Event::GroupOffset { log: input.log(element.partition()), offset });
    }
    Ok(())
}
