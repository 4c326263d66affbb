//! Applications on a stock client, which write down all that they do and see. They judge nothing.

mod dedup;
mod pace;
mod processor;
pub mod producer;
pub mod reader;
pub mod settings;
pub mod stage;
mod stream;
mod transactor;
mod writer;

use std::{
    sync::Arc,
    thread::{self, JoinHandle},
    time::Duration,
};

use stage::{Job, Stage, Topic};

use crate::{Workload, history::Event};

/// Of each kind, in each workload.
const PRODUCERS: u32 = 2;
/// Longer than any call to the client may take.
const STUCK_AFTER: Duration = Duration::from_secs(60);

type Program = Arc<dyn Fn(&Job) + Send + Sync>;

struct Worker {
    program: Program,
    job: Arc<Job>,
    thread: JoinHandle<()>,
}

impl Worker {
    fn start(stage: &Arc<Stage>, program: Program) -> Self {
        let job = Arc::new(Job::new(Arc::clone(stage)));
        let (its_program, its_job) = (Arc::clone(&program), Arc::clone(&job));
        Self { program, job, thread: thread::spawn(move || its_program(&its_job)) }
    }
}

/// Nothing ever joins a worker, since a client can hang for good.
pub struct Crew(Vec<Worker>);

impl Crew {
    /// The transactional workload has its output topic right after its input.
    pub fn start(stage: &Arc<Stage>, topics: &[Topic]) -> Self {
        let mut workers = Vec::new();
        let mut hire = |program: Program| workers.push(Worker::start(stage, program));
        for same_workload in topics.chunk_by(|one, other| one.workload == other.workload) {
            let watched = same_workload[same_workload.len() - 1].clone();
            for slot in 0..PRODUCERS {
                let (topic, output) = (same_workload[0].clone(), watched.clone());
                match topic.workload {
                    Workload::Plain | Workload::Idempotent => hire(Arc::new(move |job| stream::produce(job, &topic))),
                    Workload::Dedup => hire(Arc::new(move |job| dedup::produce(job, &topic))),
                    Workload::Transactional => {
                        let input = topic.clone();
                        hire(Arc::new(move |job| writer::write(job, &topic, slot)));
                        hire(Arc::new(move |job| processor::process(job, &input, &output, slot)));
                    }
                }
            }
            hire(Arc::new(move |job| stream::watch(job, &watched)));
        }
        Self(workers)
    }

    pub fn replace_stuck_workers(&mut self) {
        for worker in self.0.iter_mut().filter(|worker| worker.job.silence() > STUCK_AFTER) {
            worker.job.dismiss();
            let stage = Arc::clone(&worker.job.stage);
            stage.recorder.record(&Event::Note { text: "a client hung for a minute, and was replaced".into() });
            *worker = Worker::start(&stage, Arc::clone(&worker.program));
        }
    }

    pub fn has_ended(&self) -> bool {
        self.0.iter().all(|worker| worker.thread.is_finished())
    }
}

/// Closes a client on a thread of its own, because that can take any time.
pub struct Detached<T: Send + 'static>(Option<T>);

impl<T: Send> Detached<T> {
    pub fn new(client: T) -> Self {
        Self(Some(client))
    }
}

impl<T: Send> std::ops::Deref for Detached<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("only a drop takes the client")
    }
}

impl<T: Send> Drop for Detached<T> {
    fn drop(&mut self) {
        let client = self.0.take();
        thread::spawn(move || drop(client));
    }
}
