//! The journal's numbered files, shared by its writer, the mover and readers.
//!
//! Numbers run without a gap: closed files, the current one, then spares. A freed file is renamed
//! to the next number, since overwriting allocated blocks is the cheapest thing to sync.

use std::{
    ops::Range,
    sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst},
};

use bytes::Bytes;
use parking_lot::{Mutex, MutexGuard};

use super::Tail;
use crate::{
    blocks::BLOCK_BYTES,
    bulk,
    disk::{Access, Directory},
    error::Error,
    write::Salt,
};

pub const FOLDER: &str = "journal";
const DRAFT: &str = "journal/new";
const MAX_FILE_BYTES: u64 = 16 << 20;
const MIN_FILES: u64 = 8;
/// The mover reads a file back only when it is further behind.
const FILES_IN_MEMORY: u64 = 3;

pub fn file_name(number: u64) -> String {
    format!("{FOLDER}/{number:012}.journal")
}

/// Whether new records may be let in. What is let in already always finds space.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Room {
    Free,
    /// The budget is used up until the mover frees a file.
    MoverBehind,
    DiskFull,
}

pub struct JournalFiles {
    pub(crate) directory: Directory,
    salt: u64,
    file_bytes: u64,
    max_files: u64,
    /// Held while a file is created or renamed.
    naming: Mutex<()>,
    oldest: AtomicU64,
    current: AtomicU64,
    end: AtomicU64,
    journal_out_of_space: AtomicBool,
    mover_out_of_space: AtomicBool,
    large_frame_bytes: AtomicUsize,
    /// The latest move was mostly of thick runs.
    is_streaming: AtomicBool,
    /// The latest move wrote more padding than a journal file holds.
    is_scattered: AtomicBool,
    tail: Mutex<Tail>,
}

impl JournalFiles {
    pub(crate) fn new(directory: Directory, salt: u64, budget_bytes: u64, existing: Range<u64>) -> Self {
        let file_bytes = (budget_bytes / MIN_FILES).min(MAX_FILE_BYTES);
        let file_bytes = file_bytes - file_bytes % BLOCK_BYTES as u64;
        Self {
            directory,
            salt,
            file_bytes,
            max_files: budget_bytes / file_bytes,
            naming: Mutex::new(()),
            oldest: existing.start.into(),
            current: existing.start.into(),
            end: existing.end.into(),
            journal_out_of_space: false.into(),
            mover_out_of_space: false.into(),
            large_frame_bytes: usize::MAX.into(),
            is_streaming: false.into(),
            is_scattered: false.into(),
            tail: Mutex::new(Tail::new((FILES_IN_MEMORY * file_bytes) as usize)),
        }
    }

    pub fn room(&self) -> Room {
        if self.journal_out_of_space.load(SeqCst) || self.mover_out_of_space.load(SeqCst) {
            Room::DiskFull
        } else if self.has_spare() {
            Room::Free
        } else {
            Room::MoverBehind
        }
    }

    /// Whether bulk writes should wait for the mover. More of them would leave memory before it has taken them, and
    /// reading them back would slow it further. Thin runs gain from a backlog, which the mover takes in one pass.
    pub fn outruns_mover(&self) -> bool {
        let Range { start, end: current } = self.closed();
        self.is_streaming.load(SeqCst) && current + 1 >= start + FILES_IN_MEMORY
    }

    /// Whether the mover had better wait for more files. Each move costs every segment in it a block.
    pub fn is_move_premature(&self) -> bool {
        let Range { start, end } = self.closed();
        self.is_scattered() && 2 * (end - start) < self.max_files && self.room() == Room::Free
    }

    pub(crate) fn is_scattered(&self) -> bool {
        self.is_scattered.load(SeqCst)
    }

    pub(crate) fn note_move(&self, thick_runs: usize, runs: usize) {
        self.is_streaming.store(2 * thick_runs > runs, SeqCst);
        self.is_scattered.store(((runs - thick_runs) * BLOCK_BYTES) as u64 > self.file_bytes, SeqCst);
    }

    /// Whether a whole file is left after the current one.
    pub fn has_spare(&self) -> bool {
        self.current.load(SeqCst) + 1 < self.end.load(SeqCst)
    }

    /// How much may be on its way to the journal at once. Room ends when the last file begins,
    /// so half of that file stays free for elections and deletions.
    pub fn in_flight_bytes(&self) -> usize {
        self.file_bytes as usize / 2
    }

    /// The files that wait for the mover.
    pub fn closed(&self) -> Range<u64> {
        self.oldest.load(SeqCst)..self.current.load(SeqCst)
    }

    /// From now on, entries of this size may stay where the journal wrote them.
    pub fn write_once_from(&self, frame_bytes: usize) {
        self.large_frame_bytes.store(frame_bytes, SeqCst);
    }

    pub(crate) fn large_frame_bytes(&self) -> usize {
        self.large_frame_bytes.load(SeqCst)
    }

    pub(crate) fn file_bytes(&self) -> u64 {
        self.file_bytes
    }

    pub(crate) fn salt(&self, number: u64) -> Salt {
        Salt { directory: self.salt, file: number }
    }

    pub(crate) fn tail(&self) -> MutexGuard<'_, Tail> {
        self.tail.lock()
    }

    pub(super) fn remember(&self, number: u64, position: u64, written: Bytes) {
        self.tail().push(number, position, written);
    }

    /// Makes `number` the current file, with a spare behind it if one can be had.
    pub(super) fn begin(&self, number: u64) -> Result<(), Error> {
        self.current.store(number, SeqCst);
        self.prepare(number + 1).map(drop)
    }

    /// Whether the file exists, after creating it if budget and disk allow.
    pub(crate) fn prepare(&self, number: u64) -> Result<bool, Error> {
        let _naming = self.naming.lock();
        let end = self.end.load(SeqCst);
        if number == end && end - self.oldest.load(SeqCst) < self.max_files {
            match self.create(number) {
                Err(Error::DiskFull { .. }) => self.directory.remove(DRAFT)?,
                created => created?,
            }
        }
        Ok(number < self.end.load(SeqCst))
    }

    /// Needs the naming lock, unless no other thread has these files yet.
    pub(crate) fn create(&self, number: u64) -> Result<(), Error> {
        self.directory.create_empty(DRAFT, Access::Blocks)?.allocate(self.file_bytes)?;
        self.directory.rename(DRAFT, &file_name(number))?;
        self.end.store(number + 1, SeqCst);
        Ok(())
    }

    /// Makes up for a file that is about to become a bulk file, since a full disk must find the journal at its size.
    pub(crate) fn add_spare(&self) -> Result<(), Error> {
        let _naming = self.naming.lock();
        self.create(self.end.load(SeqCst)).or_else(|error| self.directory.remove(DRAFT).and(Err(error)))
    }

    /// Reuses a file that the manifest no longer needs, unless it has become a bulk file.
    pub(crate) fn recycle(&self, number: u64) -> Result<(), Error> {
        self.tail().forget_through(number);
        let name = file_name(number);
        if self.directory.exists(&bulk::file_name(number))? {
            self.oldest.fetch_max(number + 1, SeqCst);
            self.directory.remove(&name)?;
            // Or it could come back after its other name has gone, and be reused with holes in it.
            return self.directory.sync_folder(FOLDER);
        }
        let file = self.directory.open(&name, Access::Blocks)?;
        if file.length()? > self.file_bytes {
            file.allocate(self.file_bytes)?;
        }
        let _naming = self.naming.lock();
        let oldest = self.oldest.fetch_max(number + 1, SeqCst).max(number + 1);
        let end = self.end.load(SeqCst);
        if end - oldest >= self.max_files {
            return self.directory.remove(&name);
        }
        self.directory.rename(&name, &file_name(end))?;
        self.end.store(end + 1, SeqCst);
        Ok(())
    }

    pub(super) fn note_journal_result<T>(&self, result: Result<T, Error>) -> Result<Option<T>, Error> {
        note_space(&self.journal_out_of_space, result)
    }

    pub(crate) fn note_mover_result<T>(&self, result: Result<T, Error>) -> Result<Option<T>, Error> {
        note_space(&self.mover_out_of_space, result)
    }
}

/// Turns a full disk into `None`, since it refuses writes and does not stop the node.
fn note_space<T>(out_of_space: &AtomicBool, result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Ok(value) => {
            if out_of_space.swap(false, SeqCst) {
                tracing::info!("the disk has space again");
            }
            Ok(Some(value))
        }
        Err(error @ Error::DiskFull { .. }) => {
            if !out_of_space.swap(true, SeqCst) {
                tracing::error!("{error}. Writes are refused until then, and reads go on");
            }
            Ok(None)
        }
        Err(error) => Err(error),
    }
}
