//! The disk's state, and the moment at which a scheduled fault strikes.

use std::{collections::BTreeMap, io};

use fastrand::Rng;

use super::{
    Action, Fault, Losses, Operation, SimDisk,
    content::Content,
    names::{Entry, FileNumber, Names},
};

#[derive(Clone)]
pub struct Device {
    pub random: Rng,
    pub names: Names,
    /// Also those without a name, which may be open or get their name back.
    contents: BTreeMap<FileNumber, Content>,
    /// The only process whose calls succeed.
    pub process: Option<u64>,
    mounts: u64,
    pub operations: u64,
    pub scheduled: Option<(Fault, u64)>,
    pub interrupted: Option<Operation>,
    pub fault_for_copies: Option<Fault>,
    pub struck_copies: Vec<(Operation, SimDisk)>,
    pub capacity_bytes: Option<u64>,
    pub lies: bool,
    pub losses: Losses,
}

impl Device {
    pub fn new(seed: u64) -> Self {
        Self {
            random: Rng::with_seed(seed),
            names: Names::default(),
            contents: BTreeMap::new(),
            process: None,
            mounts: 0,
            operations: 0,
            scheduled: None,
            interrupted: None,
            fault_for_copies: None,
            struck_copies: Vec::new(),
            capacity_bytes: None,
            lies: false,
            losses: Losses::default(),
        }
    }

    pub fn fork(&self, seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), fault_for_copies: None, struck_copies: Vec::new(), ..self.clone() }
    }

    pub fn start_process(&mut self) -> u64 {
        self.mounts += 1;
        *self.process.insert(self.mounts)
    }

    pub fn lose_power(&mut self) {
        self.process = None;
        self.names.lose_power(&mut self.random, &mut self.losses);
        self.contents.retain(|number, _| self.names.iter().any(|(_, entry)| entry == Entry::File(*number)));
        self.contents.values_mut().for_each(|content| content.lose_power(&mut self.random, &mut self.losses));
    }

    pub fn wipe(&mut self) {
        (self.process, self.names, self.capacity_bytes) = (None, Names::default(), None);
        self.contents.clear();
    }

    /// Counts an operation, and fails if the scheduled fault is due.
    pub fn begin(&mut self, action: Action, name: &str, file: Option<FileNumber>) -> io::Result<()> {
        self.operations += 1;
        let operation = || Operation { action, name: name.to_owned() };
        if let Some(fault) = self.fault_for_copies.filter(|fault| fault.can_hit(action)) {
            let mut copy = self.fork(self.operations);
            copy.strike(fault, file);
            self.struck_copies.push((operation(), SimDisk::of(copy)));
        }
        let Some((fault, _)) =
            self.scheduled.take_if(|(fault, after)| self.operations > *after && fault.can_hit(action))
        else {
            return Ok(());
        };
        self.interrupted = Some(operation());
        self.strike(fault, file);
        Err(io::Error::other(format!("simulated {fault:?}")))
    }

    fn strike(&mut self, fault: Fault, file: Option<FileNumber>) {
        match fault {
            Fault::PowerLoss => self.lose_power(),
            Fault::Kill => self.process = None,
            Fault::FailedSync => {
                if let Some(content) = file.and_then(|number| self.contents.get_mut(&number)) {
                    content.fail_sync(&mut self.random, &mut self.losses);
                }
            }
        }
    }

    pub fn create_file(&mut self, name: &str) -> FileNumber {
        let number = self.contents.last_key_value().map_or(0, |(last, _)| last + 1);
        self.contents.insert(number, Content::default());
        self.names.change(&[(name, Some(Entry::File(number)))]);
        number
    }

    pub fn content(&mut self, number: FileNumber) -> &mut Content {
        self.contents.get_mut(&number).expect("only a power loss ends a file, and its users with it")
    }

    pub fn content_named(&mut self, name: &str) -> &mut Content {
        let Some(Entry::File(number)) = self.names.get(name) else { panic!("there is no file {name}") };
        self.content(number)
    }

    pub fn files(&self) -> impl Iterator<Item = (&str, &Content)> {
        self.names.iter().filter_map(|(name, entry)| match entry {
            Entry::File(number) => Some((name, &self.contents[&number])),
            Entry::Folder => None,
        })
    }

    pub fn used_bytes(&self) -> u64 {
        self.files().map(|(_, content)| content.length()).sum()
    }

    /// In whole blocks.
    pub fn free_bytes(&self) -> u64 {
        let free = self.capacity_bytes.map_or(u64::MAX, |capacity| capacity.saturating_sub(self.used_bytes()));
        free - free % store::BLOCK_BYTES as u64
    }
}
