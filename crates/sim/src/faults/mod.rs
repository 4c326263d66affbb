//! Deals faults to machines and the network until the clients' shift is over, then heals them.

mod damage;

use std::rc::Rc;

use fastrand::Rng;
use rules::NodeId;

use crate::{
    Milestone, clients::Shift, disk::Fault, invariant::Checked, machine::Machine, scenario::CLOCK_SKEW_MS, world::World,
};

const TICK_MS: i64 = 100;
/// Long enough for the others to elect leaders and carry on.
const LONGEST_PAUSE_MS: i64 = 3000;
const HANDOVER_MS: i64 = 1000;

pub async fn deal(shift: Shift, mut random: Rng) -> Checked {
    let (world, random) = (&shift.world, &mut random);
    let hazards = world.scenario.hazards;
    let mut damaged = None;
    while shift.goes_on() {
        world.runtime.sleep(random.i64(1..2 * TICK_MS)).await;
        let running = Vec::from_iter(world.machines.iter().filter(|machine| machine.flags().is_some()));
        let machine = random.choice(running).expect("a machine is on");
        if hazards.disk_lies {
            machine.disk.lie_about_syncs();
        }
        if random.f32() < hazards.crash {
            crash_soon(world, machine, random);
        }
        if random.f32() < hazards.full_disk {
            world.trace(format_args!("node {}'s disk is almost full", machine.node_id));
            machine.disk.limit_free_space(Some(random.u64(..100_000)));
        } else if hazards.full_disk > 0.0 && random.u8(..15) == 0 {
            machine.disk.limit_free_space(None);
        }
        if random.f32() < hazards.blackout {
            world.trace(format_args!("the power fails everywhere"));
            world.machines.iter().for_each(|machine| machine.lose_power());
        }
        if random.f32() < hazards.graceful_stop {
            let machine = machine.clone();
            shift.spawn(|shift, _| stop_gracefully(shift, machine));
        }
        if random.f32() < hazards.cut {
            cut(world, machine.node_id, random);
        } else if random.u8(..20) == 0 && !world.cuts.take().is_empty() {
            world.trace(format_args!("the network is whole"));
        }
        if random.f32() < hazards.damage {
            damaged = damage::deal(world, machine, damaged, random).or(damaged);
        }
        disturb(world, machine, random);
    }
    world.trace(format_args!("the faults heal"));
    world.hazards.take();
    world.cuts.take();
    for machine in &world.machines {
        machine.disk.limit_free_space(None);
        machine.cancel_fault();
    }
    Ok(())
}

/// Now, or in the middle of some operation. Both together make a crash during recovery.
fn crash_soon(world: &World, machine: &Machine, random: &mut Rng) {
    match random.u8(..4) {
        0 => {
            world.trace(format_args!("node {} is killed", machine.node_id));
            machine.kill();
        }
        1 => {
            world.trace(format_args!("node {} loses power", machine.node_id));
            machine.lose_power();
        }
        _ => {}
    }
    if random.u8(..4) > 0 {
        machine.schedule(Fault::ALL[random.usize(..Fault::ALL.len())], random.u64(..30));
    }
}

async fn stop_gracefully(shift: Shift, machine: Rc<Machine>) -> Checked {
    let world = &shift.world;
    let Some(process) = machine.process() else { return Ok(()) };
    world.trace(format_args!("node {} is told to stop", machine.node_id));
    machine.shuns_leadership.set(true);
    let deadline_ms = world.runtime.now_ms() + HANDOVER_MS;
    while process.cluster.shared_leaderships() > 0 && world.runtime.now_ms() < deadline_ms {
        world.runtime.sleep(TICK_MS / 4).await;
    }
    if process.cluster.shared_leaderships() == 0 {
        world.reach(Milestone::StoppedGracefully);
    }
    machine.shuns_leadership.set(false);
    machine.kill();
    Ok(())
}

/// Cuts a node off from all others or from some, in one direction or both.
fn cut(world: &World, node: NodeId, random: &mut Rng) {
    let (is_from_all, directions) = (random.u8(..3) > 0, random.u8(..4));
    let mut cuts = world.cuts.borrow_mut();
    if random.bool() {
        cuts.clear();
    }
    for other in (1..=world.scenario.machines).filter(|other| *other != node && (is_from_all || random.bool())) {
        cuts.extend((directions != 0).then_some((node, other)));
        cuts.extend((directions != 1).then_some((other, node)));
    }
    world.trace(format_args!("the network is cut: {cuts:?}"));
}

/// What a process lives through.
fn disturb(world: &World, machine: &Machine, random: &mut Rng) {
    let (Some(process), hazards, node) = (machine.process(), world.scenario.hazards, machine.node_id) else { return };
    if random.f32() < hazards.pause {
        let duration_ms = random.i64(0..LONGEST_PAUSE_MS);
        world.trace(format_args!("node {node} is paused for {duration_ms} ms"));
        process.life.pause_until(world.runtime.now_ms() + duration_ms);
    }
    if random.f32() < hazards.clock_jump {
        world.trace(format_args!("node {node}'s clock jumps"));
        process.clock_skew_ms.set(random.i64(-CLOCK_SKEW_MS..=CLOCK_SKEW_MS));
    }
    if random.f32() < hazards.closed_link {
        let to = random.i32(1..=world.scenario.machines);
        world.trace(format_args!("the link from {node} to {to} closes"));
        process.close_link(to);
    }
}
