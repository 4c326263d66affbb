//! Wipes a disk or flips a bit on it, when the other nodes hold all that would be lost.

use fastrand::Rng;
use rules::controller::ReplicaId;

use crate::{
    Milestone,
    audit::cluster::{is_settled, placements},
    machine::{Flags, Machine, Process},
    world::World,
};

/// Returns the directory if it did damage. A flipped bit may lie unnoticed, so `earlier` must be retired first.
pub fn deal(world: &World, machine: &Machine, earlier: Option<ReplicaId>, random: &mut Rng) -> Option<ReplicaId> {
    let (process, catalog) = (machine.serving()?, &world.view().catalog);
    let is_set_up = |directory: &ReplicaId| {
        world.machine(directory.node()).serving().is_some_and(|process| process.directory == *directory)
    };
    let is_safe = is_settled(catalog)
        && catalog.nodes().iter().all(is_set_up)
        && placements(catalog).all(|placement| placement.replicas.len() >= 3)
        && earlier.is_none_or(|directory| catalog.is_retired(directory));
    is_safe.then_some(())?;
    if random.bool() {
        world.trace(format_args!("node {}'s disk is wiped", machine.node_id));
        machine.kill();
        machine.disk.wipe();
        world.reach(Milestone::DiskWiped);
    } else {
        let (name, position) = pick_byte(machine, &process, random)?;
        world.trace(format_args!("node {} has a bit flip at {position} of {name}", machine.node_id));
        machine.disk.flip(&name, position, 1 << random.u8(..8));
        world.reach(Milestone::BitFlipped);
        if random.bool() {
            machine.kill();
        }
    }
    // Empty, cut off and listing nobody else, it would found a second cluster.
    if machine.flags() == Some(Flags::Peers(1)) {
        machine.start_with(Flags::Join);
    }
    machine.is_damaged.set(true);
    Some(process.directory)
}

/// Most of a file is padding, so this aims at where frames are.
fn pick_byte(machine: &Machine, process: &Process, random: &mut Rng) -> Option<(String, u64)> {
    let files = machine.disk.files();
    if random.u8(..3) == 0 {
        let place = process.vouched_place.get()?;
        let name = files.into_keys().find(|name| name.starts_with(&format!("journal/{:012}", place.file)))?;
        return Some((name, (place.position + random.u32(..place.length)).into()));
    }
    let wanted = if random.u8(..4) == 0 { "manifest" } else { "segments/" };
    let candidates = files.into_iter().filter(|(name, length)| name.starts_with(wanted) && *length > 0);
    let (name, length) = random.choice(Vec::from_iter(candidates))?;
    let position = random.u64(..length);
    Some((name, position - position % store::BLOCK_BYTES as u64 + position % 200))
}
