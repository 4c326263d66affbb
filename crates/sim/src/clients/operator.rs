//! Adds and removes nodes, and reassigns partitions, in the middle of whatever the clients do.

use fastrand::Rng;
use node::CONTROLLER;
use rules::{NodeId, controller::Request};

use super::{Link, Shift};
use crate::{Milestone, invariant::Checked, machine::Flags, world::World};

const TICK_MS: i64 = 100;

pub async fn run(shift: Shift, mut random: Rng) -> Checked {
    let (world, mut link) = (&shift.world, Link::new(&shift.world));
    let hazards = world.scenario.hazards;
    let fewest = if hazards.damage > 0.0 { 3 } else { 1 };
    while shift.goes_on() {
        world.runtime.sleep(random.i64(1..2 * TICK_MS)).await;
        if random.f32() >= hazards.reshaping || (random.bool() && add_node(world)) {
            continue;
        }
        let view = world.view();
        let nodes = view.catalog.nodes().iter().map(|directory| directory.node());
        let mut staying: Vec<NodeId> = nodes.filter(|node| !view.catalog.is_draining(*node)).collect();
        random.shuffle(&mut staying);
        let request = if staying.len() > fewest && random.u8(..3) == 0 {
            Request::RemoveNode(staying[0])
        } else if staying.len() >= fewest {
            let partition = shift.any_partition(&mut random);
            let topic = world.history.borrow_mut().topic(partition.topic).name.clone();
            staying.truncate(random.usize(fewest..=staying.len()));
            Request::Reassign { topic, partition: partition.index, nodes: Some(staying).filter(|_| random.u8(..6) > 0) }
        } else {
            continue;
        };
        world.trace(format_args!("the operator asks for {request:?}"));
        let is_reassignment = matches!(request, Request::Reassign { .. });
        // The cluster may have changed meanwhile, so a refusal proves nothing.
        if link.insist(CONTROLLER, async move |front| front.decide(request.clone()).await).await.is_ok()
            && is_reassignment
        {
            world.reach(Milestone::PartitionReassigned);
        }
    }
    Ok(())
}

/// Returns whether there was a machine to spare.
fn add_node(world: &World) -> bool {
    let Some(spare) = world.machines.iter().find(|machine| machine.flags().is_none()) else { return false };
    let first = world.machine(1);
    if first.flags() == Some(Flags::Alone) {
        first.start_with(Flags::Peers(1));
        first.kill();
        world.reach(Milestone::LoneNodeGrown);
    }
    world.trace(format_args!("node {} is started with --join", spare.node_id));
    spare.start_with(Flags::Join);
    world.reach(Milestone::NodeAdded);
    true
}
