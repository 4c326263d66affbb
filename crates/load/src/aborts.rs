//! Many aborted transactions in one partition, with a few committed ones among them.

use std::net::SocketAddr;

use crate::{
    Figures,
    connection::Connection,
    failure::{Result, expect},
    reader::{numbers_in, read_all},
    tenths::share,
    topics::Topic,
    transactions::{LONG_TIMEOUT_MS, Transactor},
};

const CLIENTS: usize = 64;
/// After so many aborts, one more transaction commits.
const COMMIT_EVERY: u64 = 1000;

fn topic() -> Topic {
    Topic::new("aborts", 1)
}

pub fn write(node: SocketAddr, count: u64) -> Result<Figures> {
    let topic = topic();
    topic.create(&mut Connection::open(node)?, &[], &[])?;
    let clients = (0..CLIENTS).map(|client| {
        let mut connection = Connection::open(node)?;
        Ok((Transactor::new(&mut connection, format!("aborts-{client}"), LONG_TIMEOUT_MS)?, connection))
    });
    Ok(share(&mut clients.collect::<Result<Vec<_>>>()?, count, 1, |(transactor, connection), numbers| {
        let outcomes: &[bool] = if numbers.start % COMMIT_EVERY == 0 { &[false, true] } else { &[false] };
        outcomes.iter().try_for_each(|&committed| {
            transactor.write(connection, &topic.name, 0, numbers.start)?;
            transactor.end(connection, committed)
        })
    }))
}

/// Reads the partition, and fails unless exactly the committed records are seen.
pub fn check(node: SocketAddr, count: u64) -> Result<Figures> {
    let mut seen = Vec::new();
    let figures = read_all(&mut Connection::open(node)?, &topic(), |batch| numbers_in(batch, &mut seen))?;
    seen.sort_unstable();
    expect("committed records", count.div_ceil(COMMIT_EVERY), seen.len() as u64)?;
    (0..).zip(seen).try_for_each(|(index, number)| expect("a committed record", index * COMMIT_EVERY, number))?;
    Ok(figures)
}
