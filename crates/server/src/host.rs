//! A node's run on one open store: elect its groups, accept clients, and stop cleanly.

use std::{
    future::pending,
    pin::Pin,
    sync::Arc,
    task::{Context, Waker},
    time::{Duration, Instant},
};

use node::{
    Cluster, Fault,
    handshake::{Cause, Hello},
};
use rules::settings::Settings;
use store::{FileSystem, Identity, Store};
use tokio::{net::TcpListener, sync::watch, time::timeout};
use uuid::Uuid;

use crate::{
    Config, Error,
    broker::Broker,
    engine::Running,
    http::{Phase, Status},
    listeners::{Listener, accept, reserved_files},
    peers::{Door, Mesh},
};

/// How long a stop waits for the writes in progress to be answered.
const DRAIN: Duration = Duration::from_secs(2);

/// The request to stop, which can be asked about again once it has come.
pub struct Stop<'a>(Option<Pin<&'a mut dyn Future<Output = ()>>>);

impl<'a> Stop<'a> {
    pub fn new(request: Pin<&'a mut dyn Future<Output = ()>>) -> Self {
        Self(Some(request))
    }

    pub fn is_requested(&mut self) -> bool {
        self.0.take_if(|request| request.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready());
        self.0.is_none()
    }

    pub async fn requested(&mut self) {
        if let Some(request) = &mut self.0 {
            request.await;
        }
        self.0 = None;
    }
}

/// What outlasts a store that is set aside and rebuilt.
pub struct Host {
    pub config: Config,
    pub settings: Arc<Settings>,
    pub disk: Arc<FileSystem>,
    pub status: Arc<Status>,
    /// Those for clients. There is at least one.
    pub listeners: Vec<Arc<Listener>>,
    workers: usize,
    started: Instant,
}

impl Host {
    pub async fn prepare(
        config: Config,
        settings: Arc<Settings>,
        listeners: Vec<Listener>,
        workers: usize,
    ) -> Result<(Self, Vec<TcpListener>), Error> {
        let started = Instant::now();
        let disk = Arc::new(FileSystem::lock(&config.data_dir)?);
        // Clients that come during recovery wait in the backlog, and are not turned away.
        let (mut bound, mut sockets) = (Vec::new(), Vec::new());
        for listener in listeners {
            let (listener, socket) = listener.bind().await?;
            bound.push(listener);
            sockets.push(socket);
        }
        Ok((Self { config, settings, disk, status: Arc::default(), listeners: bound, workers, started }, sockets))
    }

    pub async fn listen_again(&self) -> Result<Vec<TcpListener>, Error> {
        let mut sockets = Vec::new();
        for listener in &self.listeners {
            sockets.push(listener.open_port().await?);
        }
        Ok(sockets)
    }

    pub fn journal_bytes(&self) -> u64 {
        self.settings.journal_bytes as u64
    }

    pub fn fresh_identity(&self) -> Result<Identity, Error> {
        let random_id = || getrandom::u64().and_then(|high| Ok(Uuid::from_u64_pair(high >> 1, getrandom::u64()?)));
        Ok(Identity {
            cluster_id: random_id()?,
            node_id: self.config.node_id,
            directory_id: random_id()?,
            salt: getrandom::u64()?,
            has_joined: false,
        })
    }

    /// A node among peers has the hello that admitted it, and its peer port.
    pub async fn run(
        &self,
        store: Store,
        sockets: Vec<TcpListener>,
        peers: Option<(Hello, Arc<Door>)>,
        stop: &mut Stop<'_>,
    ) -> Result<(), Error> {
        let Self { config, settings, workers, .. } = self;
        let journal_entries: usize = store.groups.values().map(|group| group.entries.len()).sum();
        let identity = store.identity;
        let cluster = match &peers {
            Some((Hello { node, peers, boot, .. }, _)) => Cluster::among_peers(
                &identity,
                *workers,
                settings,
                node.clone(),
                peers.keys().copied().collect(),
                *boot,
            ),
            None => Cluster::alone(&identity, *workers, settings),
        };
        cluster.doubt_settings(peers.is_some());
        let mut running = Running::start(store, cluster, settings, *workers, getrandom::u64()?)?;
        let engine = running.engine.clone();
        let mesh = peers.map(|(me, door)| Mesh::start(engine.clone(), me, identity.cluster_id, door, &self.status));
        let broker = Broker::new(engine.clone(), &identity, self.listeners.clone(), settings.clone(), config);
        let (broker, (stopping, _)) = (Arc::new(broker), watch::channel(()));

        let serving = async {
            match &mesh {
                Some(mesh) => mesh.until_serving().await,
                None => engine.until_all_led().await,
            }
            let has_logins = self.listeners.iter().any(|listener| listener.guard.has_sasl());
            let catches_up_first = mesh.is_some() && (settings.authorizer.is_some() || has_logins);
            if catches_up_first {
                engine.until_caught_up("not serving clients until it is sure who may do what").await;
            }
            self.status.enter(Phase::Serving(broker.clone()));
            self.log_start(&broker, journal_entries);
            let confirming = async {
                if mesh.is_some() && !catches_up_first {
                    engine.until_caught_up("discarding nothing until it is sure of the settings").await;
                }
                // The engine shows a view as soon as it is in the mailboxes, so a busy worker may not have it yet.
                for worker in 0..*workers {
                    let _ = engine.survey(worker, |_| ()).await;
                }
                engine.cluster.doubt_settings(false);
            };
            tokio::join!(accept(sockets, &broker, reserved_files(*workers, mesh.is_some()), &stopping), confirming).0
        };
        let stopped = async {
            stop.requested().await;
            self.status.enter(Phase::Stopping);
            tracing::info!("stopping");
            if let Some(mesh) = &mesh {
                mesh.hand_over().await;
            }
        };
        let retired = async { if let Some(mesh) = &mesh { mesh.retired().await } else { pending().await } };
        let outcome = tokio::select! {
            biased;
            () = stopped => Ok(()),
            error = running.fault() => match error {
                Error::Node(Fault::Retired { node, is_replaced }) => retire(Cause::retirement(node, is_replaced)),
                error => Err(error),
            },
            cause = retired => retire(cause),
            never = serving => never,
        };
        // After damage the node is rebuilt, and starts again.
        self.status.enter(if outcome.as_ref().is_err_and(Error::is_damage) {
            Phase::Starting
        } else {
            Phase::Stopping
        });
        stopping.send_replace(());
        if outcome.is_ok() {
            let _ = timeout(DRAIN, stopping.closed()).await;
        }
        if let Some(mesh) = mesh {
            mesh.close();
        }
        let stopped = match running.stop().await {
            Err(Error::Node(Fault::Retired { .. })) => Ok(()),
            stopped => stopped,
        };
        outcome.and(stopped).inspect(|()| tracing::info!("stopped"))
    }

    fn log_start(&self, Broker { engine, cluster_id, .. }: &Broker, journal_entries: usize) {
        let view = engine.view();
        let (topics, partitions) = (view.topics().count(), view.catalog.partition_count());
        if self.settings.authorizer.is_none() && view.catalog.access().acls.count() > 0 {
            tracing::warn!(
                "the stored ACLs have no effect, and all is allowed, since authorizer.class.name is not set"
            );
        }
        let (directory, elapsed) = (&self.config.data_dir, self.started.elapsed());
        tracing::info!(?directory, cluster = cluster_id, topics, partitions, journal_entries, ?elapsed, "recovered");
        for Listener { name, protocol, bound, .. } in self.listeners.iter().map(Arc::as_ref) {
            tracing::info!("the listener {name} is at {bound} with the protocol {}", protocol.name());
        }
        tracing::info!("listening on {}", self.listeners[0].bound);
    }
}

fn retire(cause: Cause) -> Result<(), Error> {
    let Cause::Removed { node } = cause else { return Err(Error::Retired(cause.into())) };
    tracing::info!("node {node} was removed from the cluster, and its data directory may be deleted");
    Ok(())
}
