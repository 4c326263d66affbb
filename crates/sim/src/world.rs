//! Everything that the tasks of one run share.

use std::{
    cell::{Cell, RefCell},
    fmt,
    rc::Rc,
};

use fastrand::Rng;

use crate::{
    Hazards, Milestone, Report, Scenario, Violation,
    disk::SimDisk,
    history::History,
    invariant::{Checked, require},
    machine::Machine,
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
        Self { now_ms: START_MS, disks: vec![SimDisk::new(0)], history: History::default() }
    }
}

pub struct World {
    pub runtime: Runtime,
    pub scenario: Scenario,
    pub machines: Vec<Rc<Machine>>,
    pub history: RefCell<History>,
    pub hazards: Cell<Hazards>,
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
        let disks = remains.disks.iter().map(|disk| disk.fork(runtime.fork_random().u64(..)));
        let world = Rc::new(Self {
            machines: (1..).zip(disks).map(|(node_id, disk)| Rc::new(Machine::new(node_id, disk))).collect(),
            runtime,
            scenario: scenario.clone(),
            history: remains.history.clone().into(),
            hazards: scenario.hazards.into(),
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
            self.machines.iter().for_each(|machine| machine.follow_disk());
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
