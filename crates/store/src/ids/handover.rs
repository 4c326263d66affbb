//! How the entries in memory get to the disk, in the same commit as the checkpoint that covers them.

use std::{mem, sync::Arc};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{
    IdEntry, IdIndex, RunId,
    entry::Fates,
    run::{Run, RunFile, RunWriter},
    table::Table,
};
use crate::{disk::Directory, error::Error};

/// The whole set, as the manifest or a snapshot has it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct StoredIds {
    pub(super) runs: Vec<RunFile>,
    /// Entries that are in no run.
    pub(super) loose: Bytes,
    pub(super) fates: Fates,
    /// The last of `runs` with its filter, if this handover wrote it.
    #[serde(skip)]
    pub(super) written: Option<Run>,
}

impl StoredIds {
    pub fn run_ids(&self) -> impl Iterator<Item = RunId> {
        self.runs.iter().map(|run| run.id)
    }

    pub fn loose_bytes(&self) -> usize {
        self.loose.len()
    }

    pub(super) fn loose_table(&self) -> Option<Arc<Table>> {
        (!self.loose.is_empty()).then(|| {
            let mut table = Table::default();
            table.extend(self.loose.as_chunks().0.iter().copied().map(IdEntry::from_bytes));
            Arc::new(table)
        })
    }
}

pub(crate) struct IdHandover {
    stored: StoredIds,
    tables: Vec<Arc<Table>>,
    new_run: RunId,
}

/// The latest handover, until it is durable.
#[derive(Clone, Copy)]
pub(super) struct Handed {
    /// The file that it may write.
    pub run: RunId,
    frozen_tables: usize,
    /// A full disk stopped an earlier one, which may have left that file.
    is_retry: bool,
}

fn counting<'a>(tables: impl Iterator<Item = &'a Table>, fates: &Fates) -> Vec<IdEntry> {
    let mut entries = Vec::new();
    for table in tables {
        entries.reserve(table.len());
        entries.extend(table.entries().filter_map(|entry| fates.settle(entry)));
    }
    entries
}

fn packed(entries: &[IdEntry]) -> Bytes {
    entries.iter().flat_map(|entry| entry.to_bytes()).collect()
}

impl IdIndex {
    fn without_tables(&self) -> StoredIds {
        let runs: Vec<_> = self.runs.iter().map(|run| run.file.clone()).collect();
        StoredIds { runs, fates: self.fates.clone(), ..StoredIds::default() }
    }

    /// For a follower, which then copies the runs.
    pub fn snapshot(&self) -> StoredIds {
        StoredIds { loose: packed(&counting(self.tables(), &self.fates)), ..self.without_tables() }
    }

    pub(crate) fn hand_over(&mut self) -> IdHandover {
        if !self.active.is_empty() {
            let successor = self.active.successor();
            self.frozen.push(Arc::new(mem::replace(&mut self.active, successor)));
        }
        let new_run = self.handed.map(|handed| handed.run).unwrap_or_else(|| self.new_run_id());
        self.handed = Some(Handed { run: new_run, frozen_tables: self.frozen.len(), is_retry: self.handed.is_some() });
        IdHandover { stored: self.without_tables(), tables: self.frozen.clone(), new_run }
    }

    pub(crate) fn moved(&mut self, stored: &StoredIds) {
        // Otherwise the handover was of what a snapshot has replaced.
        if let Some(Handed { run, frozen_tables, is_retry }) = self.handed.take() {
            self.frozen.splice(..frozen_tables, stored.loose_table());
            self.replaced.extend((is_retry && stored.written.is_none()).then_some(run));
            self.runs.extend(stored.written.clone());
            self.forget_unused_outcomes();
        }
    }
}

impl IdHandover {
    /// Up to `most_loose` entries are not worth a file.
    pub fn store(self, directory: &Directory, most_loose: usize) -> Result<StoredIds, Error> {
        let Self { mut stored, tables, new_run } = self;
        let mut entries = counting(tables.iter().map(|table| &**table), &stored.fates);
        let is_in_runs = |ticket: &i64| stored.runs.iter().any(|run| run.tickets.contains(ticket));
        stored.fates.outcomes.retain(|ticket, _| is_in_runs(ticket));
        if entries.len() <= most_loose {
            stored.loose = packed(&entries);
            return Ok(stored);
        }
        entries.sort_unstable_by_key(|entry| entry.digest);
        let run = RunWriter::write(directory, new_run, entries.len(), |error| error, |writer| writer.push(&entries))?;
        stored.runs.push(run.file.clone());
        Ok(StoredIds { written: Some(run), ..stored })
    }
}
