//! Finds digests: in memory where that settles it, and otherwise with a read of the runs concerned.

use std::collections::BTreeMap;

use super::{
    IdEntry, IdIndex, RunFailure,
    blocks::{self, items_per_block},
    entry::ENTRY_BYTES,
    run::Run,
};
use crate::{
    disk::{Access, Directory},
    error::Error,
    reader::Reader,
};

/// An entry, with the position of its digest among those that were sought.
type Found = (usize, IdEntry);

/// What runs were found to hold, by their numbers.
#[derive(Default)]
pub struct Findings(BTreeMap<u64, Vec<Found>>);

/// The runs that must be read before there is an answer.
pub struct Search {
    runs: Vec<Run>,
    digests: Vec<u128>,
    findings: Findings,
}

impl IdIndex {
    /// The entries that count now, by position. `findings` must be of a search for the same digests.
    pub fn find(&self, digests: Vec<u128>, findings: &mut Findings) -> Result<Vec<Found>, Search> {
        let (mut found, mut unread) = (Vec::new(), Vec::new());
        for run in &self.runs {
            match (findings.0.get(&run.file.id.number), run.filter()) {
                (Some(read), _) => found.extend(read),
                (None, Some(filter)) => {
                    let mut may_hold = false;
                    filter.candidates(&digests, |_, _| may_hold = true);
                    unread.extend(may_hold.then(|| run.clone()));
                }
                (None, None) => unread.push(run.clone()),
            }
        }
        if !unread.is_empty() {
            return Err(Search { runs: unread, digests, findings: std::mem::take(findings) });
        }
        for table in self.tables().filter(|table| !table.is_empty()) {
            found.extend(digests.iter().enumerate().filter_map(|(at, digest)| Some((at, table.get(*digest)?))));
        }
        found.retain_mut(|(_, entry)| self.fates.settle(*entry).map(|settled| *entry = settled).is_some());
        found.sort_unstable_by_key(|(position, _)| *position);
        Ok(found)
    }
}

impl Reader {
    /// Call [`IdIndex::find`] again with the result, since the set may have changed meanwhile.
    pub fn search(&self, Search { runs, digests, mut findings }: Search) -> Result<Findings, RunFailure> {
        for run in runs {
            let found = search_run(self.directory(), &run, &digests).map_err(run.file.id.failure())?;
            findings.0.insert(run.file.id.number, found);
        }
        Ok(findings)
    }
}

fn search_run(directory: &Directory, run: &Run, digests: &[u128]) -> Result<Vec<Found>, Error> {
    let mut candidates = Vec::new();
    run.load_filter(directory)?.candidates(digests, |position, rank| candidates.push((rank, position)));
    candidates.sort_unstable();
    // Through the page cache, since a long replay comes back to each block a hundred times.
    let file = directory.open(&run.file.id.name(), Access::Bytes)?;
    let (per_block, mut found) = (items_per_block(ENTRY_BYTES), Vec::new());
    for together in candidates.chunk_by(|(one, _), (other, _)| one / per_block == other / per_block) {
        let number = (together[0].0 / per_block) as u64;
        let block = blocks::read(&file, run.file.salt, number..number + 1)?;
        for &(rank, position) in together {
            let entry = IdEntry::from_bytes(block.as_chunks().0[rank % per_block]);
            found.extend((entry.digest == digests[position]).then_some((position, entry)));
        }
    }
    Ok(found)
}
