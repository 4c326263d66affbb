//! The command line. It parses, and leaves the work to the other crates.

mod bench;
mod client;
mod cluster;
mod interrupt;
mod proxy;
mod serve;
mod sink;
mod tether;
mod verify;

use std::{
    panic,
    process::{self, ExitCode},
};

use clap::{Parser, Subcommand};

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
    /// Show a cluster's nodes, or remove one
    #[command(subcommand)]
    Cluster(cluster::Cluster),
    /// Abuse a cluster, and judge whether every record took effect exactly once
    Verify(verify::Verify),
    /// Store each record of a topic once in PostgreSQL or SQLite
    Sink(sink::Sink),
    /// Stand before a cluster, and give its clients lost acknowledgements, delays and cuts
    Proxy(proxy::Proxy),
    /// Measure what idempotence, transactions and deduplication cost on a cluster
    Bench(bench::Bench),
    /// Run another command, which is killed when its parent ends
    #[command(hide = true)]
    Tether(tether::Tether),
}

fn main() -> ExitCode {
    abort_on_panic();
    match Arguments::parse().command {
        Command::Serve(serve) => serve.run(),
        Command::Cluster(cluster) => cluster.run(),
        Command::Verify(verify) => verify.run(),
        Command::Sink(sink) => sink.run(),
        Command::Proxy(proxy) => proxy.run(),
        Command::Bench(bench) => bench.run(),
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
