//! Writes 1 KiB records as fast as they are acknowledged, in requests shaped like the Java producer's.

use std::{collections::HashMap, mem, net::SocketAddr};

use bytes::Bytes;
use wire::{batch::BatchBuilder, messages::produce::ProduceRequest};

use crate::{
    Figures,
    connection::Connection,
    failure::{Result, expect},
    producer::{self, Producer, now_ms, payload, stored_at},
    tenths::Tenths,
    topics::Topic,
};

const RECORD_BYTES: usize = 1024;
const BATCH_RECORDS: i32 = 128;
const REQUEST_BATCHES: usize = 8;
/// The most that idempotence allows.
const IN_FLIGHT: i32 = 5;

/// Goes round the partitions of all `topics`. With `keyed`, each key is written twice. The figures count records.
pub fn write(node: SocketAddr, topics: &[Topic], mib: u64, keyed: bool) -> Result<Figures> {
    let connection = &mut Connection::open(node)?;
    let stored =
        |connection: &mut Connection| topics.iter().map(|topic| topic.offsets_taken(connection)).sum::<Result<u64>>();
    let stored_before = stored(connection)?;
    let mut batches = Batches::new(Producer::new(connection)?, keyed);
    let mut sequences = HashMap::new();
    let mut targets = topics
        .iter()
        .flat_map(|topic| (0..topic.partitions).step_by(REQUEST_BATCHES).map(move |first| (topic, first)))
        .cycle();

    let wanted = mib * (1 << 20) / RECORD_BYTES as u64;
    let mut tenths = Tenths::start(wanted);
    let mut sent = 0;
    while sent < wanted || connection.unanswered() > 0 {
        if sent < wanted
            && connection.unanswered() < IN_FLIGHT
            && let Some((topic, first)) = targets.next()
        {
            let sequence = sequences.entry((&topic.name, first)).or_insert(0);
            let partitions = (first..topic.partitions).take(REQUEST_BATCHES);
            sent += (partitions.clone().count() * BATCH_RECORDS as usize) as u64;
            let batch = batches.at(*sequence);
            *sequence += BATCH_RECORDS;
            connection.queue(&producer::request(&topic.name, partitions.map(|partition| (partition, batch.clone()))));
            connection.flush()?;
        } else {
            let response = connection.receive::<ProduceRequest>()?;
            stored_at(&response)?;
            tenths.advance((response.responses[0].partition_responses.len() * BATCH_RECORDS as usize) as u64);
        }
    }
    expect("records stored", sent, stored(connection)? - stored_before)?;
    Ok(tenths.figures())
}

/// The partitions of one request are at the same sequence, so one batch and one checksum serve them all.
struct Batches {
    producer: Producer,
    keyed: bool,
    values: Vec<u8>,
    built: BatchBuilder,
}

impl Batches {
    fn new(producer: Producer, keyed: bool) -> Self {
        let values = payload(BATCH_RECORDS as usize * RECORD_BYTES);
        let mut batches = Self { producer, keyed, values, built: BatchBuilder::new() };
        batches.build(0);
        batches
    }

    fn at(&mut self, sequence: i32) -> Bytes {
        if self.keyed {
            self.build(sequence);
        }
        self.built = mem::take(&mut self.built).producer(self.producer.id, self.producer.epoch, sequence);
        self.built.finish()
    }

    fn build(&mut self, first_sequence: i32) {
        self.built = BatchBuilder::new();
        for (sequence, value) in (first_sequence..).zip(self.values.chunks(RECORD_BYTES)) {
            let key = (sequence / 2).to_be_bytes();
            self.built.push(now_ms(), self.keyed.then_some(&key), Some(value), &[]);
        }
    }
}
