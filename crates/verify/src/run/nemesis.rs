//! Makes the faults. Lost acknowledgements overlap those of the nodes, which come one at a time.

use std::{
    ops::Range,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use proxy::{Faults, Proxy};

use crate::{
    FaultKind,
    history::Event,
    local::{self, Cluster},
    workload::stage::Stage,
};

const STEP: Duration = Duration::from_millis(20);
/// One fault of the nodes and the calm after it. A short run has shorter ones, to fit every kind.
const USUAL_TURN: Duration = Duration::from_secs(7);
/// Past the timeouts of transactions and of group members.
const LONG_FAULT: Duration = Duration::from_secs(13);
const LONGEST_WAIT_FOR_A_LOSS: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Score {
    pub landed: AtomicU64,
    /// What the nodes suffer now.
    pub current: Mutex<Option<String>>,
}

pub struct Nemesis<'a> {
    pub stage: &'a Stage,
    pub score: &'a Score,
    pub until: Instant,
    pub called_off: &'a AtomicBool,
}

impl Nemesis<'_> {
    pub fn lose_acks(&self, proxy: &Proxy) {
        let unit = (self.stage.length / 8).min(Duration::from_secs(2));
        loop {
            self.sleep(unit.mul_f64(between(0.5..2.0)));
            let (since, before) = (self.stage.recorder.micros(), proxy.counts().lost_acks);
            let percent = fastrand::u8(5..=30);
            proxy.set_faults(Faults { lose_acks: f64::from(percent) / 100.0, ..Faults::default() });
            self.sleep(unit.mul_f64(between(0.3..1.0)));
            let started = Instant::now();
            while proxy.counts().lost_acks == before && started.elapsed() < LONGEST_WAIT_FOR_A_LOSS && self.is_on() {
                thread::sleep(STEP);
            }
            proxy.set_faults(Faults::default());
            self.record(FaultKind::LostAck, format!("{percent}% of answers"), since, proxy.counts().lost_acks - before);
            if !self.has_time_for(unit) {
                return;
            }
        }
    }

    /// The first round has every kind, even if the time runs out.
    pub fn strike_nodes(&self, cluster: &Cluster, kinds: &[FaultKind]) -> Result<(), local::Error> {
        let turn = (self.stage.length / kinds.len() as u32).min(USUAL_TURN);
        let mut kinds = kinds.to_vec();
        for round in 0.. {
            fastrand::shuffle(&mut kinds);
            for &kind in &kinds {
                if !self.is_on() || (round > 0 && !self.has_time_for(turn)) {
                    return Ok(());
                }
                self.sleep(turn.mul_f64(0.15));
                // After the first round, some end before an election and some outlast every timeout.
                let (hold, wide) = match (round, fastrand::u8(..10)) {
                    (0, _) => (turn.mul_f64(between(0.45..0.55)), false),
                    (_, 0) if self.has_time_for(LONG_FAULT + turn) => (LONG_FAULT, false),
                    (_, luck) => (turn.mul_f64(between(0.02..0.6)), luck < 3),
                };
                self.strike(cluster, kind, hold, wide)?;
                self.sleep(turn.mul_f64(0.3));
            }
        }
        Ok(())
    }

    /// A `wide` fault may take a majority of the nodes, or all.
    fn strike(&self, cluster: &Cluster, kind: FaultKind, hold: Duration, wide: bool) -> Result<(), local::Error> {
        let mut nodes = cluster.nodes();
        fastrand::shuffle(&mut nodes);
        let most = if wide { nodes.len() } else { ((nodes.len() - 1) / 2).max(1) };
        let (victims, others) = nodes.split_at(fastrand::usize(1..=most));
        let named: Vec<_> = victims.iter().map(ToString::to_string).collect();
        let mut what = format!("{} {}", if victims.len() == 1 { "node" } else { "nodes" }, named.join(", "));
        let since = self.stage.recorder.micros();
        for &victim in victims {
            match kind {
                FaultKind::Kill => cluster.kill(victim)?,
                FaultKind::Pause => cluster.pause(victim)?,
                FaultKind::Partition if wide => cluster.partition(&[victim]),
                FaultKind::Partition | FaultKind::LostAck => {}
            }
        }
        if kind == FaultKind::Partition && !wide {
            let (hears, speaks, how) = [(false, false, ""), (false, true, ", inbound"), (true, false, ", outbound")]
                [fastrand::usize(..5).saturating_sub(2)];
            what.push_str(how);
            for (&victim, &other) in victims.iter().flat_map(|victim| others.iter().map(move |other| (victim, other))) {
                if !hears {
                    cluster.block(other, victim);
                }
                if !speaks {
                    cluster.block(victim, other);
                }
            }
        }
        *self.score.current.lock() = Some(format!("{kind} {what}"));
        self.sleep(hold);
        *self.score.current.lock() = None;
        self.record(kind, what, since, 1);
        cluster.heal();
        victims.iter().try_for_each(|&victim| match kind {
            FaultKind::Kill => cluster.restart(victim),
            FaultKind::Pause => cluster.resume(victim),
            FaultKind::Partition | FaultKind::LostAck => Ok(()),
        })
    }

    fn record(&self, kind: FaultKind, what: String, since: u64, landed: u64) {
        self.stage.recorder.record(&Event::Fault { kind, what, since, landed });
        self.score.landed.fetch_add(landed, Relaxed);
    }

    fn is_on(&self) -> bool {
        !self.called_off.load(Relaxed)
    }

    fn has_time_for(&self, time: Duration) -> bool {
        self.is_on() && Instant::now() + time < self.until
    }

    fn sleep(&self, time: Duration) {
        let started = Instant::now();
        while self.is_on() && started.elapsed() < time {
            thread::sleep(STEP);
        }
    }
}

fn between(range: Range<f64>) -> f64 {
    range.start + fastrand::f64() * (range.end - range.start)
}
