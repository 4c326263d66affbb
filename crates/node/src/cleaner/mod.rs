//! Compacts a node's partitions one after another, the dirtiest first.
//!
//! Unlike a worker it reads and writes files, so it wants a thread that may block. It shares
//! nothing with the mover but the manifest, which it reaches through the workers' handovers.

mod job;

use job::Job;
pub use job::{Failure, Plan, Swap};
use rules::settings::Settings;
use store::{GroupId, Rewriter, SegmentId};

use crate::{Event, Reply, owner_of};

/// After a round that did something, and may have left more. It also bounds a backoff of zero.
const SHORT_REST_MS: i64 = 100;
/// Each early end of a journal file costs a sync for every partition that is in it.
const MIN_CLOSE_INTERVAL_MS: i64 = 1000;

/// What the cleaner asks of a worker.
pub enum CleanerRequest {
    Survey(Reply<Vec<Candidate>>),
    Plan(GroupId, Reply<Option<Plan>>),
    Swap(GroupId, Swap, Reply<()>),
    /// While it was reading this segment.
    Failed(GroupId, SegmentId, Failure, Reply<()>),
}

/// A partition that is due for a pass.
pub struct Candidate {
    pub(crate) group: GroupId,
    pub(crate) urgency: f64,
    /// Some of what is due has not left the journal.
    pub(crate) is_in_journal: bool,
}

/// The rest of the node, as the cleaner sees it.
pub trait CleanerShell {
    fn workers(&self) -> usize;
    /// There is no reply if the node is stopping.
    fn ask<T: Send + 'static>(
        &self,
        worker: usize,
        event: impl FnOnce(Reply<T>) -> Event,
    ) -> impl Future<Output = Option<T>>;
    /// Has [`store::Journal::close_file`] called soon.
    fn close_journal_file(&self);
    /// Has the mover take a handover soon, even if no journal file is closed.
    fn checkpoint(&self);
}

pub struct Cleaner {
    rewriter: Rewriter,
    backoff_ms: i64,
    bytes_per_ms: f64,
    /// The most urgent is last.
    queue: Vec<Candidate>,
    job: Option<(GroupId, Job)>,
    /// What follows this round. None between rounds.
    rest_ms: Option<i64>,
    last_close_ms: Option<i64>,
    has_postponed: bool,
    /// Rest that the throttle is owed, below a millisecond.
    owed_ms: f64,
}

impl Cleaner {
    /// None if the settings turn compaction off.
    pub fn new(rewriter: Rewriter, settings: &Settings) -> Option<Self> {
        settings.cleaner_enabled.then(|| Self {
            rewriter,
            backoff_ms: settings.cleaner_backoff_ms.max(SHORT_REST_MS),
            bytes_per_ms: settings.cleaner_bytes_per_second / 1000.0,
            queue: Vec::new(),
            job: None,
            rest_ms: None,
            last_close_ms: None,
            has_postponed: false,
            owed_ms: 0.0,
        })
    }

    /// Does a little work, and returns how many milliseconds to rest before the next step.
    ///
    /// Fails only with a failed sync, which must stop the node.
    pub async fn step(&mut self, shell: &impl CleanerShell, now_ms: i64) -> Result<i64, store::Error> {
        if let Some((group, job)) = self.job.take() {
            return self.work(group, job, shell, now_ms).await;
        }
        if let Some(Candidate { group, .. }) = self.queue.pop() {
            if let Some(plan) = ask_owner(shell, group, |reply| CleanerRequest::Plan(group, reply)).await.flatten() {
                self.job = Some((group, Job::new(self.rewriter.clone(), plan)));
                self.rest_ms = Some(SHORT_REST_MS);
            }
            return Ok(0);
        }
        if let Some(rest_ms) = self.rest_ms.take() {
            return Ok(rest_ms);
        }
        self.begin_round(shell, now_ms).await;
        Ok(0)
    }

    async fn begin_round(&mut self, shell: &impl CleanerShell, now_ms: i64) {
        for worker in 0..shell.workers() {
            let candidates = shell.ask(worker, |reply| Event::Cleaner(CleanerRequest::Survey(reply))).await;
            self.queue.extend(candidates.unwrap_or_default());
        }
        self.queue.sort_by(|one, other| one.urgency.total_cmp(&other.urgency));
        let interval_ms = self.backoff_ms.max(MIN_CLOSE_INTERVAL_MS);
        let may_close = self.last_close_ms.is_none_or(|last_ms| !(0..interval_ms).contains(&(now_ms - last_ms)));
        // One round's wait saves those partitions a second pass. Two might never end on a busy node.
        self.has_postponed = may_close && !self.has_postponed && self.queue.iter().any(|one| one.is_in_journal);
        self.rest_ms = Some(if self.has_postponed { SHORT_REST_MS } else { self.backoff_ms });
        if self.has_postponed {
            self.queue.retain(|candidate| !candidate.is_in_journal);
            self.last_close_ms = Some(now_ms);
            shell.close_journal_file();
        }
    }

    async fn work(
        &mut self,
        group: GroupId,
        mut job: Job,
        shell: &impl CleanerShell,
        now_ms: i64,
    ) -> Result<i64, store::Error> {
        let slice = match job.work(now_ms) {
            Ok(slice) => slice,
            Err(Failure::Store(error @ store::Error::SyncFailed { .. })) => return Err(error),
            Err(failure) => {
                let segment = job.current().expect("a job fails before it is done");
                ask_owner(shell, group, |reply| CleanerRequest::Failed(group, segment, failure, reply)).await;
                return Ok(0);
            }
        };
        if let Some(swap) = slice.swap {
            ask_owner(shell, group, |reply| CleanerRequest::Swap(group, swap, reply)).await;
            shell.checkpoint();
        }
        self.job = job.current().map(|_| (group, job));
        let owed_ms = self.owed_ms + slice.bytes as f64 / self.bytes_per_ms;
        self.owed_ms = owed_ms.fract();
        Ok(owed_ms as i64)
    }
}

async fn ask_owner<T: Send + 'static>(
    shell: &impl CleanerShell,
    group: GroupId,
    request: impl FnOnce(Reply<T>) -> CleanerRequest,
) -> Option<T> {
    shell.ask(owner_of(group, shell.workers()), |reply| Event::Cleaner(request(reply))).await
}
