//! A node's life: open the store, elect its groups, accept clients, and stop cleanly.

use std::{
    num::NonZero,
    pin::pin,
    sync::Arc,
    task::{Context, Waker},
    time::{Duration, Instant},
};

use rules::settings::{Scope, Settings};
use store::{FileSystem, Identity, Store};
use tokio::{runtime, sync::watch};
use uuid::Uuid;

use crate::{
    Address, Config, Error,
    broker::{Broker, log_ignored},
    engine::Running,
    listener::{accept, listen},
};

/// For reading from the disk and decompressing.
const BLOCKING_THREADS_PER_WORKER: usize = 4;
/// How long a stop waits for the writes in progress to be answered.
const DRAIN: Duration = Duration::from_secs(2);

/// Runs a node on threads of its own, until `stop` completes or a fault stops it.
pub fn serve(config: Config, stop: impl Future<Output = ()>) -> Result<(), Error> {
    let settings = Arc::new(Settings::default().with(Scope::Broker, &config.settings)?);
    log_ignored(Scope::Broker, &config.settings);
    let workers = match settings.workers {
        0 => std::thread::available_parallelism().map_or(1, NonZero::get).div_ceil(2),
        chosen => chosen as usize,
    };
    let mut builder =
        if workers == 1 { runtime::Builder::new_current_thread() } else { runtime::Builder::new_multi_thread() };
    builder.worker_threads(workers).max_blocking_threads(workers * BLOCKING_THREADS_PER_WORKER).enable_all();
    builder.build().map_err(Error::Thread)?.block_on(run(config, settings, workers, stop))
}

async fn run(
    config: Config,
    settings: Arc<Settings>,
    workers: usize,
    stop: impl Future<Output = ()>,
) -> Result<(), Error> {
    let started = Instant::now();
    // Polled before anything is written, since that is when it starts to listen for signals.
    let mut stop = pin!(stop);
    if stop.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready() {
        return Ok(());
    }
    let disk = Arc::new(FileSystem::lock(&config.data_dir)?);
    // Clients that come during recovery wait in the backlog, and are not turned away.
    let cannot_listen = |cause| Error::Listen { address: config.listen.clone(), cause };
    let listener = listen(&config.listen, &settings).await.map_err(cannot_listen)?;
    let address = listener.local_addr().map_err(cannot_listen)?;

    let store = Store::open(disk, fresh_identity(&config)?, settings.journal_bytes as u64)?;
    let journal_entries: usize = store.groups.values().map(|group| group.entries.len()).sum();
    let identity = store.identity;
    let mut running = Running::start(store, &settings, workers, getrandom::u64()?)?;
    let advertised = config.advertise.unwrap_or(Address { port: address.port(), ..config.listen });
    let broker = Arc::new(Broker::new(running.engine.clone(), &identity, advertised, settings, config.settings));

    let (stopping, _) = watch::channel(());
    let serving = async {
        broker.engine.until_serving().await;
        let view = broker.engine.view();
        let (topics, partitions) = (view.topics().count(), view.catalog.partition_count());
        let (directory, elapsed) = (&config.data_dir, started.elapsed());
        tracing::info!(
            ?directory,
            cluster = broker.cluster_id,
            topics,
            partitions,
            journal_entries,
            ?elapsed,
            "recovered"
        );
        tracing::info!("listening on {address}");
        accept(listener, &broker, workers, &stopping).await
    };
    let outcome = tokio::select! {
        biased;
        () = stop => Ok(()),
        error = running.fault() => Err(error),
        never = serving => never,
    };
    if outcome.is_ok() {
        tracing::info!("stopping");
        stopping.send_replace(());
        let _ = tokio::time::timeout(DRAIN, stopping.closed()).await;
    }
    let stopped = running.stop().await;
    outcome.and(stopped).inspect(|()| tracing::info!("stopped"))
}

fn fresh_identity(config: &Config) -> Result<Identity, Error> {
    let random_id = || getrandom::u64().and_then(|high| Ok(Uuid::from_u64_pair(high >> 1, getrandom::u64()?)));
    Ok(Identity {
        has_joined: false,
        cluster_id: random_id()?,
        node_id: config.node_id,
        directory_id: random_id()?,
        salt: getrandom::u64()?,
    })
}
