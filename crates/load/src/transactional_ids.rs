//! Many transactional ids, each of which commits one record.

use std::net::SocketAddr;

use wire::messages::describe_transactions::DescribeTransactionsRequest;

use crate::{
    Figures,
    connection::Connection,
    failure::{Result, accepted, expect, patiently},
    reader::{numbers_in, read_all},
    tenths::share,
    topics::Topic,
    transactions::{LONG_TIMEOUT_MS, Transactor},
};

const CLIENTS: usize = 32;

fn topic() -> Topic {
    Topic::new("transactional-ids", 16)
}

fn id(number: u64) -> String {
    format!("transactional-id-{number}")
}

pub fn write(node: SocketAddr, count: u64) -> Result<Figures> {
    let topic = topic();
    let mut clients = (0..CLIENTS).map(|_| Connection::open(node)).collect::<Result<Vec<_>>>()?;
    topic.create(&mut clients[0], &[], &[])?;
    Ok(share(&mut clients, count, 1, |connection, numbers| {
        let mut transactor = Transactor::new(connection, id(numbers.start), LONG_TIMEOUT_MS)?;
        transactor.write(connection, &topic.name, (numbers.start % topic.partitions as u64) as i32, numbers.start)?;
        transactor.end(connection, true)
    }))
}

/// Fails unless every id is known to have committed, and its record is there once.
pub fn check(node: SocketAddr, count: u64) -> Result<Figures> {
    let mut clients = [Connection::open(node)?];
    let figures = share(&mut clients, count, 100, |connection, numbers| {
        let request = DescribeTransactionsRequest { transactional_ids: numbers.map(id).collect() };
        patiently(|| {
            let states = connection.ask(&request)?.transaction_states;
            expect("transactional ids described", request.transactional_ids.len(), states.len())?;
            states.iter().try_for_each(|state| {
                accepted("a transactional id's state", state.error_code)?;
                // The note that it is complete may be lost in a kill, and is then made again.
                let committed = matches!(&*state.transaction_state, "PrepareCommit" | "CompleteCommit");
                expect(&format!("whether {} has committed", state.transactional_id), true, committed)
            })
        })
    });
    let mut seen = Vec::new();
    read_all(&mut clients[0], &topic(), |batch| numbers_in(batch, &mut seen))?;
    seen.sort_unstable();
    expect("committed records", count, seen.len() as u64)?;
    (0..).zip(seen).try_for_each(|(index, number)| expect("a committed record", index, number))?;
    Ok(figures)
}
