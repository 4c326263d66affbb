//! An immutable file of entries in the order of their digests, and then the three lists of its filter.

use std::{
    collections::BTreeSet,
    sync::{Arc, OnceLock},
};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{
    IdEntry,
    blocks::{BlockWriter, blocks_for, read_list},
    entry::{ENTRY_BYTES, Fates},
    filter::{Filter, FilterBuilder},
};
use crate::{
    disk::{Access, Directory},
    error::Error,
    log::LogName,
    segment,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunId {
    pub(super) log: LogName,
    pub(super) number: u64,
}

impl RunId {
    pub(crate) fn name(self) -> String {
        let Self { log: LogName { topic_id, partition }, number } = self;
        format!("{}/{}-{partition}-{number:016x}.ids", segment::FOLDER, topic_id.simple())
    }

    /// For a file that could not be finished.
    pub(super) fn discard(self, directory: &Directory) {
        if let Err(error) = directory.remove(&self.name()) {
            tracing::warn!("{error}. The next start removes it");
        }
    }

    pub(super) fn failure(self) -> impl Fn(Error) -> RunFailure {
        move |error| RunFailure { run: self, error }
    }
}

/// Either the file was replaced meanwhile or it is at fault. [`super::IdIndex::holds`] tells which.
#[derive(Debug)]
pub struct RunFailure {
    pub run: RunId,
    pub error: Error,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunFile {
    pub id: RunId,
    /// Its number where it was first written.
    pub salt: u64,
    pub entries: usize,
    buckets: usize,
    /// Of the entries that are not provisional.
    latest_since: Option<i64>,
    pub tickets: BTreeSet<i64>,
}

impl RunFile {
    /// Whether none of its entries counts any more.
    pub fn is_spent(&self, fates: &Fates) -> bool {
        let latest = self.tickets.iter().map(|ticket| !ticket).chain(self.latest_since);
        latest.map(|since| IdEntry { digest: 0, offset: 0, since }).all(|entry| fates.settle(entry).is_none())
    }

    pub fn entry_blocks(&self) -> u64 {
        blocks_for(self.entries, ENTRY_BYTES)
    }

    pub fn blocks(&self) -> u64 {
        let [starts, tags, checks] = Filter::lengths(self.buckets, self.entries);
        self.entry_blocks() + blocks_for(starts, 4) + blocks_for(tags, 2) + blocks_for(checks, 1)
    }

    fn read_filter(&self, directory: &Directory) -> Result<Filter, Error> {
        let (file, next) = (directory.open(&self.id.name(), Access::Blocks)?, &mut self.entry_blocks());
        let [starts, tags, checks] = Filter::lengths(self.buckets, self.entries);
        Ok(Filter {
            starts: read_list(&file, self.salt, next, starts, u32::from_le_bytes)?,
            tags: read_list(&file, self.salt, next, tags, u16::from_le_bytes)?,
            checks: read_list(&file, self.salt, next, checks, u8::from_le_bytes)?,
        })
    }
}

#[derive(Debug, Default)]
struct SharedFilter {
    filter: OnceLock<Filter>,
    /// Keeps many searches from each reading a copy.
    reading: Mutex<()>,
}

/// Clones share the filter.
#[derive(Debug, Clone)]
pub struct Run {
    pub file: RunFile,
    shared: Arc<SharedFilter>,
    pub is_damaged: bool,
}

impl Run {
    pub fn new(file: RunFile) -> Self {
        Self { file, shared: Arc::default(), is_damaged: false }
    }

    pub fn filter(&self) -> Option<&Filter> {
        self.shared.filter.get()
    }

    pub fn load_filter(&self, directory: &Directory) -> Result<&Filter, Error> {
        let _alone = self.shared.reading.lock();
        match self.filter() {
            Some(filter) => Ok(filter),
            None => self.file.read_filter(directory).map(|filter| self.shared.filter.get_or_init(|| filter)),
        }
    }

    pub fn drop_filter(&mut self) {
        self.shared = Arc::default();
    }
}

pub struct RunWriter {
    blocks: BlockWriter,
    filter: FilterBuilder,
    file: RunFile,
}

impl RunWriter {
    /// `fill` pushes at most `most_entries`. The file is synced, but not its folder. After an error it is gone.
    pub fn write<Failure>(
        directory: &Directory,
        id: RunId,
        most_entries: usize,
        failure: impl Fn(Error) -> Failure,
        fill: impl FnOnce(&mut Self) -> Result<(), Failure>,
    ) -> Result<Run, Failure> {
        let file = directory.create_empty(&id.name(), Access::Blocks).map_err(&failure)?;
        let mut writer = Self {
            blocks: BlockWriter::new(file, id.number),
            filter: FilterBuilder::for_at_most(most_entries),
            file: RunFile { id, salt: id.number, entries: 0, buckets: 0, latest_since: None, tickets: BTreeSet::new() },
        };
        fill(&mut writer).and_then(|()| writer.finish().map_err(&failure)).inspect_err(|_| id.discard(directory))
    }

    /// In the order of their digests.
    pub fn push(&mut self, entries: &[IdEntry]) -> Result<(), Error> {
        self.file.entries += entries.len();
        entries.iter().try_for_each(|entry| {
            match entry.ticket() {
                Some(ticket) => drop(self.file.tickets.insert(ticket)),
                None => self.file.latest_since = self.file.latest_since.max(Some(entry.since)),
            }
            self.filter.push(entry.digest);
            self.blocks.push(entry.to_bytes())
        })
    }

    fn finish(self) -> Result<Run, Error> {
        let Self { mut blocks, filter, file } = self;
        let filter = filter.finish();
        blocks.end_list()?;
        blocks.write_list(filter.starts.iter().map(|start| start.to_le_bytes()))?;
        blocks.write_list(filter.tags.iter().map(|tag| tag.to_le_bytes()))?;
        blocks.write_list(filter.checks.iter().map(|check| [*check]))?;
        blocks.finish()?;
        let run = Run::new(RunFile { buckets: filter.starts.len() - 1, ..file });
        run.shared.filter.get_or_init(|| filter);
        Ok(run)
    }
}
