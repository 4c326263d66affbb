//! The checks that only a cluster needs: that membership settles, each replica holds all, and idle groups are silent.

use std::rc::Rc;

use rules::{
    NodeId,
    controller::{Catalog, Placement},
};
use store::GroupId;

use super::{await_freed_files, partitions, read_whole};
use crate::{
    clients::reader::Reader,
    invariant::{Checked, require, violation},
    machine::Process,
    runtime::Life,
    world::World,
};

const POLL_MS: i64 = 200;
const FAVOUR_MS: i64 = 3000;
const SETTLED_WITHIN_MS: i64 = 30_000;
/// No election timeout is longer.
const SILENCE_MS: i64 = 1600;
/// Retention and expiry still have a few entries to write.
const SILENT_WITHIN_MS: i64 = 20_000;

pub fn placements(catalog: &Catalog) -> impl Iterator<Item = Placement> {
    let partitions = catalog.topics().flat_map(|topic| &topic.partitions);
    catalog.coordinator_shards().iter().chain(partitions).cloned().chain([catalog.controller()])
}

pub fn is_settled(catalog: &Catalog) -> bool {
    let is_draining = catalog.nodes().iter().any(|directory| catalog.is_draining(directory.node()));
    catalog.is_founded() && catalog.moves().next().is_none() && !catalog.is_rebalancing() && !is_draining
}

/// Waits until `check` passes, and fails as it last did if that takes too long.
async fn eventually(world: &World, check: impl Fn() -> Checked) -> Checked {
    let deadline_ms = world.runtime.now_ms() + SETTLED_WITHIN_MS;
    while check().is_err() && world.runtime.now_ms() < deadline_ms {
        world.runtime.sleep(POLL_MS).await;
    }
    check()
}

pub async fn await_membership(world: &World) -> Checked {
    eventually(world, || check_membership(world)).await
}

fn check_membership(world: &World) -> Checked {
    let catalog = &world.view().catalog;
    // A removed node that knows none of the remaining ones has nobody to tell it so.
    let is_forsaken = |process: &Rc<Process>| {
        let knows = |directory| process.view().catalog.nodes().contains(directory);
        catalog.is_retired(process.directory) && !catalog.nodes().iter().any(knows)
    };
    let forsaken = world.machines.iter().filter(|machine| machine.process().as_ref().is_some_and(is_forsaken));
    forsaken.for_each(|machine| machine.switch_off());
    let moves = || Vec::from_iter(catalog.moves());
    require!(MembershipSettles, is_settled(catalog), "on the nodes {:?} these move: {:?}", catalog.nodes(), moves());
    for machine in world.machines.iter().filter(|machine| machine.flags().is_some()) {
        let node = machine.node_id;
        let process = machine.serving().ok_or_else(|| violation!(MembershipSettles, "node {node} does not serve"))?;
        require!(MembershipSettles, catalog.nodes().contains(&process.directory), "node {node} is no member");
        let view = &process.view().catalog;
        let is_current = (view.generation(), view.topic_changes()) == (catalog.generation(), catalog.topic_changes());
        require!(MembershipSettles, is_current, "node {node} has an old view");
        for Placement { group, replicas } in placements(catalog) {
            let known = process.cluster.leadership(GroupId(group));
            let is_whole = known.as_ref().is_some_and(|known| {
                let is_in_sync = replicas.iter().all(|replica| known.in_sync.contains(&replica.node()));
                known.leader.is_some() && is_in_sync && known.in_sync.len() == replicas.len()
            });
            require!(MembershipSettles, is_whole, "node {node} sees {known:?} for group {group} of {replicas:?}");
        }
    }
    Ok(())
}

/// Has each node in turn lead all that it holds, and reads that from it.
pub async fn read_every_replica(world: &Rc<World>) -> Checked {
    for machine in world.machines.iter().filter(|machine| machine.flags().is_some()) {
        let node = machine.node_id;
        world.trace(format_args!("node {node} is to lead"));
        let turn = Life::default();
        world.runtime.spawn(&turn, favour(world.clone(), node));
        eventually(world, || check_leads_all(world, node)).await?;
        let mut reader = Reader::new(world);
        for partition in partitions(world) {
            let group = world.history.borrow().group_of(partition);
            let is_held = held_by(world, node).contains(&group);
            if is_held {
                read_whole(world, &mut reader, partition).await?;
            }
            await_freed_files(world, is_held.then_some(&mut reader), machine, partition).await?;
        }
        for number in 0..world.scenario.transactional_ids {
            require!(
                NoTransactionHangs,
                reader.is_offset_stable(number).await?,
                "writer {number} has an offset staged"
            );
        }
        turn.end();
    }
    world.machines.iter().for_each(|machine| machine.shuns_leadership.set(false));
    Ok(())
}

/// The others take leaderships again now and then, since a replica that finds damage needs a leader to repair it.
async fn favour(world: Rc<World>, node: NodeId) {
    for is_favoured in [true, world.machines.iter().all(|machine| !machine.is_damaged.get())].into_iter().cycle() {
        world.machines.iter().for_each(|other| other.shuns_leadership.set(is_favoured && other.node_id != node));
        world.runtime.sleep(FAVOUR_MS).await;
    }
}

fn held_by(world: &World, node: NodeId) -> Vec<GroupId> {
    let view = world.view();
    let held = placements(&view.catalog).filter(|placed| placed.replicas.iter().any(|replica| replica.node() == node));
    held.map(|placed| GroupId(placed.group)).collect()
}

fn check_leads_all(world: &World, node: NodeId) -> Checked {
    let process = world.machine(node).serving().ok_or_else(|| violation!(Progress, "node {node} does not serve"))?;
    for group in held_by(world, node) {
        let leader = world.leader_known_to(&process, group);
        require!(Progress, leader == Some(node), "{leader:?} does not hand {group:?} over to node {node}");
    }
    Ok(())
}

pub async fn await_silence(world: &World) -> Checked {
    let deadline_ms = world.runtime.now_ms() + SILENT_WITHIN_MS;
    loop {
        world.group_packets.set(0);
        world.runtime.sleep(SILENCE_MS).await;
        let count = world.group_packets.get();
        if count == 0 {
            return Ok(());
        }
        require!(IdleGroupsAreSilent, world.runtime.now_ms() < deadline_ms, "{count} packets in {SILENCE_MS} ms");
    }
}
