//! Copies the runs of a snapshot from a leader to a follower, block for block.

use std::ops::Range;

use bytes::{BufMut, Bytes};
use serde::{Deserialize, Serialize};

use super::{IdIndex, RunFailure, RunId, StoredIds, blocks};
use crate::{
    blocks::{BLOCK_BYTES, aligned},
    disk::{Access, Directory},
    error::Error,
    reader::Reader,
    segment,
};

const PART_BLOCKS: u64 = 512;

/// Some blocks of one of the leader's runs, as a follower asks for them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunPlace {
    number: u64,
    salt: u64,
    first_block: u64,
    blocks: u64,
}

/// The same, once the leader has agreed.
pub struct RunPart {
    run: RunId,
    salt: u64,
    blocks: Range<u64>,
}

impl RunPart {
    pub fn bytes(&self) -> usize {
        (self.blocks.end - self.blocks.start) as usize * BLOCK_BYTES
    }
}

impl IdIndex {
    /// None if the file is gone.
    pub fn plan_copy(&self, RunPlace { number, salt, first_block, blocks }: RunPlace) -> Option<RunPart> {
        let run = RunId { log: self.name, number };
        let blocks = first_block..first_block.checked_add(blocks.min(PART_BLOCKS))?;
        (self.holds(run) || self.replaced.contains(&run)).then_some(RunPart { run, salt, blocks })
    }
}

impl Reader {
    pub fn read_part(&self, RunPart { run, salt, blocks }: RunPart) -> Result<Bytes, RunFailure> {
        let file = self.directory().open(&run.name(), Access::Blocks);
        file.and_then(|file| blocks::read(&file, salt, blocks)).map_err(run.failure())
    }
}

#[derive(Debug)]
pub(crate) struct ReceivedIds {
    /// Under the leader's names.
    offered: StoredIds,
    first_number: u64,
    whole_runs: usize,
    next_block: u64,
}

impl ReceivedIds {
    pub fn new(offered: StoredIds, first_number: u64) -> Self {
        Self { offered, first_number, whole_runs: 0, next_block: 0 }
    }

    /// The follower may hold a damaged copy under the leader's name.
    fn own_id(&self, position: usize) -> RunId {
        RunId { number: self.first_number + position as u64, ..self.offered.runs[position].id }
    }

    pub fn run_ids(&self) -> impl Iterator<Item = RunId> {
        (0..self.offered.runs.len()).map(|position| self.own_id(position))
    }

    pub fn next_place(&self) -> Option<RunPlace> {
        let run = self.offered.runs.get(self.whole_runs)?;
        let blocks = PART_BLOCKS.min(run.blocks() - self.next_block);
        Some(RunPlace { number: run.id.number, salt: run.salt, first_block: self.next_block, blocks })
    }

    /// Takes the blocks at [`Self::next_place`].
    pub fn write(&mut self, directory: &Directory, blocks: &[u8]) -> Result<(), Error> {
        let file = directory.open_or_create(&self.own_id(self.whole_runs).name(), Access::Blocks)?;
        let mut buffer = aligned(blocks.len());
        buffer.put_slice(blocks);
        file.write_at(&buffer, self.next_block * BLOCK_BYTES as u64)?;
        self.next_block += (blocks.len() / BLOCK_BYTES) as u64;
        if self.next_block == self.offered.runs[self.whole_runs].blocks() {
            file.sync()?;
            directory.sync_folder(segment::FOLDER)?;
            (self.whole_runs, self.next_block) = (self.whole_runs + 1, 0);
        }
        Ok(())
    }

    pub fn finish(mut self) -> StoredIds {
        assert_eq!(self.whole_runs, self.offered.runs.len(), "a snapshot is installed only when it is whole");
        for position in 0..self.whole_runs {
            self.offered.runs[position].id = self.own_id(position);
        }
        self.offered
    }
}
