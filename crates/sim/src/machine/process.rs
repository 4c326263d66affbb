//! One life of a node, from an opened store to its crash.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    sync::Arc,
};

use fastrand::Rng;
use node::{CONTROLLER, Cleaner, Command, ControllerCommand, Event, Reply, View, Worker};
use store::{Frame, GroupId, JournalFiles, Reader, SegmentId, Store};
use tokio::sync::{
    Notify,
    mpsc::{UnboundedSender, unbounded_channel},
    oneshot,
};

use super::{check_stop, cleaner, journal, mover, worker};
use crate::{Milestone, runtime::Life, scenario::CLOCK_SKEW_MS, world::World};

pub struct Process {
    pub world: Rc<World>,
    pub life: Life,
    pub files: Arc<JournalFiles>,
    pub(super) reader: Reader,
    pub(super) view: RefCell<Arc<View>>,
    pub(super) mailboxes: Vec<UnboundedSender<Event>>,
    pub(super) unwritten: RefCell<Vec<Frame>>,
    pub(super) undeleted: RefCell<Vec<SegmentId>>,
    pub(super) wants_next_file: Cell<bool>,
    pub(super) wants_checkpoint: Cell<bool>,
    pub(super) wake_journal: Notify,
    pub(super) wake_mover: Notify,
    clock_skew_ms: i64,
    has_served: Cell<bool>,
    stopped: Notify,
}

impl Process {
    pub(super) fn start(world: &Rc<World>, store: Store, random: &mut Rng) -> Rc<Self> {
        let Store { identity, journal, files, mover, reader, groups } = store;
        let settings = Arc::new(world.scenario.settings.clone());
        let (mailboxes, inboxes): (_, Vec<_>) = (0..settings.workers).map(|_| unbounded_channel()).unzip();
        let process = Rc::new(Self {
            world: world.clone(),
            life: Life::default(),
            files,
            reader,
            view: RefCell::default(),
            mailboxes,
            unwritten: RefCell::default(),
            undeleted: RefCell::default(),
            wants_next_file: false.into(),
            wants_checkpoint: false.into(),
            wake_journal: Notify::new(),
            wake_mover: Notify::new(),
            clock_skew_ms: random.i64(-CLOCK_SKEW_MS..=CLOCK_SKEW_MS),
            has_served: false.into(),
            stopped: Notify::new(),
        });
        let workers = Worker::start_all(inboxes.len(), &identity, groups, &settings, process.now_ms(), random.u64(..));
        for (worker, inbox) in workers.into_iter().zip(inboxes) {
            process.spawn(worker::run(process.clone(), worker, inbox));
        }
        process.spawn_on_disk(journal::run(process.clone(), journal));
        process.spawn_on_disk(mover::run(process.clone(), mover));
        if let Some(cleaner) = Cleaner::new(process.reader.rewriter(), &settings) {
            process.spawn_on_disk(cleaner::run(process.clone(), cleaner));
        }
        process.spawn(process.clone().begin_serving());
        process
    }

    async fn begin_serving(self: Rc<Self>) {
        if self.command(CONTROLLER, |reply| Command::Controller(ControllerCommand::WhenServing(reply))).await.is_ok() {
            self.has_served.set(true);
            self.world.reach(Milestone::Started);
        }
    }

    pub fn spawn(&self, task: impl Future<Output = ()> + 'static) {
        self.world.runtime.spawn(&self.life, task);
    }

    fn spawn_on_disk(self: &Rc<Self>, task: impl Future<Output = Result<(), store::Error>> + 'static) {
        let process = self.clone();
        self.spawn(async move { task.await.unwrap_or_else(|error| process.fail(&error)) });
    }

    /// By this node's own clock.
    pub(super) fn now_ms(&self) -> i64 {
        self.world.runtime.now_ms() + self.clock_skew_ms
    }

    pub(super) fn is_serving(&self) -> bool {
        self.has_served.get() && !self.life.has_ended()
    }

    pub(super) fn stop(&self) {
        self.life.end();
        self.stopped.notify_one();
    }

    fn fail(&self, error: &store::Error) {
        check_stop(&self.world, error).unwrap_or_else(|violation| self.world.violate(violation));
        self.stop();
    }

    /// Returns whether it ever served.
    pub(super) async fn until_stopped(&self) -> bool {
        self.stopped.notified().await;
        self.has_served.get()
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

    pub(super) fn command<T: Send + 'static>(
        &self,
        group: GroupId,
        command: impl FnOnce(Reply<T>) -> Command,
    ) -> oneshot::Receiver<T> {
        self.post_for_reply(self.owner_of(group), |reply| Event::Command(group, command(reply)))
    }
}
