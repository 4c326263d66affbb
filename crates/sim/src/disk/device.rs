//! The disk's state, and the moment at which a scheduled fault strikes.

use std::{collections::BTreeMap, io};

use fastrand::Rng;

use super::{
    Action, Fault, Losses, Operation,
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
    pub process: u64,
    pub operations: u64,
    pub scheduled: Option<(Fault, u64)>,
    pub interrupted: Option<Operation>,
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
            process: 0,
            operations: 0,
            scheduled: None,
            interrupted: None,
            capacity_bytes: None,
            lies: false,
            losses: Losses::default(),
        }
    }

    pub fn fork(&self, seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), ..self.clone() }
    }

    pub fn start_process(&mut self) -> u64 {
        self.process += 1;
        self.process
    }

    pub fn lose_power(&mut self) {
        self.process += 1;
        self.names.lose_power(&mut self.random, &mut self.losses);
        self.contents.retain(|number, _| self.names.iter().any(|(_, entry)| entry == Entry::File(*number)));
        self.contents.values_mut().for_each(|content| content.lose_power(&mut self.random, &mut self.losses));
    }

    /// Counts an operation, and fails if the scheduled fault is due.
    pub fn begin(&mut self, action: Action, name: &str, file: Option<FileNumber>) -> io::Result<()> {
        self.operations += 1;
        let can_strike = |fault| fault != Fault::FailedSync || matches!(action, Action::Sync | Action::SyncFolder);
        let Some((fault, _)) = self.scheduled.take_if(|(fault, after)| self.operations > *after && can_strike(*fault))
        else {
            return Ok(());
        };
        self.interrupted = Some(Operation { action, name: name.to_owned() });
        match fault {
            Fault::PowerLoss => self.lose_power(),
            Fault::Kill => self.process += 1,
            Fault::FailedSync => {
                if let Some(content) = file.and_then(|number| self.contents.get_mut(&number)) {
                    content.fail_sync(&mut self.random, &mut self.losses);
                }
            }
        }
        Err(io::Error::other(format!("simulated {fault:?}")))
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
