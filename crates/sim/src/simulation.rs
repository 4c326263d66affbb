//! One run: clients work amid faults, the faults heal, and what is left is audited.

use std::rc::Rc;

use crate::{
    Report, Scenario, Violation, audit,
    clients::{Shift, admin, idempotent, operator, reader, transactional},
    faults,
    invariant::Checked,
    scenario::LONGEST_DELAY_MS,
    world::{OwnedWorld, Remains, Tracer, World},
};

/// `tracer` gets a line for each thing that happens. The same scenario gives the same lines.
pub fn simulate(scenario: &Scenario, tracer: Option<Tracer>) -> Result<Report, Violation> {
    let OwnedWorld(world) = &World::start(scenario, scenario.seed, &Remains::of_nothing(), tracer);
    world.run(work_and_audit(world.clone()), || Ok(()))?;
    Ok(world.report.take())
}

async fn work_and_audit(world: Rc<World>) -> Checked {
    work(world.clone()).await?;
    // Late requests could open transactions again. One may be stuck behind a stall, and then be held.
    world.runtime.sleep(3 * LONGEST_DELAY_MS).await;
    audit::settle(world.clone()).await?;
    if world.runtime.fork_random().bool() {
        world.machines.iter().for_each(|machine| machine.lose_power());
    }
    audit::verify(world).await
}

pub(crate) async fn work(world: Rc<World>) -> Checked {
    let scenario = &world.scenario;
    world.history.borrow_mut().deduplicates = scenario.settings.dedup_window_ms > 0;
    admin::create_topics(&world).await?;
    let (shift, all_gone) = Shift::new(&world, scenario.duration_ms);
    shift.spawn(faults::deal);
    shift.spawn(admin::run);
    if scenario.hazards.reshaping > 0.0 {
        shift.spawn(operator::run);
    }
    (0..scenario.idempotent_producers).for_each(|_| shift.spawn(idempotent::run));
    (0..scenario.readers).for_each(|_| shift.spawn(reader::run));
    for number in 0..scenario.transactional_ids {
        shift.spawn(|shift, random| transactional::run(shift, random, number));
    }
    drop(shift);
    all_gone.await;
    Ok(())
}
