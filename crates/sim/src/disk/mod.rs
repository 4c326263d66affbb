//! A disk that keeps the promises of [`store::Disk`] and no others.
//!
//! When the power fails, each unsynced sector and each unsynced change of a name may or may not
//! have reached it. Sectors are written whole, and a rename is atomic.

mod content;
mod device;
mod mount;
mod names;

use std::{collections::BTreeMap, sync::Arc};

use device::Device;
use mount::Mount;
use parking_lot::Mutex;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    PowerLoss,
    /// The process dies. What it wrote stays in the cache, where a later power loss can take it.
    Kill,
    /// As on Linux, the cache goes on showing what the sync lost, and the next sync succeeds.
    FailedSync,
}

impl Fault {
    pub const ALL: [Self; 3] = [Self::PowerLoss, Self::Kill, Self::FailedSync];

    fn can_hit(self, action: Action) -> bool {
        self != Self::FailedSync || matches!(action, Action::Sync | Action::SyncFolder)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    Create,
    Write,
    Allocate,
    Sync,
    Rename,
    Remove,
    SyncFolder,
}

/// A call that changes what the disk holds, or what is durable.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Operation {
    pub action: Action,
    /// The name that the file had when it was opened.
    pub name: String,
}

/// What faults have cost so far.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Losses {
    pub torn_writes: u64,
    pub forgotten_names: u64,
}

/// Outlives the processes that use it. Clones are the same disk.
#[derive(Clone)]
pub struct SimDisk(Arc<Mutex<Device>>);

impl SimDisk {
    pub fn new(seed: u64) -> Self {
        Self::of(Device::new(seed))
    }

    fn of(device: Device) -> Self {
        Self(Arc::new(Mutex::new(device)))
    }

    /// Another disk with the same contents, synced and not, whose faults follow `seed`.
    pub fn fork(&self, seed: u64) -> Self {
        Self::of(self.0.lock().fork(seed))
    }

    /// The data directory for a new process. The process before it, if any, is killed.
    pub fn mount(&self) -> Arc<dyn store::Disk> {
        let process = self.0.lock().start_process();
        Arc::new(Mount { device: self.0.clone(), process })
    }

    /// Whether the process that mounted it last is alive.
    pub fn is_mounted(&self) -> bool {
        self.0.lock().process.is_some()
    }

    pub fn kill(&self) {
        self.0.lock().process = None;
    }

    pub fn lose_power(&self) {
        self.0.lock().lose_power();
    }

    /// Replaces it with an empty one.
    pub fn wipe(&self) {
        self.0.lock().wipe();
    }

    /// Lets `operations` more succeed. A failed sync then waits for the next sync.
    pub fn schedule(&self, fault: Fault, operations: u64) {
        let mut device = self.0.lock();
        device.scheduled = Some((fault, device.operations + operations));
    }

    pub fn cancel_fault(&self) {
        self.0.lock().scheduled = None;
    }

    /// The operation that a scheduled fault has hit since the last call.
    pub fn take_interrupted(&self) -> Option<Operation> {
        self.0.lock().interrupted.take()
    }

    /// From now on, at each operation that `fault` could hit, it hits a copy of the disk instead.
    pub fn strike_copies(&self, fault: Fault) {
        self.0.lock().fault_for_copies = Some(fault);
    }

    pub fn take_struck_copies(&self) -> Vec<(Operation, Self)> {
        std::mem::take(&mut self.0.lock().struck_copies)
    }

    pub fn losses(&self) -> Losses {
        self.0.lock().losses
    }

    /// Leaves room for `bytes` more, or for any amount. Removing a file makes room.
    pub fn limit_free_space(&self, bytes: Option<u64>) {
        let mut device = self.0.lock();
        device.capacity_bytes = bytes.map(|bytes| device.used_bytes() + bytes);
    }

    /// From now on a file's sync succeeds without making anything durable. No store survives that.
    pub fn lie_about_syncs(&self) {
        self.0.lock().lies = true;
    }

    /// Every file's length, by name.
    pub fn files(&self) -> BTreeMap<String, u64> {
        self.0.lock().files().map(|(name, content)| (name.to_owned(), content.length())).collect()
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        self.0.lock().content_named(name).cached().to_vec()
    }

    /// Damages a byte by inverting the bits that are set in `mask`.
    pub fn flip(&self, name: &str, position: u64, mask: u8) {
        self.0.lock().content_named(name).flip(position as usize, mask);
    }
}
