//! The command line. It parses, and leaves the work to the other crates.

mod acl;
mod bench;
mod client;
mod cluster;
mod completions;
mod connection;
mod consume;
mod doctor;
mod group;
mod interrupt;
mod logging;
mod produce;
mod proxy;
mod quota;
mod serve;
mod sink;
mod tether;
mod topic;
mod txn;
mod user;
mod values;
mod verify;

use std::{
    panic,
    process::{self, ExitCode},
};

use clap::{CommandFactory, Parser, Subcommand};

use crate::client::finish;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A Kafka-compatible broker in which every record takes effect exactly once.
#[derive(Parser)]
#[command(name = "semel", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a broker until SIGTERM or Ctrl-C
    Serve(serve::Serve),
    /// Create, list, describe, alter or delete topics
    Topic(topic::Topic),
    /// Write each line of the input to a topic, once and in order
    Produce(produce::Produce),
    /// Print a topic's committed records, one to a line
    Consume(consume::Consume),
    /// Show consumer groups and their lag, move their offsets, or delete them
    Group(group::Group),
    /// Show transactions, or abort one
    Txn(txn::Txn),
    /// Show a cluster's nodes, or remove one
    Cluster(cluster::Cluster),
    /// Name what threatens exactly-once in a cluster, and what to do about it
    Doctor(doctor::Doctor),
    /// Manage the users that log in by password
    User(user::User),
    /// Manage who may do what
    Acl(acl::Acl),
    /// Manage the limits on users' and clients' traffic and producer ids
    Quota(quota::Quota),
    /// Abuse a cluster, and judge whether every record took effect exactly once
    Verify(verify::Verify),
    /// Store each record of a topic once in PostgreSQL or SQLite
    Sink(sink::Sink),
    /// Stand before a cluster, and give its clients lost acknowledgements, delays and cuts
    Proxy(proxy::Proxy),
    /// Measure what idempotence, transactions and deduplication cost on a cluster
    Bench(bench::Bench),
    /// Print a script that lets a shell complete these commands
    Completions(completions::Completions),
    /// Run another command, which is killed when its parent ends
    #[command(hide = true)]
    Tether(tether::Tether),
}

fn main() -> ExitCode {
    abort_on_panic();
    match Arguments::parse().command {
        Command::Serve(serve) => serve.run(),
        Command::Topic(topic) => finish(topic.run()),
        Command::Produce(produce) => finish(produce.run()),
        Command::Consume(consume) => finish(consume.run()),
        Command::Group(group) => finish(group.run()),
        Command::Txn(txn) => finish(txn.run()),
        Command::Cluster(cluster) => finish(cluster.run()),
        Command::Doctor(doctor) => doctor.run(),
        Command::User(user) => finish(user.run()),
        Command::Acl(acl) => finish(acl.run()),
        Command::Quota(quota) => finish(quota.run()),
        Command::Verify(verify) => verify.run(),
        Command::Sink(sink) => sink.run(),
        Command::Proxy(proxy) => proxy.run(),
        Command::Bench(bench) => bench.run(),
        Command::Completions(completions) => finish(Ok(completions.script(Arguments::command()))),
        Command::Tether(tether) => tether.run(),
    }
}

/// A broken invariant must stop the node, not one of its threads, under any build profile.
fn abort_on_panic() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        report(panic);
        process::abort();
    }));
}
