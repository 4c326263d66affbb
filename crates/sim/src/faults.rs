//! Crashes the machines and fills their disks until the clients' shift is over, then heals them.

use fastrand::Rng;

use crate::{Hazards, clients::Shift, disk::Fault, invariant::Checked, machine::Machine, world::World};

const TICK_MS: i64 = 100;

pub async fn deal(shift: Shift, mut random: Rng) -> Checked {
    let world = &shift.world;
    let Hazards { crash, full_disk, disk_lies, .. } = world.scenario.hazards;
    while shift.goes_on() {
        world.runtime.sleep(random.i64(1..2 * TICK_MS)).await;
        let machine = random.choice(&world.machines).expect("there is a machine");
        if disk_lies {
            machine.disk.lie_about_syncs();
        }
        if random.f32() < crash {
            crash_soon(world, machine, &mut random);
        }
        if random.f32() < full_disk {
            world.trace(format_args!("the disk is almost full"));
            machine.disk.limit_free_space(Some(random.u64(..100_000)));
        } else if full_disk > 0.0 && random.u8(..15) == 0 {
            machine.disk.limit_free_space(None);
        }
    }
    world.trace(format_args!("the faults heal"));
    world.hazards.take();
    for machine in &world.machines {
        machine.disk.limit_free_space(None);
        machine.disk.cancel_fault();
    }
    Ok(())
}

/// Now, or in the middle of some operation. Both together make a crash during recovery.
fn crash_soon(world: &World, machine: &Machine, random: &mut Rng) {
    match random.u8(..4) {
        0 => {
            world.trace(format_args!("the node is killed"));
            machine.kill();
        }
        1 => {
            world.trace(format_args!("the power fails"));
            machine.lose_power();
        }
        _ => {}
    }
    if random.u8(..4) > 0 {
        machine.disk.schedule(Fault::ALL[random.usize(..Fault::ALL.len())], random.u64(..30));
    }
}
