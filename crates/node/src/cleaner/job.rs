//! One pass over one partition, a slice at a time: the rules judge, `wire` rewrites, the store writes.

use std::{collections::VecDeque, sync::Arc};

use rules::{
    partition::compaction::{Fate, Milestone, Pass, may_merge},
    settings::Settings,
};
use store::{Draft, Replacement, Rewriter, SegmentId, SettledSegment, StoredBatch, StoredBatches};
use wire::batch::{self, BatchError};

use crate::partition::for_rules;

/// Read between two looks at the clock and at the throttle.
const SLICE_BYTES: u64 = 256 << 10;

/// What a partition gives the cleaner. It stays valid whatever is appended meanwhile.
pub struct Plan {
    pub(crate) pass: Pass,
    /// From the log's start.
    pub(crate) segments: Vec<SettledSegment>,
    pub(crate) settings: Arc<Settings>,
}

/// A file to swap in, and what the partition knows from then on.
pub struct Swap {
    pub(crate) replacement: Replacement,
    pub(crate) milestone: Milestone,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error("a stored batch cannot be read: {0}")]
    Batch(#[from] BatchError),
}

#[derive(Default)]
pub struct Slice {
    /// Read and written.
    pub bytes: u64,
    pub swap: Option<Swap>,
}

struct Output {
    draft: Draft,
    /// The last batch judged, if it was removed.
    removed_last: Option<StoredBatch>,
}

pub struct Job {
    rewriter: Rewriter,
    pass: Pass,
    settings: Arc<Settings>,
    to_note: VecDeque<SettledSegment>,
    /// Begun once nothing is left to note.
    to_rewrite: VecDeque<SettledSegment>,
    /// What is left of the current segment.
    batches: Option<StoredBatches>,
    output: Option<Output>,
}

impl Job {
    pub fn new(rewriter: Rewriter, Plan { pass, segments, settings }: Plan) -> Self {
        let dirty = pass.dirty();
        let is_dirty = |segment: &SettledSegment| !dirty.is_empty() && segment.summary.end_offset > dirty.start;
        let to_note = segments.iter().copied().filter(is_dirty).collect();
        Self { rewriter, pass, settings, to_note, to_rewrite: segments.into(), batches: None, output: None }
    }

    /// The segment that it is reading, until it is done.
    pub fn current(&self) -> Option<SegmentId> {
        self.to_note.front().or(self.to_rewrite.front()).map(SettledSegment::id)
    }

    /// After a failure, drop the job. Its earlier swaps stand.
    pub fn work(&mut self, now_ms: i64) -> Result<Slice, Failure> {
        let mut slice = Slice::default();
        while slice.bytes < SLICE_BYTES && slice.swap.is_none() {
            match (self.to_note.front().copied(), self.to_rewrite.front().copied()) {
                (Some(segment), _) => self.note_next(&segment, &mut slice)?,
                (None, Some(segment)) => self.rewrite_next(&segment, &mut slice, now_ms)?,
                (None, None) => break,
            }
        }
        Ok(slice)
    }

    fn read_next(&mut self, segment: &SettledSegment, slice: &mut Slice) -> Result<Option<StoredBatch>, Failure> {
        let mut batches = self.batches.take().map_or_else(|| self.rewriter.read(segment), Ok)?;
        let next = batches.read_next()?;
        if let Some(stored) = &next {
            slice.bytes += stored.bytes.len() as u64;
            self.batches = Some(batches);
        }
        Ok(next)
    }

    fn note_next(&mut self, segment: &SettledSegment, slice: &mut Slice) -> Result<(), Failure> {
        match self.read_next(segment, slice)? {
            None => drop(self.to_note.pop_front()),
            Some(stored) if self.pass.note(&stored.header, &stored.bytes)?.is_break() => {
                self.to_note.clear();
                self.batches = None;
                self.to_rewrite.retain(|segment| segment.summary.base_offset < self.pass.dirty().end);
            }
            Some(_) => {}
        }
        Ok(())
    }

    fn rewrite_next(&mut self, segment: &SettledSegment, slice: &mut Slice, now_ms: i64) -> Result<(), Failure> {
        let mut output = match self.output.take() {
            Some(output) => output,
            None => Output { draft: self.rewriter.draft(segment)?, removed_last: None },
        };
        if let Some(stored) = self.read_next(segment, slice)? {
            let fate = self.pass.judge(&stored.header, &stored.bytes, now_ms)?;
            slice.bytes += output.add(stored, fate)?;
        } else if !self.merges_with_next(segment, &output) {
            let milestone = self.pass.milestone(segment.summary.end_offset);
            slice.swap = Some(Swap { replacement: output.finish(segment)?, milestone });
            self.to_rewrite.pop_front();
            return Ok(());
        } else {
            self.to_rewrite.pop_front();
        }
        self.output = Some(output);
        Ok(())
    }

    fn merges_with_next(&self, segment: &SettledSegment, output: &Output) -> bool {
        self.to_rewrite.get(1).is_some_and(|next| {
            may_merge(output.draft.batch_bytes(), &for_rules(segment.summary), &for_rules(next.summary), &self.settings)
        })
    }
}

impl Output {
    /// Returns the bytes written.
    fn add(&mut self, stored: StoredBatch, fate: Fate) -> Result<u64, Failure> {
        let earlier_bytes = self.draft.batch_bytes();
        self.removed_last = None;
        match fate {
            Fate::Keep => self.draft.keep(&stored)?,
            Fate::Remove => self.removed_last = Some(stored),
            Fate::Rewrite { survivors, new_horizon_ms } => {
                let retain = |horizon_ms| {
                    let mut survivors = survivors.iter();
                    batch::retain_records(&stored.bytes, horizon_ms, |_| survivors.next() == Some(&true))
                };
                // A batch with no room for a horizon keeps its tombstones, and holds up no other.
                self.draft.substitute(&stored, retain(new_horizon_ms).or_else(|_| retain(None))?)?;
            }
        }
        Ok(self.draft.batch_bytes() - earlier_bytes)
    }

    fn finish(mut self, last: &SettledSegment) -> Result<Replacement, store::Error> {
        if let Some(removed) = &self.removed_last {
            self.draft.substitute(removed, batch::placeholder(&removed.header))?;
        }
        self.draft.finish(last)
    }
}
