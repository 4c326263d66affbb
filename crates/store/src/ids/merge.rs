//! Keeps the runs few, since a search looks into every one.

use std::ops::Range;

use super::{
    IdEntry, IdIndex, RunFailure, RunId,
    blocks::{self, STEP_BLOCKS},
    entry::Fates,
    run::{Run, RunFile, RunWriter},
};
use crate::{
    disk::{Access, Directory, OpenFile},
    rewriter::Rewriter,
    segment,
};

/// Fewer at a time would copy each entry more often, and more would leave more runs to search.
const LEAST_RUNS: usize = 4;
const MOST_RUNS: usize = 16;
/// A run holds at most this part of all entries. So that much outlives its time on the disk, and
/// that much more memory is taken while a merge builds its filter.
const SHARES: usize = 4;
/// Up to this size that matters less than the count of files.
const SMALL_ENTRIES: usize = 1 << 16;
/// A filter counts in 32 bits.
const MOST_ENTRIES: usize = 1 << 30;

pub struct Merge {
    inputs: Vec<RunFile>,
    fates: Fates,
    output: RunId,
}

pub struct Merged {
    inputs: Vec<RunId>,
    output: Run,
}

impl Merged {
    pub fn id(&self) -> RunId {
        self.output.file.id
    }
}

/// The newest stretch in which no run is much larger than all the newer ones together.
fn stretch_to_merge(sizes: &[Option<usize>]) -> Option<Range<usize>> {
    let limit = (sizes.iter().flatten().sum::<usize>() / SHARES).clamp(SMALL_ENTRIES, MOST_ENTRIES);
    (LEAST_RUNS..=sizes.len()).rev().find_map(|end| {
        let mut sum = 0;
        let joining = sizes[..end].iter().rev().take(MOST_RUNS).map_while(|size| *size).take_while(|&size| {
            let joins = (sum == 0 || size <= sum + sum / 2) && sum + size <= limit;
            sum += size;
            joins
        });
        Some(end - joining.count()..end).filter(|stretch| stretch.len() >= LEAST_RUNS)
    })
}

impl IdIndex {
    fn stretch_to_merge(&self) -> Option<Range<usize>> {
        stretch_to_merge(&Vec::from_iter(self.runs.iter().map(|run| (!run.is_damaged).then_some(run.file.entries))))
    }

    pub fn wants_merge(&self) -> bool {
        self.stretch_to_merge().is_some()
    }

    pub fn plan_merge(&mut self) -> Option<Merge> {
        let inputs = self.runs[self.stretch_to_merge()?].iter().map(|run| run.file.clone()).collect();
        Some(Merge { inputs, fates: self.fates.clone(), output: self.new_run_id() })
    }

    /// The next handover makes the swap durable. If an input is gone, the new file is returned for deletion.
    pub fn merged(&mut self, Merged { inputs, output }: Merged) -> Result<(), RunId> {
        let are_inputs = |runs: &[Run]| runs.iter().map(|run| &run.file.id).eq(&inputs);
        let first = self.runs.windows(inputs.len()).position(are_inputs).ok_or(output.file.id)?;
        self.runs.splice(first..first + inputs.len(), [output]);
        self.replaced.extend(inputs);
        self.forget_unused_outcomes();
        Ok(())
    }
}

struct Input<'a> {
    run: &'a RunFile,
    file: OpenFile,
    next_block: u64,
    unread: usize,
    /// Read, and not yet merged.
    entries: Vec<IdEntry>,
}

impl<'a> Input<'a> {
    fn open(directory: &Directory, run: &'a RunFile) -> Result<Self, RunFailure> {
        let file = directory.open(&run.id.name(), Access::Blocks).map_err(run.id.failure())?;
        Ok(Self { run, file, next_block: 0, unread: run.entries, entries: Vec::new() })
    }

    fn refill(&mut self) -> Result<(), RunFailure> {
        if self.entries.is_empty() && self.unread > 0 {
            let numbers = self.next_block..self.run.entry_blocks().min(self.next_block + STEP_BLOCKS);
            self.next_block = numbers.end;
            let read = blocks::read(&self.file, self.run.salt, numbers).map_err(self.run.id.failure())?;
            blocks::items(&read).for_each(|bytes| self.entries.push(IdEntry::from_bytes(bytes)));
            self.entries.truncate(self.unread);
            self.unread -= self.entries.len();
        }
        Ok(())
    }
}

impl Rewriter {
    /// Writes one durable run of those entries that still count.
    pub fn merge(&self, Merge { inputs: runs, fates, output }: Merge) -> Result<Merged, RunFailure> {
        let (directory, most_entries) = (&self.directory, runs.iter().map(|run| run.entries).sum());
        let mut inputs = runs.iter().map(|run| Input::open(directory, run)).collect::<Result<Vec<_>, _>>()?;
        let run = RunWriter::write(directory, output, most_entries, output.failure(), |writer| {
            let mut slice = Vec::new();
            loop {
                inputs.iter_mut().try_for_each(Input::refill)?;
                let ends = inputs.iter().filter_map(|input| input.entries.last());
                let Some(through) = ends.map(|entry| entry.digest).min() else { return Ok(()) };
                for Input { entries, .. } in &mut inputs {
                    let count = entries.partition_point(|entry| entry.digest <= through);
                    slice.extend(entries.drain(..count).filter_map(|entry| fates.settle(entry)));
                }
                // The stable sort finds the sorted stretches, and only merges them.
                slice.sort_by_key(|entry| entry.digest);
                writer.push(&slice).map_err(output.failure())?;
                slice.clear();
            }
        })?;
        directory.sync_folder(segment::FOLDER).inspect_err(|_| output.discard(directory)).map_err(output.failure())?;
        Ok(Merged { inputs: runs.iter().map(|run| run.id).collect(), output: run })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Adds runs of the given sizes and merges as told. Returns the most runs at a time, and the copies of each entry.
    fn grow(flushes: impl Iterator<Item = usize>, window: usize) -> (usize, f64) {
        let (mut sizes, mut most_runs, mut added, mut copied) = (Vec::new(), 0, 0, 0);
        for size in flushes {
            sizes.push(Some(size));
            added += size;
            while let Some(stretch) = stretch_to_merge(&sizes) {
                let sum: usize = sizes[stretch.clone()].iter().flatten().sum();
                assert!(sum <= SMALL_ENTRIES.max(sizes.iter().flatten().sum::<usize>() / SHARES));
                copied += sum;
                sizes.splice(stretch, [Some(sum)]);
            }
            while sizes[1..].iter().flatten().sum::<usize>() >= window {
                sizes.remove(0);
            }
            most_runs = most_runs.max(sizes.len());
        }
        (most_runs, copied as f64 / added as f64)
    }

    #[test]
    fn runs_stay_few_and_entries_are_copied_seldom() {
        let uneven = (0..20_000).map(|round| 200 + round * 7919 % 30_000);
        for (runs, copies) in [
            grow(std::iter::repeat_n(130_000, 400), usize::MAX),
            grow(std::iter::repeat_n(130_000, 4000), 50_000_000),
            grow(uneven, 100_000_000),
        ] {
            assert!(runs <= 28 && copies <= 7.0, "{runs} runs, {copies} copies");
        }
    }

    #[test]
    fn a_damaged_run_is_left_out() {
        assert_eq!(stretch_to_merge(&[Some(9), Some(9), None, Some(9), Some(9)]), None);
        assert_eq!(stretch_to_merge(&[Some(9), Some(9), Some(9), Some(9), None]), Some(0..4));
    }
}
