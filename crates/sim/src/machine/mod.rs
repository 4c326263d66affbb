//! One node's disk, and the processes that run on it one after another.
//!
//! A process has a task wherever the server has a thread, and carries events between them in the
//! order that [`node::Effects`] asks for.

mod boot;
mod cleaner;
mod front;
mod hellos;
mod journal;
mod links;
mod mover;
mod process;
mod ticker;
mod worker;

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

pub use front::Front;
use node::handshake::Admission;
pub use process::Process;
use rules::NodeId;
use tokio::sync::Notify;

use crate::disk::{Fault, SimDisk};

/// What a node is started with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flags {
    /// No `--peer-listen`.
    Alone,
    /// `--peers` with this many nodes, numbered from 1.
    Peers(NodeId),
    /// `--join` with some node of the cluster.
    Join,
}

pub struct Machine {
    pub node_id: NodeId,
    pub disk: SimDisk,
    /// For the next start. None while it is switched off.
    flags: Cell<Option<Flags>>,
    switched_on: Notify,
    /// It was wiped or has rotted, so it may lose a directory.
    pub is_damaged: Cell<bool>,
    /// It hands its leaderships over.
    pub shuns_leadership: Cell<bool>,
    /// A fault has been scheduled on its disk.
    pub awaits_fault: Cell<bool>,
    admission: RefCell<Option<Admission>>,
    process: RefCell<Option<Rc<Process>>>,
}

impl Machine {
    pub fn new(node_id: NodeId, disk: SimDisk, flags: Option<Flags>) -> Self {
        Self {
            node_id,
            disk,
            flags: flags.into(),
            switched_on: Notify::new(),
            is_damaged: false.into(),
            shuns_leadership: false.into(),
            awaits_fault: false.into(),
            admission: None.into(),
            process: None.into(),
        }
    }

    pub fn flags(&self) -> Option<Flags> {
        self.flags.get()
    }

    pub fn start_with(&self, flags: Flags) {
        self.flags.set(Some(flags));
        self.switched_on.notify_one();
    }

    /// For good. It may be added again, empty.
    pub fn switch_off(&self) {
        self.kill();
        self.disk.wipe();
        self.flags.set(None);
    }

    pub fn process(&self) -> Option<Rc<Process>> {
        self.process.borrow().clone().filter(|process| !process.life.has_ended())
    }

    /// The process, if it accepts clients.
    pub fn serving(&self) -> Option<Rc<Process>> {
        self.process().filter(|process| process.has_served())
    }

    /// Its peers see its links close.
    pub fn kill(&self) {
        self.process().inspect(|process| process.close_links());
        self.disk.kill();
        self.follow_disk();
    }

    /// Its peers hear only silence.
    pub fn lose_power(&self) {
        self.disk.lose_power();
        self.follow_disk();
    }

    pub fn schedule(&self, fault: Fault, operations: u64) {
        self.awaits_fault.set(true);
        self.disk.schedule(fault, operations);
    }

    pub fn cancel_fault(&self) {
        self.awaits_fault.set(false);
        self.disk.cancel_fault();
    }

    /// A task may not notice that its disk operation was the last, or may carry on regardless.
    pub fn follow_disk(&self) {
        if !self.disk.is_mounted() {
            self.process().inspect(|process| process.stop());
        }
    }
}
