//! Everything that the tasks of one run share.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeSet,
    fmt,
    rc::Rc,
    sync::Arc,
};

use fastrand::Rng;
use node::View;
use rules::NodeId;
use store::GroupId;

use crate::{
    Hazards, Milestone, Report, Scenario, Violation,
    disk::SimDisk,
    history::History,
    invariant::{Checked, require},
    ledger::Ledger,
    machine::{Flags, Machine, Process},
    runtime::{Life, Runtime},
    scenario::LONGEST_DELAY_MS,
};

const START_MS: i64 = 1_700_000_000_000;
/// Far more than any phase of a sound run takes.
const PATIENCE_MS: i64 = 120_000;
const PATIENCE_STEPS: u64 = 5_000_000;

pub type Tracer = Box<dyn Fn(fmt::Arguments<'_>)>;

/// What is left of a run when its processes and clients are gone.
pub struct Remains {
    now_ms: i64,
    disks: Vec<SimDisk>,
    history: History,
}

impl Remains {
    pub fn of_nothing() -> Self {
        Self { now_ms: START_MS, disks: Vec::new(), history: History::default() }
    }
}

pub struct World {
    pub runtime: Runtime,
    pub scenario: Scenario,
    pub machines: Vec<Rc<Machine>>,
    pub history: RefCell<History>,
    pub ledger: RefCell<Ledger>,
    pub hazards: Cell<Hazards>,
    /// Packets from the first node do not reach the second.
    pub cuts: RefCell<BTreeSet<(NodeId, NodeId)>>,
    /// How many packets groups have sent, which leaves out the nodes' heartbeats.
    pub group_packets: Cell<usize>,
    view: RefCell<Arc<View>>,
    pub report: RefCell<Report>,
    violation: RefCell<Option<Violation>>,
    tracer: Option<Tracer>,
}

/// Tasks keep their world alive, so someone must end them.
pub struct OwnedWorld(pub Rc<World>);

impl Drop for OwnedWorld {
    fn drop(&mut self) {
        self.0.runtime.stop_all();
    }
}

impl World {
    /// Takes copies of what remains, and switches the machines on.
    pub fn start(scenario: &Scenario, seed: u64, remains: &Remains, tracer: Option<Tracer>) -> OwnedWorld {
        let runtime = Runtime::new(seed, remains.now_ms);
        let machine = |node_id: NodeId| {
            let seed = runtime.fork_random().u64(..);
            let disk =
                remains.disks.get(node_id as usize - 1).map_or_else(|| SimDisk::new(seed), |disk| disk.fork(seed));
            let flags = if scenario.founders == 1 { Flags::Alone } else { Flags::Peers(scenario.founders) };
            Rc::new(Machine::new(node_id, disk, Some(flags).filter(|_| node_id <= scenario.founders)))
        };
        let world = Rc::new(Self {
            machines: (1..=scenario.machines).map(machine).collect(),
            runtime,
            scenario: scenario.clone(),
            history: remains.history.clone().into(),
            ledger: RefCell::default(),
            hazards: scenario.hazards.into(),
            cuts: RefCell::default(),
            group_packets: 0.into(),
            view: RefCell::default(),
            report: RefCell::default(),
            violation: None.into(),
            tracer,
        });
        for machine in &world.machines {
            world.spawn(machine.clone().keep_running(world.clone()));
        }
        OwnedWorld(world)
    }

    pub fn remains_with(&self, disks: Vec<SimDisk>) -> Remains {
        Remains { now_ms: self.runtime.now_ms(), disks, history: self.history.borrow().clone() }
    }

    pub fn machine(&self, node: NodeId) -> &Machine {
        &self.machines[node as usize - 1]
    }

    pub fn is_cut(&self, from: NodeId, to: NodeId) -> bool {
        self.cuts.borrow().contains(&(from, to))
    }

    /// The latest that any node has had.
    pub fn view(&self) -> Arc<View> {
        self.view.borrow().clone()
    }

    pub fn note_view(&self, view: &Arc<View>) {
        let age = |view: &View| (view.catalog.generation(), view.catalog.topic_changes());
        if age(view) >= age(&self.view()) {
            self.view.replace(view.clone());
        }
    }

    /// As a node's metadata would tell.
    pub fn leader_known_to(&self, process: &Process, group: GroupId) -> Option<NodeId> {
        let leadership = process.cluster.leadership(group)?;
        leadership.leader.inspect(|leader| self.leader_seen(group, leadership.epoch, *leader))
    }

    pub fn leader_seen(&self, group: GroupId, epoch: i32, node: NodeId) {
        self.history.borrow_mut().leader_seen(group, epoch, node).unwrap_or_else(|violation| self.violate(violation));
    }

    pub fn spawn(self: &Rc<Self>, task: impl Future<Output = Checked> + 'static) {
        let world = self.clone();
        self.runtime.spawn(&Life::default(), async move {
            if let Err(violation) = task.await {
                world.violate(violation);
            }
        });
    }

    pub fn violate(&self, violation: Violation) {
        self.violation.borrow_mut().get_or_insert(violation);
    }

    /// Runs all tasks until `phase` is over.
    pub fn run(
        self: &Rc<Self>,
        phase: impl Future<Output = Checked> + 'static,
        mut after_step: impl FnMut() -> Checked,
    ) -> Checked {
        let (life, deadline_ms) = (Life::default(), self.runtime.now_ms() + PATIENCE_MS);
        let ending = life.clone();
        self.spawn(async move { phase.await.map(|()| ending.end()) });
        while !life.has_ended() {
            self.runtime.step();
            self.machines.iter().filter(|machine| machine.awaits_fault.get()).for_each(|machine| machine.follow_disk());
            self.violation.take().map_or_else(&mut after_step, Err)?;
            let steps = &mut self.report.borrow_mut().steps;
            *steps += 1;
            require!(Progress, *steps < PATIENCE_STEPS, "some task never rests");
            require!(Progress, self.runtime.now_ms() < deadline_ms, "some client is still waiting");
        }
        Ok(())
    }

    pub fn trace(&self, line: fmt::Arguments<'_>) {
        if let Some(tracer) = &self.tracer {
            tracer(format_args!("{:>6} {line}", self.runtime.now_ms() - START_MS));
        }
    }

    pub fn reach(&self, milestone: Milestone) {
        self.trace(format_args!("{milestone:?}"));
        *self.report.borrow_mut().milestones.entry(milestone).or_default() += 1;
    }

    /// The time that a thread takes over its turn.
    pub async fn take_turn(&self, usual_ms: i64, random: &mut Rng) {
        let stalls = random.f32() < self.hazards.get().stall;
        self.runtime.sleep(random.i64(0..=if stalls { LONGEST_DELAY_MS } else { usual_ms })).await;
    }
}
