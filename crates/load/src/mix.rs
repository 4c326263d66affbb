//! A steady mixed load, in which every name and id is new and whatever is left behind must expire.

use std::{collections::VecDeque, net::SocketAddr, time::Duration};

use wire::messages::api_versions::ApiVersionsRequest;

use crate::{
    background::Background,
    connection::Connection,
    failure::{Result, expect},
    groups::{self, Member},
    producer::{self, Producer, SMALL_RECORD_BYTES, now_ms, payload},
    reader::{Reader, numbers_in},
    spread::write_to_each,
    topics::{self, Topic},
    transactions::Transactor,
};

const BATCH_RECORDS: u64 = 20;
const RETAINED: [(&str, &str); 2] = [("retention.ms", "60000"), ("segment.ms", "10000")];
const COMPACTED: [(&str, &str); 3] =
    [("cleanup.policy", "compact"), ("segment.ms", "10000"), ("delete.retention.ms", "20000")];

pub fn start(node: SocketAddr, background: &mut Background) -> Result<()> {
    let every = Duration::from_millis;
    background.repeat("idempotent writes", every(100), idempotent(node)?);
    background.repeat("transactions", every(250), transactions(node)?);
    background.repeat("groups", every(200), passing_groups(node)?);
    background.repeat("compaction", every(50), compaction(node)?);
    background.repeat("deduplication", every(50), deduplication(node)?);
    background.repeat("topics", every(1000), passing_topics(node)?);
    background.repeat("connections", every(50), passing_connections(node)?);
    Ok(())
}

fn with_topic(node: SocketAddr, topic: &Topic, settings: &[(&str, &str)]) -> Result<Connection> {
    let mut connection = Connection::open(node)?;
    topic.create(&mut connection, &[], settings)?;
    Ok(connection)
}

/// A new producer writes to every partition, and then sends the same again.
fn idempotent(node: SocketAddr) -> Result<impl FnMut(u64) -> Result<()>> {
    let topic = Topic::new("idempotent", 8);
    let mut connection = with_topic(node, &topic, &RETAINED)?;
    let mut reader = Reader::new(&topic);
    let value = payload(8 << 10);
    Ok(move |_| {
        let batch = Producer::new(&mut connection)?.lone(0, &value);
        let request = producer::request(&topic.name, (0..topic.partitions).map(|partition| (partition, batch.clone())));
        let offset = producer::write(&mut connection, &request)?;
        expect("a resend's offset", offset, producer::write(&mut connection, &request)?)?;
        expect("records read", topic.partitions as u64, reader.poll(&mut connection, |_| Ok(()))?)
    })
}

/// A new transactional id commits some and aborts some. Now and then it leaves one to time out.
fn transactions(node: SocketAddr) -> Result<impl FnMut(u64) -> Result<()>> {
    const EACH: u64 = 6;
    const TIMEOUT_MS: i32 = 15_000;
    let (log, table) = (Topic::new("transactions", 1), Topic::new("transactions-compacted", 1));
    let mut connection = with_topic(node, &log, &RETAINED)?;
    table.create(&mut connection, &[], &COMPACTED)?;
    let mut reader = Reader::new(&log);
    let mut unread = VecDeque::new();
    Ok(move |round: u64| {
        let connection = &mut connection;
        let mut transactor = Transactor::new(connection, format!("mix-{round}"), TIMEOUT_MS)?;
        for number in round * EACH..(round + 1) * EACH {
            transactor.write(connection, &log.name, 0, number)?;
            transactor.write(connection, &table.name, 0, number % 100)?;
            let committed = !number.is_multiple_of(3);
            transactor.end(connection, committed)?;
            unread.extend(committed.then_some(number));
        }
        let mut seen = Vec::new();
        // A fetch may end where a segment does.
        while reader.poll(connection, |batch| numbers_in(batch, &mut seen))? > 0 {}
        seen.into_iter()
            .try_for_each(|number| expect("the next committed record", unread.pop_front(), Some(number)))?;
        if round.is_multiple_of(200) {
            expect("committed records that were never read", 0, unread.len())?;
            transactor.write(connection, &log.name, 0, u64::MAX)?;
        }
        Ok(())
    })
}

/// A new group commits. One member in five vanishes without leaving.
fn passing_groups(node: SocketAddr) -> Result<impl FnMut(u64) -> Result<()>> {
    let mut connection = with_topic(node, &groups::topic(), &[])?;
    Ok(move |number: u64| {
        let member = Member::join(&mut connection, number)?;
        member.commit(&mut connection)?;
        groups::check_offsets(&mut connection, number)?;
        if number.is_multiple_of(5) { Ok(()) } else { member.leave(&mut connection) }
    })
}

/// New keys are written, and deleted some seconds later.
fn compaction(node: SocketAddr) -> Result<impl FnMut(u64) -> Result<()>> {
    const LIVE_KEYS: u64 = 4000;
    let topic = Topic::new("compacted", 1);
    let mut connection = with_topic(node, &topic, &COMPACTED)?;
    let producer = Producer::new(&mut connection)?;
    let value = payload(SMALL_RECORD_BYTES);
    Ok(move |round: u64| {
        let mut batch = producer.batch((2 * round * BATCH_RECORDS) as i32);
        for key in round * BATCH_RECORDS..(round + 1) * BATCH_RECORDS {
            batch.push(now_ms(), Some(&(key + LIVE_KEYS).to_be_bytes()), Some(&value), &[]);
            batch.push(now_ms(), Some(&key.to_be_bytes()), None, &[]);
        }
        producer::write(&mut connection, &producer::request(&topic.name, [(0, batch.finish())])).map(drop)
    })
}

/// Half of each batch repeats the ids that were new in the one before.
fn deduplication(node: SocketAddr) -> Result<impl FnMut(u64) -> Result<()>> {
    let topic = Topic::new("deduplicated", 1);
    let mut connection = with_topic(node, &topic, &[RETAINED[0], RETAINED[1], ("dedup.window.ms", "60000")])?;
    let producer = Producer::new(&mut connection)?;
    let mut reader = Reader::new(&topic);
    Ok(move |round: u64| {
        let new = (round + 1) * BATCH_RECORDS..(round + 2) * BATCH_RECORDS;
        let mut batch = producer.batch((2 * round * BATCH_RECORDS) as i32);
        for number in round * BATCH_RECORDS..new.end {
            let id = number.to_be_bytes();
            batch.push(now_ms(), Some(&id), Some(&id), &[(b"Idempotency-Key", Some(&id))]);
        }
        producer::write(&mut connection, &producer::request(&topic.name, [(0, batch.finish())]))?;
        let mut seen = Vec::new();
        reader.poll(&mut connection, |batch| numbers_in(batch, &mut seen))?;
        expect("records with new ids", (if round == 0 { 0..new.end } else { new }).collect(), seen)
    })
}

/// A topic is created and written, and deleted when some of them have left the journal.
fn passing_topics(node: SocketAddr) -> Result<impl FnMut(u64) -> Result<()>> {
    const ALIVE: u64 = 30;
    let mut connection = Connection::open(node)?;
    let name = |number| format!("passing-{number}");
    Ok(move |number: u64| {
        let topic = Topic::new(name(number), 4);
        topic.create(&mut connection, &[], &[])?;
        let producer = Producer::new(&mut connection)?;
        write_to_each(&mut connection, producer, &topic)?;
        number.checked_sub(ALIVE).map_or(Ok(()), |oldest| topics::delete(&mut connection, &name(oldest)))
    })
}

/// Every other one is closed while its fetch, which asks for a session, waits.
fn passing_connections(node: SocketAddr) -> Result<impl FnMut(u64) -> Result<()>> {
    let topic = Topic::new("silent", 4);
    with_topic(node, &topic, &[])?;
    let mut waiting = Reader::new(&topic).request();
    (waiting.min_bytes, waiting.max_wait_ms, waiting.session_epoch) = (1, 5000, 0);
    Ok(move |number: u64| {
        let mut connection = Connection::open(node)?;
        connection.ask(&ApiVersionsRequest::default())?;
        if number.is_multiple_of(2) {
            connection.queue(&waiting);
        }
        connection.flush()
    })
}
