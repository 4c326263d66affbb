//! Producers with one small record in flight, whose waits are timed.

use std::{net::SocketAddr, time::Duration};

use crate::{
    background::Background,
    connection::Connection,
    failure::{Result, expect},
    producer::{self, Producer, SMALL_RECORD_BYTES, payload},
    topics::Topic,
};

/// One for each partition. Nobody else may write there, so that each record's offset can be checked.
pub fn start(node: SocketAddr, topic: &Topic, period: Duration, background: &mut Background) -> Result<()> {
    for partition in 0..topic.partitions {
        let mut connection = Connection::open(node)?;
        let producer = Producer::new(&mut connection)?;
        let (name, value) = (topic.name.clone(), payload(SMALL_RECORD_BYTES));
        let mut first_offset = None;
        background.repeat("a probe", period, move |number| {
            let request = producer::request(&name, [(partition, producer.lone(number as i32, &value))]);
            let offset = producer::write(&mut connection, &request)?;
            expect("a record's offset", *first_offset.get_or_insert(offset) + number as i64, offset)
        });
    }
    Ok(())
}
