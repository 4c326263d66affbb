//! Crashes one fixed run at each of its disk operations, and then again during the recovery from that.
//!
//! The run itself goes on undisturbed. Each crash happens to a copy of its disk and its history.

use std::collections::BTreeSet;

use crate::{
    Scenario, Violation, audit,
    disk::{Fault, Operation},
    invariant::Checked,
    simulation,
    world::{OwnedWorld, Remains, World},
};

/// Where the power fails during the recovery from each first crash.
#[derive(Debug, Clone, Copy)]
pub enum SecondCrash {
    AtEveryOperation,
    /// One operation further on for each first crash, starting over after a recovery's last.
    AtOneInTurn,
}

#[derive(Debug, Default)]
pub struct CrashPoints {
    pub first_crashes: Vec<Operation>,
    pub second_crashes: BTreeSet<Operation>,
    /// Each ended with an audit.
    pub recoveries: u64,
}

pub fn crash_at_every_operation(
    scenario: &Scenario,
    fault: Fault,
    again: SecondCrash,
) -> Result<CrashPoints, Violation> {
    let OwnedWorld(world) = &World::start(scenario, scenario.seed, &Remains::of_nothing(), None);
    let disk = &world.machines[0].disk;
    disk.strike_copies(fault);
    let mut points = CrashPoints::default();
    let mut second = 0;
    world.run(simulation::work(world.clone()), || {
        for (operation, copy) in disk.take_struck_copies() {
            let (remains, first) = (world.remains_with(vec![copy]), points.first_crashes.len());
            loop {
                points.recoveries += 1;
                let interrupted = recover(scenario, points.recoveries, &remains, second).map_err(|mut violation| {
                    violation.evidence +=
                        &format!(", after {fault:?} at {first}, {operation:?}, and power loss at {second}");
                    violation
                })?;
                let was_reached = interrupted.is_some();
                points.second_crashes.extend(interrupted);
                second = if was_reached { second + 1 } else { 0 };
                match again {
                    SecondCrash::AtEveryOperation if !was_reached => break,
                    SecondCrash::AtOneInTurn if was_reached => break,
                    _ => {}
                }
            }
            points.first_crashes.push(operation);
        }
        Ok(())
    })?;
    Ok(points)
}

/// Returns the operation that lost power, or none if every transaction had ended before it came.
fn recover(scenario: &Scenario, seed: u64, remains: &Remains, operations: u64) -> Checked<Option<Operation>> {
    let OwnedWorld(world) = &World::start(scenario, seed, remains, None);
    let machine = world.machine(1);
    machine.schedule(Fault::PowerLoss, operations);
    world.run(audit::settle(world.clone()), || Ok(()))?;
    machine.cancel_fault();
    world.run(audit::verify(world.clone()), || Ok(()))?;
    Ok(machine.disk.take_interrupted())
}
