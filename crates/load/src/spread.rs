//! Many partitions, and many producers that have written one batch each.

use std::{net::SocketAddr, ops::Range};

use wire::messages::{init_producer_id::InitProducerIdRequest, produce::ProduceRequest};

use crate::{
    Figures,
    connection::Connection,
    failure::{Failure, Result, expect},
    producer::{self, Producer, SMALL_RECORD_BYTES, payload, stored_at},
    tenths::{Tenths, share},
    topics::Topic,
};

const TOPIC_PARTITIONS: u64 = 100;
const CONNECTIONS: usize = 8;
/// Producers whose requests overlap on one connection.
const AT_ONCE: u64 = 50;

#[derive(Default)]
pub struct Spread {
    pub topics: Vec<Topic>,
    partitions: u64,
    written: Vec<Written>,
}

#[derive(Clone, Copy)]
struct Written {
    producer: Producer,
    /// Counted over all topics.
    partition: u64,
    offset: i64,
}

impl Spread {
    /// Creates one topic after the other, and writes a record to each of its partitions.
    pub fn create(node: SocketAddr, partitions: u64) -> Result<(Self, Figures)> {
        let connection = &mut Connection::open(node)?;
        let producer = Producer::new(connection)?;
        let mut tenths = Tenths::start(partitions);
        let mut topics = Vec::new();
        for first in (0..partitions).step_by(TOPIC_PARTITIONS as usize) {
            let count = TOPIC_PARTITIONS.min(partitions - first);
            let topic = Topic::new(format!("spread-{}", topics.len()), count as i32);
            topic.create(connection, &[], &[])?;
            write_to_each(connection, producer, &topic)?;
            topics.push(topic);
            tenths.advance(count);
        }
        Ok((Self { topics, partitions, written: Vec::new() }, tenths.figures()))
    }

    /// Returns once every partition has taken a new producer's record.
    pub fn touch(&self, node: SocketAddr) -> Result<Figures> {
        let mut tenths = Tenths::start(self.partitions);
        let connection = &mut Connection::open(node)?;
        let producer = Producer::new(connection)?;
        for topic in &self.topics {
            write_to_each(connection, producer, topic)?;
            tenths.advance(topic.partitions as u64);
        }
        Ok(tenths.figures())
    }

    pub fn add_producers(&mut self, node: SocketAddr, count: u64) -> Result<Figures> {
        let clients = (0..CONNECTIONS).map(|_| Ok((Connection::open(node)?, Vec::new())));
        let mut clients = clients.collect::<Result<Vec<_>>>()?;
        let figures = share(&mut clients, count, AT_ONCE, |(connection, written), numbers| {
            let producers = new_producers(connection, numbers.clone())?;
            let batches: Vec<_> = producers.into_iter().zip(numbers.map(|number| number % self.partitions)).collect();
            let offsets = self.send(connection, &batches)?;
            let stored = batches.into_iter().zip(offsets);
            written.extend(stored.map(|((producer, partition), offset)| Written { producer, partition, offset }));
            Ok(())
        });
        self.written.extend(clients.into_iter().flat_map(|(_, written)| written));
        Ok(figures)
    }

    /// Fails unless every producer's batch is known again, at the offset that it got, and nothing is stored.
    pub fn resend(&self, node: SocketAddr) -> Result<Figures> {
        let mut clients = (0..CONNECTIONS).map(|_| Connection::open(node)).collect::<Result<Vec<_>>>()?;
        let stored_before = self.offsets_taken(&mut clients[0])?;
        let figures = share(&mut clients, self.written.len() as u64, AT_ONCE, |connection, numbers| {
            let written = &self.written[numbers.start as usize..numbers.end as usize];
            let batches: Vec<_> = written.iter().map(|each| (each.producer, each.partition)).collect();
            let offsets = self.send(connection, &batches)?;
            match written.iter().zip(offsets).find(|(each, offset)| each.offset != *offset) {
                None => Ok(()),
                Some((each, again)) => Err(Failure::Wrong(format!(
                    "producer {} had offset {} in partition {}, and its resend got {again}",
                    each.producer.id, each.offset, each.partition
                ))),
            }
        });
        expect("records after the resends", stored_before, self.offsets_taken(&mut clients[0])?)?;
        Ok(figures)
    }

    /// Sends each producer's first batch in a request of its own.
    fn send(&self, connection: &mut Connection, batches: &[(Producer, u64)]) -> Result<Vec<i64>> {
        let value = payload(SMALL_RECORD_BYTES);
        for &(producer, partition) in batches {
            let topic = &self.topics[(partition / TOPIC_PARTITIONS) as usize];
            let index = (partition % TOPIC_PARTITIONS) as i32;
            connection.queue(&producer::request(&topic.name, [(index, producer.lone(0, &value))]));
        }
        batches.iter().map(|_| stored_at(&connection.receive::<ProduceRequest>()?)).collect()
    }

    fn offsets_taken(&self, connection: &mut Connection) -> Result<u64> {
        self.topics.iter().map(|topic| topic.offsets_taken(connection)).sum()
    }
}

pub fn write_to_each(connection: &mut Connection, producer: Producer, topic: &Topic) -> Result<()> {
    let batch = producer.lone(0, &payload(SMALL_RECORD_BYTES));
    let batches = (0..topic.partitions).map(|partition| (partition, batch.clone()));
    producer::write(connection, &producer::request(&topic.name, batches)).map(drop)
}

fn new_producers(connection: &mut Connection, numbers: Range<u64>) -> Result<Vec<Producer>> {
    numbers.clone().for_each(|_| connection.queue(&Producer::request()));
    let answers = numbers.map(|_| connection.receive::<InitProducerIdRequest>()).collect::<Result<Vec<_>>>()?;
    // Kafka refuses some while it fetches its next block of ids.
    answers.iter().map(|answer| Producer::granted(answer).or_else(|_| Producer::new(connection))).collect()
}
