//! One node's disk, and the processes that run on it one after another.
//!
//! A process has a task wherever the server has a thread, and carries events between them in the
//! order that [`node::Effects`] asks for.

mod cleaner;
mod front;
mod journal;
mod mover;
mod process;
mod worker;

use std::{cell::RefCell, io, rc::Rc};

pub use front::Front;
pub use process::Process;
use rules::NodeId;
use store::{Error, Identity, Store};
use uuid::Uuid;

use crate::{
    Milestone,
    disk::SimDisk,
    invariant::{Checked, require},
    world::World,
};

const CLUSTER_ID: Uuid = Uuid::from_u128(1);
const LONGEST_DOWNTIME_MS: i64 = 300;

pub struct Machine {
    node_id: NodeId,
    pub disk: SimDisk,
    process: RefCell<Option<Rc<Process>>>,
}

impl Machine {
    pub fn new(node_id: NodeId, disk: SimDisk) -> Self {
        Self { node_id, disk, process: None.into() }
    }

    /// The process, if it accepts connections.
    pub fn serving(&self) -> Option<Rc<Process>> {
        self.process.borrow().clone().filter(|process| process.is_serving())
    }

    pub fn kill(&self) {
        self.process.borrow().iter().for_each(|process| process.stop());
    }

    /// A task may not notice that its disk operation was the last, or may carry on regardless.
    pub fn follow_disk(&self) {
        if !self.disk.is_mounted() {
            self.kill();
        }
    }

    pub fn lose_power(&self) {
        self.kill();
        self.disk.lose_power();
    }

    pub async fn keep_running(self: Rc<Self>, world: Rc<World>) -> Checked {
        let mut random = world.runtime.fork_random();
        loop {
            let directory_id = Uuid::from_u128(random.u128(..));
            let fresh = Identity {
                cluster_id: CLUSTER_ID,
                node_id: self.node_id,
                directory_id,
                salt: random.u64(..),
                has_joined: false,
            };
            let has_served = match Store::open(self.disk.mount(), fresh, world.scenario.settings.journal_bytes as u64) {
                Ok(store) => {
                    let process = Process::start(&world, store, &mut random);
                    let _slot = Occupied::by(&self.process, &process);
                    process.until_stopped().await
                }
                Err(Error::DiskFull { .. }) => false,
                Err(error) => check_stop(&world, &error).map(|()| false)?,
            };
            if !has_served {
                world.reach(Milestone::StoppedWhileRecovering);
            }
            world.runtime.reap();
            world.runtime.sleep(random.i64(1..LONGEST_DOWNTIME_MS)).await;
        }
    }
}

/// A process refers to its world, which would keep both alive if the slot were left full.
struct Occupied<'a>(&'a RefCell<Option<Rc<Process>>>);

impl<'a> Occupied<'a> {
    fn by(slot: &'a RefCell<Option<Rc<Process>>>, process: &Rc<Process>) -> Self {
        slot.replace(Some(process.clone()));
        Self(slot)
    }
}

impl Drop for Occupied<'_> {
    fn drop(&mut self) {
        self.0.take();
    }
}

fn check_stop(world: &World, error: &Error) -> Checked {
    world.trace(format_args!("the node stops: {error}"));
    // Only the simulated disk makes errors of this kind.
    let was_dealt = matches!(error, Error::Io { cause, .. } | Error::SyncFailed { cause, .. } if cause.kind() == io::ErrorKind::Other);
    require!(NodeRecovers, was_dealt, "{error}");
    Ok(())
}
