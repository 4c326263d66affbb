//! Starts a machine's process over and over, as the server and a supervisor would.

use std::{cell::RefCell, io, rc::Rc, sync::Arc};

use fastrand::Rng;
use node::handshake::{Cause, Decision, Directory, Hello};
use rules::controller::{NodeInfo, ReplicaId};
use store::{Disk, Error, Identity, Store};
use uuid::Uuid;

use super::{
    Flags, Machine, Process,
    hellos::{self, address_of},
};
use crate::{
    Milestone,
    invariant::{Checked, require, violation},
    world::World,
};

const LONGEST_DOWNTIME_MS: i64 = 300;

/// Why a process ended, if nobody killed it.
pub enum Stop {
    Store(Error),
    Node(node::Fault),
    Refused(Cause),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Store(error)
    }
}

impl Machine {
    pub async fn keep_running(self: Rc<Self>, world: Rc<World>) -> Checked {
        let mut random = world.runtime.fork_random();
        let mut knows_of_damage = false;
        loop {
            let Some(flags) = self.flags() else {
                self.switched_on.notified().await;
                continue;
            };
            let outcome = self.live(&world, flags, std::mem::take(&mut knows_of_damage), &mut random).await;
            world.runtime.reap();
            if let Err(stop) = outcome {
                knows_of_damage = self.after_stop(&world, stop)?;
            }
            let is_long = world.scenario.machines > 1 && world.hazards.get().crash > 0.0 && random.u8(..4) == 0;
            world.runtime.sleep(random.i64(1..LONGEST_DOWNTIME_MS * if is_long { 10 } else { 1 })).await;
        }
    }

    async fn live(&self, world: &Rc<World>, flags: Flags, is_damaged: bool, random: &mut Rng) -> Result<(), Stop> {
        let disk = self.disk.mount();
        let journal_bytes = world.scenario.settings.journal_bytes as u64;
        let [cluster_id, directory_id] = [(); 2].map(|()| Uuid::from_u128(random.u128(..)));
        let fresh =
            Identity { cluster_id, node_id: self.node_id, directory_id, salt: random.u64(..), has_joined: false };
        let (store, hello) = if flags == Flags::Alone {
            (Store::open(disk, fresh, journal_bytes)?, None)
        } else {
            let hello = introduce(&disk, fresh, flags, is_damaged, random)?;
            let Some(decision) = hellos::seek_admission(world, self, hello.clone(), flags).await else { return Ok(()) };
            world.trace(format_args!("node {} is admitted as {:?}: {decision:?}", self.node_id, hello.node.id));
            let fresh = match decision {
                Decision::Found | Decision::Resume => fresh,
                Decision::Join(cluster_id) => Identity { cluster_id, has_joined: true, ..fresh },
                Decision::Stop { cause, .. } => return Err(Stop::Refused(cause)),
                Decision::Stranded => return Ok(()),
            };
            if is_damaged {
                Store::set_aside(disk.clone())?;
                world.reach(Milestone::DirectorySetAside);
            }
            (Store::open_replicated(disk, fresh, journal_bytes)?, Some(hello))
        };
        store.files.write_once_from(world.scenario.settings.write_once_bytes as usize);
        let process = Process::start(world, store, hello, random);
        let _slot = Occupied::by(&self.process, process.clone());
        let stop = process.until_stopped().await;
        if !process.has_served() {
            world.reach(Milestone::StoppedWhileRecovering);
        }
        stop.map_or(Ok(()), Err)
    }

    /// Does what the message tells an operator to do. Returns whether the directory is to be rebuilt.
    fn after_stop(&self, world: &World, stop: Stop) -> Checked<bool> {
        let node = self.node_id;
        let (message, is_damage) = match &stop {
            Stop::Store(error) => (error.to_string(), matches!(error, Error::Damaged(_))),
            Stop::Node(fault) => (fault.to_string(), fault.needs_rebuild()),
            Stop::Refused(cause) => (cause.to_string(), false),
        };
        world.trace(format_args!("node {node} stops: {message}"));
        match stop {
            _ if is_damage => {
                require!(NodeRecovers, self.is_damaged.get(), "node {node}: {message}");
            }
            Stop::Store(Error::DiskFull { .. }) => {}
            // Only the simulated disk makes errors of this kind.
            Stop::Store(Error::Io { cause, .. } | Error::SyncFailed { cause, .. })
                if cause.kind() == io::ErrorKind::Other => {}
            Stop::Node(node::Fault::Retired { .. }) | Stop::Refused(Cause::Removed { .. } | Cause::Replaced { .. }) => {
                let is_member = world.view().catalog.node(node).is_some() && !world.view().catalog.is_draining(node);
                require!(NodeRecovers, !is_member || self.is_damaged.get(), "node {node}: {message}");
                if is_member {
                    self.disk.wipe();
                } else {
                    self.switch_off();
                    world.reach(Milestone::NodeRemoved);
                }
            }
            Stop::Refused(Cause::OtherNodes { .. }) if world.scenario.hazards.reshaping > 0.0 => {
                self.start_with(Flags::Join);
            }
            _ => return Err(violation!(NodeRecovers, "node {node}: {message}")),
        }
        Ok(is_damage)
    }
}

fn introduce(
    disk: &Arc<dyn Disk>,
    fresh: Identity,
    flags: Flags,
    is_damaged: bool,
    random: &mut Rng,
) -> Result<Hello, Error> {
    let stored = Store::peek(disk.clone())?;
    let (directory, identity) = match stored {
        _ if is_damaged => (Directory::Damaged, fresh),
        Some(stored) => (Directory::Intact, stored),
        None => (Directory::Empty, fresh),
    };
    let id = ReplicaId::new(identity.node_id, identity.directory_id);
    let address = address_of(id.node());
    let node = NodeInfo {
        id,
        peer_address: address.clone(),
        client_host: address,
        client_port: 9092,
        rack: None,
        listeners: Vec::new(),
    };
    let listed = if let Flags::Peers(count) = flags { count } else { 0 };
    let peers = (1..=listed).map(|node| (node, address_of(node))).collect();
    Ok(Hello::new(node, directory, stored.map(|stored| stored.cluster_id), random.u64(..), peers))
}

/// Empties a slot when its task ends. A process left in one would keep its world alive.
pub struct Occupied<'a, T>(&'a RefCell<Option<T>>);

impl<'a, T> Occupied<'a, T> {
    pub fn by(slot: &'a RefCell<Option<T>>, occupant: T) -> Self {
        slot.replace(Some(occupant));
        Self(slot)
    }
}

impl<T> Drop for Occupied<'_, T> {
    fn drop(&mut self) {
        self.0.take();
    }
}
