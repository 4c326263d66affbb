//! A running node among its peers: whom it keeps links to, and the tick that all its groups share.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use node::{
    CONTROLLER, TICK_MS,
    handshake::{Cause, Doorkeeper, Hello, PeerList},
};
use rules::{
    NodeId,
    controller::{Catalog, ReplicaId},
};
use tokio::{
    sync::{Notify, Semaphore, SetOnce},
    task::{AbortHandle, JoinSet},
    time::{sleep, timeout},
};
use uuid::Uuid;

use super::{
    PeerTrust, consultation::MAX_CONSULTATIONS, greeting::Door, guests::Guests, incoming, links::Link, metronome,
    outgoing,
};
use crate::{clock::millis, engine::Engine, http::Status};

const POLL: Duration = Duration::from_millis(5);
const REPORT_EVERY: Duration = Duration::from_secs(10);
const CONTROLLER_PATIENCE: Duration = Duration::from_secs(1);
const HANDOVER_PATIENCE: Duration = Duration::from_secs(3);
/// For clients to be told of the new leaders, which is quicker than finding a closed connection.
const FAREWELL: Duration = Duration::from_millis(200);

pub struct Mesh {
    pub(super) engine: Arc<Engine>,
    pub(super) doorkeeper: Doorkeeper,
    pub(super) node_id: NodeId,
    pub(super) trust: Arc<PeerTrust>,
    pub(super) status: Arc<Status>,
    pub(super) consultations: Semaphore,
    directory: ReplicaId,
    listed: PeerList,
    started: Instant,
    pub(super) guests: Guests,
    is_stopping: AtomicBool,
    retirement: SetOnce<Cause>,
    closing: Notify,
}

impl Mesh {
    pub fn start(engine: Arc<Engine>, me: Hello, cluster_id: Uuid, door: Arc<Door>, status: &Arc<Status>) -> Arc<Self> {
        let mesh = Arc::new(Self {
            guests: Guests::new(engine.clone()),
            engine,
            node_id: me.node_id(),
            trust: door.trust.clone(),
            status: status.clone(),
            consultations: Semaphore::new(MAX_CONSULTATIONS),
            directory: me.node.id,
            listed: me.peers.clone(),
            doorkeeper: Doorkeeper::new(me, cluster_id),
            started: Instant::now(),
            is_stopping: false.into(),
            retirement: SetOnce::new(),
            closing: Notify::new(),
        });
        status.use_mesh(&mesh);
        tokio::spawn(mesh.clone().run(door));
        mesh
    }

    /// Closes every link, and leaves the peer port to its next user.
    pub fn close(&self) {
        self.closing.notify_one();
    }

    /// Completes if a peer says that this node's directory is retired.
    pub async fn retired(&self) -> Cause {
        self.retirement.wait().await.clone()
    }

    async fn run(self: Arc<Self>, door: Arc<Door>) {
        let (mut diallers, mut callers) = (Diallers::default(), JoinSet::new());
        let (mut ticks, mut generation, mut shuns) = (metronome(millis(TICK_MS)), None, false);
        let mut is_in_place = false;
        let Engine { cluster, .. } = &*self.engine;
        loop {
            tokio::select! {
                _ = ticks.tick() => {
                    let catalog = &self.engine.view().catalog;
                    if generation.replace(catalog.generation()) != generation {
                        self.review(catalog, &mut diallers);
                        self.log_moves(catalog, &mut is_in_place);
                    }
                    if shuns != (self.is_stopping.load(Relaxed) || self.engine.is_disk_full()) {
                        shuns = !shuns;
                        self.engine.dispatch(cluster.shun_leadership(shuns));
                    }
                    self.engine.dispatch(cluster.tick(diallers.by_node.keys().copied()));
                }
                () = self.guests.changed() => self.review(&self.engine.view().catalog, &mut diallers),
                caller = door.accept() => drop(callers.spawn(incoming::serve(self.clone(), caller))),
                Some(_) = callers.join_next() => {}
                Some(ended) = diallers.tasks.join_next() => drop(ended.map(|cause| self.retirement.set(cause))),
                // The engine may outlive this by a client's request, and the sockets must not.
                () = self.closing.notified() => return self.engine.links.0.write().clear(),
            }
        }
    }

    pub async fn until_serving(&self) {
        while timeout(REPORT_EVERY, self.engine.until_serving()).await.is_err() {
            tracing::warn!(
                "not serving clients until all founding nodes are up, and this one has heard from its cluster"
            );
        }
        // So that a client's first Metadata names a controller, if there is one.
        let is_led = || self.engine.cluster.leadership(CONTROLLER).is_some_and(|known| known.leader.is_some());
        poll_until(CONTROLLER_PATIENCE, is_led).await;
    }

    /// Gives this node's leaderships to others, as far as they take them.
    pub async fn hand_over(&self) {
        let cluster = &self.engine.cluster;
        self.is_stopping.store(true, Relaxed);
        self.engine.dispatch(cluster.shun_leadership(true));
        poll_until(HANDOVER_PATIENCE, || cluster.shared_leaderships() == 0).await;
        match cluster.shared_leaderships() {
            0 if self.guests.nodes().is_empty() => {}
            0 => sleep(FAREWELL).await,
            kept => tracing::warn!("{kept} leaderships were not taken over in time, and are left to elections"),
        }
    }

    pub(super) fn hello(&self, to: NodeId) -> Hello {
        self.doorkeeper.hello(to, self.started.elapsed().as_millis() as i64)
    }

    /// The likeliest first. Any of them may be out of date.
    pub(super) fn addresses_of(&self, node: NodeId) -> Vec<String> {
        let greeted = self.guests.address_of(node);
        let catalogued = self.engine.view().catalog.node(node).map(|info| info.peer_address.clone());
        let mut seen = BTreeSet::new();
        let known = [greeted, catalogued, self.listed.get(&node).cloned()];
        known.into_iter().flatten().filter(|address| seen.insert(address.clone())).collect()
    }

    /// Tells the operator when a rebuild or a change of nodes is over, for coordinators and the controller too.
    fn log_moves(&self, catalog: &Catalog, was_in_place: &mut bool) {
        let is_known = catalog.is_founded() && catalog.nodes().contains(&self.directory);
        let is_in_place = is_known && !catalog.is_rebalancing() && catalog.moves().next().is_none();
        match (mem::replace(was_in_place, is_in_place), is_in_place) {
            (true, false) => tracing::info!("replicas are moving"),
            (false, true) => tracing::info!("every replica is in place"),
            _ => {}
        }
    }

    /// Keeps links to the catalog's nodes, to listed ones that it has not met, and to guests that it does not know yet.
    fn review(self: &Arc<Self>, catalog: &Catalog, diallers: &mut Diallers) {
        self.guests.dismiss_retired(catalog);
        let mut wanted: BTreeSet<_> = catalog.nodes().iter().map(|directory| directory.node()).collect();
        wanted.extend(self.listed.keys().filter(|node| !catalog.has_known(**node)));
        wanted.extend(self.guests.nodes());
        wanted.remove(&self.node_id);

        let mut links = self.engine.links.0.write();
        links.retain(|node, _| wanted.contains(node));
        diallers.by_node.extract_if(.., |node, _| !wanted.contains(node)).for_each(|(_, task)| task.abort());
        for node in wanted {
            let link: &Arc<Link> = links.entry(node).or_default();
            link.close_if(|directory| catalog.is_retired(directory));
            let start = || diallers.tasks.spawn(outgoing::keep(self.clone(), node, link.clone()));
            diallers.by_node.entry(node).or_insert_with(start);
        }
    }
}

#[derive(Default)]
struct Diallers {
    tasks: JoinSet<Cause>,
    by_node: BTreeMap<NodeId, AbortHandle>,
}

async fn poll_until(patience: Duration, holds: impl Fn() -> bool) {
    let polling = async {
        while !holds() {
            sleep(POLL).await;
        }
    };
    let _ = timeout(patience, polling).await;
}
