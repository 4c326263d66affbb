//! The ways to run a node: alone, or among peers.

use std::{num::NonZero, pin::pin, sync::Arc};

use rules::settings::{Scope, Settings};
use store::Store;
use tokio::runtime;

use crate::{
    Config, Error, Peering, Ports,
    broker::log_ignored,
    host::{Host, Stop},
    http::HttpPort,
    listeners::Listener,
    membership,
};

/// For reading from the disk and decompressing.
const BLOCKING_THREADS_PER_WORKER: usize = 4;
/// For followers that catch up, and for looking up peers' names.
const BLOCKING_THREADS_FOR_PEERS: usize = 4;

/// Runs a node on threads of its own, until `stop` completes or a fault stops it.
pub fn serve(config: Config, stop: impl Future<Output = ()>) -> Result<(), Error> {
    serve_with(config, Ports::default(), stop)
}

/// Like [`serve`], for a node of a cluster. It also ends, without an error, when the node is removed.
pub fn serve_among_peers(config: Config, peering: Peering, stop: impl Future<Output = ()>) -> Result<(), Error> {
    serve_with(config, Ports { peering: Some(peering), http: None }, stop)
}

/// Like [`serve`] or [`serve_among_peers`], which serve no HTTP.
pub fn serve_with(config: Config, Ports { peering, http }: Ports, stop: impl Future<Output = ()>) -> Result<(), Error> {
    peering.iter().try_for_each(|peering| peering.seeds.check(config.node_id)).map_err(Error::PeerList)?;
    let settings = Arc::new(Settings::default().with(Scope::Broker, &config.settings)?);
    let listeners = Listener::all(&config, &settings)?;
    log_ignored(Scope::Broker, &config.settings);
    let workers = match settings.workers {
        0 => std::thread::available_parallelism().map_or(1, NonZero::get).div_ceil(2),
        chosen => chosen as usize,
    };
    let blocking = workers * BLOCKING_THREADS_PER_WORKER + peering.as_ref().map_or(0, |_| BLOCKING_THREADS_FOR_PEERS);
    let mut builder =
        if workers == 1 { runtime::Builder::new_current_thread() } else { runtime::Builder::new_multi_thread() };
    builder.worker_threads(workers).max_blocking_threads(blocking).enable_all();
    builder.build().map_err(Error::Thread)?.block_on(async {
        let stop = pin!(stop);
        let mut stop = Stop::new(stop);
        // Polled before anything is written, since that is when it starts to listen for signals.
        if stop.is_requested() {
            return Ok(());
        }
        let (host, sockets) = Host::prepare(config, settings, listeners, workers).await?;
        let _http = HttpPort::open(http, host.status.clone()).await?;
        match peering {
            Some(peering) => membership::run(&host, sockets, peering, &mut stop).await,
            None => {
                let store = Store::open(host.disk.clone(), host.fresh_identity()?, host.journal_bytes())?;
                host.run(store, sockets, None, &mut stop).await
            }
        }
    })
}
