//! The benchmark's lean client. It takes orders on stdin, one to a line, and answers each with its figures as JSON.
//!
//! Never looks for another node than the one it is given, and never connects twice in silence: a lost connection
//! or a wrong answer ends the process.

mod aborts;
mod background;
mod bulk;
mod ceiling;
mod connection;
mod failure;
mod groups;
mod mix;
mod orders;
mod probe;
mod producer;
mod reader;
mod spread;
mod tenths;
mod topics;
mod transactional_ids;
mod transactions;

use std::{collections::BTreeMap, io, net::SocketAddr};

use clap::{CommandFactory, Parser};

use crate::orders::{Order, Session};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Figures = BTreeMap<&'static str, f64>;

/// Puts load on Semel or Kafka, by orders on stdin. The order `help` lists them.
#[derive(Parser)]
struct Options {
    /// The node that leads every partition, as IP:PORT.
    node: SocketAddr,
}

fn main() {
    let mut session = Session::new(Options::parse().node);
    for line in io::stdin().lines() {
        let line = line.unwrap_or_else(|error| Options::command().error(clap::error::ErrorKind::Io, error).exit());
        let outcome = session.obey(Order::parse_from(line.split_whitespace()));
        println!("{}", serde_json::json!(failure::or_exit(&line, outcome)));
    }
}
