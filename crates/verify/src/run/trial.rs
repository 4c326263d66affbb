//! The phases of a run. Each has a deadline, whatever the clients do.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use proxy::Proxy;

use super::{
    final_read,
    nemesis::{Nemesis, Score},
    progress::Progress,
};
use crate::{
    FaultKind, Workload, grouped,
    local::Cluster,
    workload::{
        Crew,
        stage::{Stage, Topic},
    },
};

const STEP: Duration = Duration::from_millis(50);
/// A new Kafka first makes the topics of its coordinators.
const LONGEST_WARM_UP: Duration = Duration::from_secs(90);
const LONGEST_WIND_DOWN: Duration = Duration::from_secs(15);
/// Enough to end the open transactions.
const WIND_DOWN_IF_INTERRUPTED: Duration = Duration::from_secs(3);

pub struct Trial<'a> {
    pub stage: &'a Arc<Stage>,
    pub topics: &'a [Topic],
    pub proxy: &'a Proxy,
    pub cluster: Option<&'a Cluster>,
    pub faults: &'a [FaultKind],
    pub progress: &'a mut Progress,
    pub interrupted: &'a AtomicBool,
}

impl Trial<'_> {
    pub fn run(mut self) {
        let mut crew = Crew::start(self.stage, self.topics);
        let has_started = self.warm_up();
        if has_started {
            self.abuse(&mut crew);
        }
        self.wind_down(&crew);
        if has_started && !self.must_stop() {
            self.progress.say("Reading every partition from its start");
            final_read::read_all(self.stage, self.topics, self.interrupted);
        }
        if self.interrupted.load(Relaxed) {
            self.stage.trouble("the run was interrupted");
        } else if let Some(Err(error)) = self.cluster.map(Cluster::check) {
            self.stage.trouble(error);
        }
    }

    /// The clock starts when every workload is under way, so that a short run's faults have something to hit.
    fn warm_up(&mut self) -> bool {
        let counters = &self.stage.counters;
        let is_idle = |workload: &Workload| match workload {
            Workload::Transactional => counters.processed.load(Relaxed) == 0,
            _ => counters.acknowledged[*workload as usize].load(Relaxed) == 0,
        };
        let started = Instant::now();
        while let Some(idle) = self.topics.iter().map(|topic| topic.workload).find(is_idle) {
            if started.elapsed() > LONGEST_WARM_UP {
                let cause = counters.latest_error.lock().clone().unwrap_or("no answer".into());
                self.stage.trouble(format!("{idle} did not get going, even without faults: {cause}"));
                return false;
            }
            if self.must_stop() {
                return false;
            }
            self.progress.update(|| format!("Waiting for {idle} to get going"));
            thread::sleep(STEP);
        }
        true
    }

    fn abuse(&mut self, crew: &mut Crew) {
        let (started, score, called_off) = (Instant::now(), Score::default(), AtomicBool::new(false));
        let (stage, proxy) = (&**self.stage, self.proxy);
        let nemesis = Nemesis { stage, score: &score, until: started + stage.length, called_off: &called_off };
        let node_faults: Vec<_> = self.faults.iter().copied().filter(|&kind| kind != FaultKind::LostAck).collect();
        thread::scope(|scope| {
            let mut threads = Vec::new();
            if self.faults.contains(&FaultKind::LostAck) {
                threads.push(scope.spawn(|| nemesis.lose_acks(proxy)));
            }
            if let Some(cluster) = self.cluster.filter(|_| !node_faults.is_empty()) {
                let strike =
                    || nemesis.strike_nodes(cluster, &node_faults).unwrap_or_else(|error| stage.trouble(error));
                threads.push(scope.spawn(strike));
            }
            while started.elapsed() < stage.length || !threads.iter().all(|thread| thread.is_finished()) {
                if self.must_stop() {
                    break;
                }
                if let Some(Err(error)) = self.cluster.map(Cluster::check) {
                    stage.trouble(error);
                    break;
                }
                crew.replace_stuck_workers();
                self.progress.update(|| status(stage, &score, started));
                thread::sleep(STEP);
            }
            called_off.store(true, Relaxed);
        });
        if let Some(Err(error)) = self.cluster.filter(|_| !self.must_stop()).map(Cluster::recover) {
            stage.trouble(error);
        }
    }

    fn wind_down(&self, crew: &Crew) {
        self.progress.say("Stopping the clients");
        self.stage.counters.stopping.store(true, Relaxed);
        let patience = || match (self.must_stop(), self.cluster) {
            (false, _) => LONGEST_WIND_DOWN,
            (true, None) => WIND_DOWN_IF_INTERRUPTED,
            (true, Some(_)) => Duration::ZERO,
        };
        let started = Instant::now();
        while !crew.has_ended() && started.elapsed() < patience() {
            thread::sleep(STEP);
        }
        self.stage.recorder.seal();
    }

    fn must_stop(&self) -> bool {
        self.interrupted.load(Relaxed) || self.stage.recorder.has_failed()
    }
}

fn status(stage: &Stage, score: &Score, started: Instant) -> String {
    let acknowledged = grouped(stage.counters.acknowledged.iter().map(|count| count.load(Relaxed)).sum());
    let (elapsed, length) = (started.elapsed().as_secs(), stage.length.as_secs());
    let now = score.current.lock().as_ref().map(|fault| format!(", now: {fault}")).unwrap_or_default();
    format!(
        "{elapsed:>4} of {length} s: {acknowledged} acknowledged, {} faults{now}",
        grouped(score.landed.load(Relaxed))
    )
}
