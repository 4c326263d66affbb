//! The ways to run a node: alone, or among peers.

use std::{future::pending, num::NonZero, pin::pin, sync::Arc};

use store::Store;
use tokio::runtime;

use crate::{
    Config, Error, Peering, Ports, Ready,
    embedded::LostAcks,
    host::{Host, Stop},
    http::HttpPort,
    listeners::Listener,
    membership,
    startup::{check_spare_directories, log_unused, settle},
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
pub fn serve_with(config: Config, ports: Ports, stop: impl Future<Output = ()>) -> Result<(), Error> {
    serve_announcing(config, ports, stop, drop)
}

/// Like [`serve_with`], and calls `announce` once, when clients are first served.
pub fn serve_announcing(
    config: Config,
    ports: Ports,
    stop: impl Future<Output = ()>,
    announce: impl FnOnce(Ready),
) -> Result<(), Error> {
    serve_until_cut(config, ports, stop, async |ready, _| {
        announce(ready);
        pending().await
    })
}

/// `cut` starts when clients are first served. If it ends, the node is dropped where it stands, as in a crash.
pub(crate) fn serve_until_cut(
    config: Config,
    Ports { peering, http }: Ports,
    stop: impl Future<Output = ()>,
    cut: impl AsyncFnOnce(Ready, Arc<LostAcks>),
) -> Result<(), Error> {
    let (config, settings) = settle(config)?;
    peering.iter().try_for_each(|peering| peering.seeds.check(config.node_id)).map_err(Error::PeerList)?;
    let settings = Arc::new(settings);
    let listeners = Listener::all(&config, &settings)?;
    log_unused(&config, &settings, peering.is_some());
    check_spare_directories(&settings)?;
    let workers = match settings.workers {
        0 => std::thread::available_parallelism().map_or(1, NonZero::get).div_ceil(2),
        chosen => chosen as usize,
    };
    let blocking = workers * BLOCKING_THREADS_PER_WORKER + peering.as_ref().map_or(0, |_| BLOCKING_THREADS_FOR_PEERS);
    let mut builder =
        if workers == 1 { runtime::Builder::new_current_thread() } else { runtime::Builder::new_multi_thread() };
    builder.worker_threads(workers).max_blocking_threads(blocking).enable_all();
    // Outlives the runtime, so that it never waits to close for a task that is no longer run.
    let mut http_port = None;
    let runtime = builder.build().map_err(Error::Thread)?;
    runtime.block_on(async {
        let stop = pin!(stop);
        let mut stop = Stop::new(stop);
        // Polled before anything is written, since that is when it starts to listen for signals.
        if stop.is_requested() {
            return Ok(());
        }
        let (host, sockets) = Host::prepare(config, settings, listeners, workers).await?;
        let http = http_port.insert(HttpPort::open(http, &host).await?).address();
        let cut = async {
            let lost_acks = host.status.until_serving().await.lost_acks.clone();
            let listeners = host.listeners.iter().map(|listener| (listener.name.clone(), listener.bound)).collect();
            cut(Ready { listeners, http }, lost_acks).await;
        };
        let run = async {
            match peering {
                Some(peering) => membership::run(&host, sockets, peering, &mut stop).await,
                None => {
                    let store = Store::open(host.disk.clone(), host.fresh_identity()?, host.journal_bytes())?;
                    host.run(store, sockets, None, &mut stop).await
                }
            }
        };
        tokio::select! {
            outcome = run => outcome,
            () = cut => Ok(()),
        }
    })
}
