//! One life of a node, from an opened store to its crash.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    sync::Arc,
};

use fastrand::Rng;
use node::{
    CONTROLLER, Cleaner, Cluster, Command, ControllerCommand, Event, Reply, View, Worker,
    handshake::{Doorkeeper, Hello},
};
use rules::{NodeId, controller::ReplicaId};
use store::{FileId, Frame, GroupId, JournalFiles, Place, Reader, Store};
use tokio::sync::{
    Notify,
    mpsc::{UnboundedSender, unbounded_channel},
    oneshot,
};

use super::{
    boot::Stop,
    cleaner, journal,
    links::{self, Links},
    mover, ticker, worker,
};
use crate::{Milestone, runtime::Life, scenario::CLOCK_SKEW_MS, world::World};

const PAUSE_POLL_MS: i64 = 20;

pub struct Process {
    pub world: Rc<World>,
    pub life: Life,
    pub directory: ReplicaId,
    pub cluster: Arc<Cluster>,
    pub files: Arc<JournalFiles>,
    /// A frame that a later write has vouched for, so that damage in it cannot pass for a torn tail.
    pub vouched_place: Cell<Option<Place>>,
    pub clock_skew_ms: Cell<i64>,
    pub(super) started_ms: i64,
    /// None for a node that takes no peers.
    pub(super) doorkeeper: Option<Doorkeeper>,
    pub(super) links: Links,
    pub(super) reader: Reader,
    pub(super) view: RefCell<Arc<View>>,
    pub(super) mailboxes: Vec<UnboundedSender<Event>>,
    pub(super) unwritten: RefCell<Vec<Frame>>,
    pub(super) undeleted: RefCell<Vec<FileId>>,
    pub(super) wants_next_file: Cell<bool>,
    pub(super) wants_checkpoint: Cell<bool>,
    pub(super) wake_journal: Notify,
    pub(super) wake_mover: Notify,
    has_served: Cell<bool>,
    failure: Cell<Option<Stop>>,
    stopped: Notify,
}

impl Process {
    /// `hello` is the one that admitted it, if it takes peers.
    pub(super) fn start(world: &Rc<World>, store: Store, hello: Option<Hello>, random: &mut Rng) -> Rc<Self> {
        let Store { identity, journal, files, mover, reader, groups } = store;
        let settings = Arc::new(world.scenario.settings.clone());
        let (mailboxes, inboxes): (_, Vec<_>) = (0..settings.workers).map(|_| unbounded_channel()).unzip();
        let listed: Vec<_> = hello.iter().flat_map(|hello| hello.peers.keys().copied()).collect();
        let cluster = match &hello {
            Some(Hello { node, boot, .. }) => {
                Cluster::among_peers(&identity, inboxes.len(), &settings, node.clone(), listed.clone(), *boot)
            }
            None => Cluster::alone(&identity, inboxes.len(), &settings),
        };
        let process = Rc::new(Self {
            world: world.clone(),
            life: Life::default(),
            directory: ReplicaId::new(identity.node_id, identity.directory_id),
            cluster,
            files,
            vouched_place: None.into(),
            clock_skew_ms: random.i64(-CLOCK_SKEW_MS..=CLOCK_SKEW_MS).into(),
            started_ms: world.runtime.now_ms(),
            doorkeeper: hello.map(|hello| Doorkeeper::new(hello, identity.cluster_id)),
            links: Links::new(random.fork()),
            reader,
            view: RefCell::default(),
            mailboxes,
            unwritten: RefCell::default(),
            undeleted: RefCell::default(),
            wants_next_file: false.into(),
            wants_checkpoint: false.into(),
            wake_journal: Notify::new(),
            wake_mover: Notify::new(),
            has_served: false.into(),
            failure: None.into(),
            stopped: Notify::new(),
        });
        let workers = Worker::start_all(&process.cluster, groups, &settings, process.now_ms(), random.u64(..));
        for (worker, inbox) in workers.into_iter().zip(inboxes) {
            process.spawn(worker::run(process.clone(), worker, inbox));
        }
        process.spawn_on_disk(journal::run(process.clone(), journal));
        process.spawn_on_disk(mover::run(process.clone(), mover));
        if let Some(cleaner) = Cleaner::new(process.reader.rewriter(), &settings) {
            process.spawn_on_disk(cleaner::run(process.clone(), cleaner));
        }
        if process.doorkeeper.is_some() {
            process.spawn(ticker::run(process.clone(), listed));
            process.spawn(links::receive(process.clone()));
        }
        process.spawn(process.clone().begin_serving());
        process
    }

    async fn begin_serving(self: Rc<Self>) {
        if self.command(CONTROLLER, |reply| Command::Controller(ControllerCommand::WhenServing(reply))).await.is_ok() {
            self.has_served.set(true);
            self.world.trace(format_args!("node {} serves", self.node_id()));
            self.world.reach(Milestone::Started);
        }
    }

    pub fn node_id(&self) -> NodeId {
        self.directory.node()
    }

    pub fn view(&self) -> Arc<View> {
        self.view.borrow().clone()
    }

    pub fn spawn(&self, task: impl Future<Output = ()> + 'static) {
        self.world.runtime.spawn(&self.life, task);
    }

    fn spawn_on_disk(self: &Rc<Self>, task: impl Future<Output = Result<(), store::Error>> + 'static) {
        let process = self.clone();
        self.spawn(async move { task.await.unwrap_or_else(|error| process.fail(error.into())) });
    }

    /// By this node's own wall clock.
    pub(super) fn now_ms(&self) -> i64 {
        self.world.runtime.now_ms() + self.clock_skew_ms.get()
    }

    pub(super) fn has_served(&self) -> bool {
        self.has_served.get()
    }

    /// Waits out a pause. None if the process ends instead.
    pub(super) async fn until_awake(&self) -> Option<()> {
        while !self.life.is_running(self.world.runtime.now_ms()) {
            (!self.life.has_ended()).then_some(())?;
            self.world.runtime.sleep(PAUSE_POLL_MS).await;
        }
        Some(())
    }

    pub(super) fn stop(&self) {
        self.life.end();
        self.stopped.notify_one();
    }

    pub(super) fn fail(&self, reason: Stop) {
        self.failure.set(Some(reason));
        self.close_links();
        self.stop();
    }

    pub(super) async fn until_stopped(&self) -> Option<Stop> {
        self.stopped.notified().await;
        self.failure.take()
    }

    pub(super) fn owner_of(&self, group: GroupId) -> usize {
        node::owner_of(group, self.mailboxes.len())
    }

    pub(super) fn post(&self, worker: usize, event: Event) {
        // A worker is gone only with its process.
        let _ = self.mailboxes[worker].send(event);
    }

    pub(super) fn post_for_reply<T: Send + 'static>(
        &self,
        worker: usize,
        event: impl FnOnce(Reply<T>) -> Event,
    ) -> oneshot::Receiver<T> {
        let (sender, receiver) = oneshot::channel();
        self.post(worker, event(Box::new(|outcome| drop(sender.send(outcome)))));
        receiver
    }

    pub fn command<T: Send + 'static>(
        &self,
        group: GroupId,
        command: impl FnOnce(Reply<T>) -> Command,
    ) -> oneshot::Receiver<T> {
        self.post_for_reply(self.owner_of(group), |reply| Event::Command(group, command(reply)))
    }
}
