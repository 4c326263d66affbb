//! `semel serve`.

use std::{io::Write, path::PathBuf, process::ExitCode};

use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};
use server::{Address, Config, Error, Http, Peering, Ports, Ready, Seeds};
use tokio::signal::unix::{SignalKind, signal};

use crate::logging::LogFormat;

const WRONG_USAGE: u8 = 2;

#[derive(clap::Args)]
pub struct Serve {
    /// Where to store; created if it is missing
    #[arg(long, value_name = "DIR", default_value = "./semel-data")]
    data_dir: PathBuf,
    /// Where to accept Kafka clients
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:9092")]
    listen: Address,
    /// Where clients are told to connect [default: the address they reached]
    #[arg(long, value_name = "HOST:PORT", value_parser = reachable_address)]
    advertise: Option<Address>,
    /// Where to serve health checks and metrics [default: 127.0.0.1:9644, if that is free]
    #[arg(long, value_name = "HOST:PORT")]
    http: Option<Address>,
    /// This broker's id; a data directory keeps the one it was made with
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(i32).range(0..))]
    node_id: i32,
    /// Where to accept the cluster's other nodes; keep it on a private network
    #[arg(long, value_name = "HOST:PORT")]
    peer_listen: Option<Address>,
    /// The nodes that found the cluster, this one among them; give all of them the same list
    #[arg(long, value_name = "N@HOST:PORT,...", value_parser = peer, value_delimiter = ',', requires = "peer_listen")]
    peers: Vec<(i32, Address)>,
    /// Add this node to a running cluster, through the peer address of any of its nodes
    #[arg(long, value_name = "HOST:PORT", value_parser = reachable_address)]
    #[arg(requires = "peer_listen", conflicts_with = "peers")]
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
    if address.is_wildcard() || address.port == 0 { Err("nobody can connect to that") } else { Ok(address) }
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
        let Self { data_dir, listen, advertise, http, node_id, peer_listen, peers, join, settings, .. } = self;
        let config = Config { data_dir, listen, advertise, node_id, settings: settings.into_iter().collect() };
        let seeds = match join {
            Some(seed) => Seeds::Join(seed),
            None if peers.is_empty() => Seeds::None,
            None => Seeds::Peers(peers),
        };
        let http = http.map_or_else(Http::default, |listen| Http { listen, is_required: true });
        let ports = Ports { peering: peer_listen.map(|listen| Peering { listen, seeds }), http: Some(http) };
        let outcome = server::serve_announcing(config, ports, stop_signal(), print_ready);
        let Err(error) = outcome else { return ExitCode::SUCCESS };
        tracing::error!("{error}");
        if matches!(error, Error::Setting(_) | Error::PeerList(_)) {
            ExitCode::from(WRONG_USAGE)
        } else {
            ExitCode::FAILURE
        }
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
