//! The orders, and what is remembered from one to the next.

use std::{mem, net::SocketAddr, path::PathBuf, time::Duration};

use clap::{Parser, value_parser};
use wire::messages::api_versions::ApiVersionsRequest;

use crate::{
    Figures, aborts,
    background::Background,
    bulk, ceiling,
    connection::Connection,
    failure::{Failure, Result, accepted},
    groups, mix, probe, reader,
    spread::Spread,
    topics::{self, Topic},
    transactional_ids,
};

#[derive(Parser)]
#[command(multicall = true, about = None)]
pub enum Order {
    /// Creates a topic.
    Create {
        #[command(flatten)]
        topic: Topic,
        /// The nodes that hold each partition, its leader first.
        #[arg(long, value_delimiter = ',')]
        replicas: Vec<i32>,
        #[arg(long)]
        segment_bytes: Option<String>,
    },
    /// Makes a topic a compacted one.
    Compact { name: String },
    /// Deletes a topic.
    Delete { name: String },
    /// Writes 1 KiB records to a topic.
    Bulk {
        #[command(flatten)]
        topic: Topic,
        mib: u64,
        /// Gives them keys, each of which comes twice.
        #[arg(long)]
        keyed: bool,
    },
    /// Reads a whole topic.
    Read(Topic),
    /// Starts a producer of single records for each partition. With a period of 0 they never pause.
    Probe {
        #[command(flatten)]
        topic: Topic,
        period_us: u64,
    },
    /// Starts a mixed load, which needs Semel.
    Mix,
    /// Stops what `probe` or `mix` started, and gives its latencies.
    Stop,
    /// Creates this many partitions, in topics of 100, and writes to each.
    Spread {
        #[arg(value_parser = value_parser!(u64).range(1..))]
        partitions: u64,
    },
    /// Has this many new producers write a batch each to those partitions.
    Producers { count: u64 },
    /// Writes 1 KiB records to those partitions.
    Fill { mib: u64 },
    /// Writes a record to each of those partitions, waiting for those that are not ready.
    Touch,
    /// Sends those producers' batches again, and checks that each is known.
    Resend,
    /// Holds this many idle connections from now on.
    Connections { count: usize },
    /// Forms groups, each of which commits 16 offsets.
    Groups(Many),
    /// Commits one transaction under each of many transactional ids.
    TransactionalIds(Many),
    /// Aborts transactions in one partition.
    Aborts(Many),
    /// Measures the disk under a directory, and loopback.
    Ceiling {
        directory: PathBuf,
        #[arg(value_parser = value_parser!(u64).range(1..))]
        mib: u64,
    },
}

#[derive(clap::Args)]
pub struct Many {
    count: u64,
    /// Checks what the same order left, in place of making it.
    #[arg(long)]
    check: bool,
}

pub struct Session {
    node: SocketAddr,
    spread: Option<Spread>,
    idle: Vec<Connection>,
    background: Background,
}

impl Session {
    pub fn new(node: SocketAddr) -> Self {
        Self { node, spread: None, idle: Vec::new(), background: Background::default() }
    }

    pub fn obey(&mut self, order: Order) -> Result<Figures> {
        let node = self.node;
        let connect = || Connection::open(node);
        let no_figures = |()| Figures::new();
        match order {
            Order::Create { topic, replicas, segment_bytes } => {
                let setting = segment_bytes.as_deref().map(|bytes| ("segment.bytes", bytes));
                topic.create(&mut connect()?, &replicas, setting.as_slice()).map(no_figures)
            }
            Order::Compact { name } => topics::compact(&mut connect()?, &name).map(no_figures),
            Order::Delete { name } => topics::delete(&mut connect()?, &name).map(no_figures),
            Order::Bulk { topic, mib, keyed } => bulk::write(node, &[topic], mib, keyed),
            Order::Read(topic) => reader::read_all(&mut connect()?, &topic, |_| Ok(())),
            Order::Probe { topic, period_us } => {
                probe::start(node, &topic, Duration::from_micros(period_us), &mut self.background).map(no_figures)
            }
            Order::Mix => mix::start(node, &mut self.background).map(no_figures),
            Order::Stop => mem::take(&mut self.background).stop(),
            Order::Spread { partitions } => {
                let (spread, figures) = Spread::create(node, partitions)?;
                self.spread = Some(spread);
                Ok(figures)
            }
            Order::Producers { count } => self.spread()?.add_producers(node, count),
            Order::Fill { mib } => bulk::write(node, &self.spread()?.topics, mib, false),
            Order::Touch => self.spread()?.touch(node),
            Order::Resend => self.spread()?.resend(node),
            Order::Connections { count } => self.hold_connections(count).map(no_figures),
            Order::Groups(Many { count, check: false }) => groups::form(node, count),
            Order::Groups(Many { count, check: true }) => groups::check(node, count),
            Order::TransactionalIds(Many { count, check: false }) => transactional_ids::write(node, count),
            Order::TransactionalIds(Many { count, check: true }) => transactional_ids::check(node, count),
            Order::Aborts(Many { count, check: false }) => aborts::write(node, count),
            Order::Aborts(Many { count, check: true }) => aborts::check(node, count),
            Order::Ceiling { directory, mib } => ceiling::measure(&directory, mib),
        }
    }

    fn spread(&mut self) -> Result<&mut Spread> {
        self.spread.as_mut().ok_or_else(|| Failure::Wrong("the order `spread` must come first".into()))
    }

    /// Each must answer, also those that were open already.
    fn hold_connections(&mut self, count: usize) -> Result<()> {
        self.idle.truncate(count);
        for index in 0..count {
            if index == self.idle.len() {
                self.idle.push(Connection::open(self.node)?);
            }
            accepted("a greeting", self.idle[index].ask(&ApiVersionsRequest::default())?.error_code)?;
        }
        Ok(())
    }
}
