//! `semel serve`.

use std::{env, io::Write, path::PathBuf, process::ExitCode};

use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};
use server::{Address, Http, Ports, Ready, Seeds, Startup};
use tokio::signal::unix::{SignalKind, signal};

use crate::logging::LogFormat;

const WRONG_USAGE: u8 = 2;

#[derive(clap::Args)]
pub struct Serve {
    /// Settings as Kafka reads them; KAFKA_* variables beat this file, and flags beat both
    #[arg(value_name = "server.properties")]
    file: Option<PathBuf>,
    /// Where to store; created if it is missing [default: log.dirs, or ./semel-data]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Where to accept Kafka clients [default: listeners, or 127.0.0.1:9092]
    #[arg(long, value_name = "HOST:PORT")]
    listen: Option<Address>,
    /// Where clients are told to connect [default: the address they reached]
    #[arg(long, value_name = "HOST:PORT", value_parser = reachable_address)]
    advertise: Option<Address>,
    /// Where to serve health checks and metrics [default: 127.0.0.1:9644, if that is free]
    #[arg(long, value_name = "HOST:PORT")]
    http: Option<Address>,
    /// This broker's id; a data directory keeps the one it was made with [default: node.id, or 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i32).range(0..))]
    node_id: Option<i32>,
    /// Where to accept the cluster's other nodes; keep it on a private network
    #[arg(long, value_name = "HOST:PORT")]
    peer_listen: Option<Address>,
    /// The nodes that found the cluster, this one among them; give all of them the same list
    #[arg(long, value_name = "N@HOST:PORT,...", value_parser = peer, value_delimiter = ',')]
    peers: Vec<(i32, Address)>,
    /// Add this node to a running cluster, through the peer address of any of its nodes
    #[arg(long, value_name = "HOST:PORT", value_parser = reachable_address, conflicts_with = "peers")]
    join: Option<Address>,
    /// A setting under its Kafka name, such as num.partitions=3; may be repeated
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = name_and_value)]
    settings: Vec<(String, String)>,
    /// How each line of the log on standard error is written
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
}

fn reachable_address(text: &str) -> Result<Address, &'static str> {
    let address: Address = text.parse()?;
    if address.is_reachable() { Ok(address) } else { Err("nobody can connect to that") }
}

fn peer(text: &str) -> Result<(i32, Address), &'static str> {
    let (node, address) = text.split_once('@').ok_or("expected N@HOST:PORT, where N is a node's id")?;
    let node = node.trim().parse().ok().filter(|node| *node >= 0).ok_or("a node's id is a number from 0")?;
    Ok((node, reachable_address(address)?))
}

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().into(), value.into()))
}

impl Serve {
    pub fn run(self) -> ExitCode {
        self.log_format.start_logging();
        allow_many_connections();
        let Self { file, data_dir, listen, advertise, http, node_id, peer_listen, peers, join, settings, .. } = self;
        let seeds = join.map(Seeds::Join).or((!peers.is_empty()).then_some(Seeds::Peers(peers)));
        let variables = env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into()))
            .collect();
        let startup = Startup { file, variables, data_dir, listen, advertise, node_id, peer_listen, seeds, settings };
        let http = http.map_or_else(Http::default, |listen| Http { listen, is_required: true });
        let outcome = startup.resolve().and_then(|(config, peering, origins)| {
            let ports = Ports { peering, http: Some(http) };
            server::serve_announcing(config, ports, stop_signal(), print_ready).map_err(|error| origins.locate(error))
        });
        let Err(error) = outcome else { return ExitCode::SUCCESS };
        tracing::error!("{error}");
        if error.is_wrong_usage() { ExitCode::from(WRONG_USAGE) } else { ExitCode::FAILURE }
    }
}

fn print_ready(ready: Ready) {
    // A broker whose output nobody reads is of use all the same.
    let _ = writeln!(std::io::stdout(), "{ready}");
}

/// The usual soft limit of 1,024 open files is there only for programs that call `select`.
fn allow_many_connections() {
    let limit = getrlimit(Resource::Nofile);
    if let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }) {
        tracing::warn!("cannot raise the limit on open files: {error}");
    }
}

async fn stop_signal() {
    let listen = |kind| signal(kind).expect("these signals can be caught");
    // Caught, so that a limit on the size of files acts as a full disk and does not kill.
    let _too_large = listen(SignalKind::from_raw(Signal::XFSZ.as_raw()));
    let (mut terminate, mut interrupt) = (listen(SignalKind::terminate()), listen(SignalKind::interrupt()));
    tokio::select! {
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
}
