//! Starts and stops the engine's tasks and threads.

use std::{
    convert::Infallible,
    sync::{Arc, mpsc},
    thread,
};

use node::{Cleaner, Cluster, Worker};
use rules::settings::Settings;
use store::Store;
use tokio::sync::{
    Notify, Semaphore,
    mpsc::{UnboundedReceiver, unbounded_channel},
};

use super::{
    Chore, Engine, cleaner,
    courtesy::{CourteousDisk, Courtesy, free_gradually},
    journal, mover, workers,
};
use crate::{Error, clock::now_ms, observe::Observer};

type DiskWork = Box<dyn FnOnce(&Engine) -> Result<(), store::Error> + Send>;

pub struct Running {
    pub engine: Arc<Engine>,
    /// Closes when every task and thread has ended.
    faults: UnboundedReceiver<Error>,
    workers: Vec<tokio::task::AbortHandle>,
    keeps_cleaner_running: mpsc::Sender<Infallible>,
    _threads: DiskThreads,
}

/// Ends the journal's and the mover's threads when a node is dropped without a stop.
struct DiskThreads(Arc<Engine>);

impl Drop for DiskThreads {
    fn drop(&mut self) {
        self.0.journal.abandon();
        self.0.give_mover(Chore::Stop);
    }
}

impl Running {
    pub fn start(
        mut store: Store,
        cluster: Arc<Cluster>,
        settings: &Arc<Settings>,
        workers: usize,
        seed: u64,
    ) -> Result<Self, Error> {
        let (courtesy, (discarded, to_free)) =
            (Arc::new(Courtesy::new(settings.background_percent as u32)), mpsc::channel());
        store.wrap_background(|disk| Arc::new(CourteousDisk { disk, courtesy: courtesy.clone(), discarded }));
        let Store { journal, files, mover, reader, groups, .. } = store;
        files.write_once_from(settings.write_once_bytes as usize);
        let (mailboxes, inboxes): (_, Vec<_>) = (0..workers).map(|_| workers::mailbox()).unzip();
        let (chore_sender, chores) = mpsc::channel();
        let engine = Arc::new(Engine {
            reader,
            cluster,
            links: Default::default(),
            observer: Observer::new(),
            mailboxes,
            view: Default::default(),
            journal: Arc::new(journal::JournalQueue::new(journal)),
            mover: chore_sender,
            in_flight: Arc::new(Semaphore::new(files.in_flight_bytes())),
            files,
            room_freed: Notify::new(),
            courtesy: courtesy.clone(),
        });
        let free = move || free_gradually(&courtesy, to_free);
        thread::Builder::new().name("freeing".into()).spawn(free).map_err(Error::Thread)?;
        let (fault_sender, faults) = unbounded_channel();
        let reporter = || {
            let sender = fault_sender.clone();
            move |outcome: Result<(), Error>| drop(outcome.map_err(|error| sender.send(error)))
        };
        let spawn = |name: &str, work: DiskWork| {
            let (engine, report) = (engine.clone(), reporter());
            let thread = thread::Builder::new().name(name.into());
            thread.spawn(move || report(work(&engine).map_err(Error::from))).map_err(Error::Thread)
        };
        let _threads = DiskThreads(engine.clone());
        spawn("journal", Box::new(journal::run))?;
        spawn("mover", Box::new(|engine| mover::run(engine, mover, chores)))?;
        let (keeps_cleaner_running, running) = mpsc::channel();
        if let Some(cleaner) = Cleaner::new(engine.reader.rewriter(), settings) {
            let runtime = tokio::runtime::Handle::current();
            spawn("cleaner", Box::new(|engine| cleaner::run(engine, cleaner, runtime, running)))?;
        }
        let workers = Worker::start_all(&engine.cluster, groups, settings, now_ms(), seed).into_iter().zip(inboxes);
        let workers = workers.map(|(worker, inbox)| {
            let (engine, report) = (engine.clone(), reporter());
            tokio::spawn(async move { report(workers::run(&engine, worker, inbox).await) }).abort_handle()
        });
        Ok(Self { workers: workers.collect(), engine, faults, keeps_cleaner_running, _threads })
    }

    pub async fn fault(&mut self) -> Error {
        self.faults.recv().await.expect("nothing ends without a fault before the stop")
    }

    /// Lets the journal and the mover finish what they are writing.
    pub async fn stop(mut self) -> Result<(), Error> {
        self.workers.iter().for_each(|worker| worker.abort());
        drop(self.keeps_cleaner_running);
        self.engine.journal.close();
        self.engine.give_mover(Chore::Stop);
        let mut outcome = Ok(());
        while let Some(error) = self.faults.recv().await {
            outcome = outcome.and(Err(error));
        }
        outcome
    }
}
