//! Carries out read plans. Every byte that comes from the disk is verified first.

use std::{
    ops::{ControlFlow, Range},
    sync::Arc,
};

use bytes::Bytes;
use wire::batch::BatchHeader;

use crate::{
    bulk,
    disk::{Access, Directory},
    error::Error,
    frame::{self, FrameView, GroupId},
    journal::{self, JournalFiles, Place},
    log::{Extent, ReadPlan},
    rewriter::Rewriter,
    segment::{self, Index, SegmentFile, SegmentId},
};

/// Journal entries this close together are fetched in one read, up to `JOURNAL_READ_BYTES`.
const JOURNAL_GAP_BYTES: u64 = 64 << 10;
const JOURNAL_READ_BYTES: u64 = 1 << 20;
const SCAN_BYTES: usize = 256 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Segment(SegmentId),
    Journal(Place),
}

/// Either the plan went stale or the source is damaged. [`crate::Log::holds`] tells which.
#[derive(Debug)]
pub struct ReadFailure {
    pub source: Source,
    /// Reading can go on from here.
    pub resume_offset: i64,
    pub error: Error,
}

/// Whole record batches in log order.
#[derive(Debug, Default)]
pub struct Batches {
    pub batches: Vec<Bytes>,
    pub bytes: usize,
    /// After the last batch.
    pub end_offset: i64,
}

struct Collector<'a> {
    plan: &'a ReadPlan,
    max_bytes: usize,
    first_may_exceed: bool,
    read: Batches,
}

impl<'a> Collector<'a> {
    fn new(plan: &'a ReadPlan, from_offset: i64, max_bytes: usize, first_may_exceed: bool) -> Self {
        Self { plan, max_bytes, first_may_exceed, read: Batches { end_offset: from_offset, ..Batches::default() } }
    }

    fn fits(&self, bytes: usize) -> bool {
        self.read.bytes + bytes <= self.max_bytes || (self.first_may_exceed && self.read.bytes == 0)
    }

    /// Counts the frame's batch as read, if it is wanted. Breaks at the first that is too late or too large.
    fn count(&mut self, frame: &FrameView<'_>) -> ControlFlow<(), bool> {
        let Some(header) = frame.batch_header().filter(|header| header.end_offset() > self.read.end_offset) else {
            return ControlFlow::Continue(false);
        };
        if header.base_offset >= self.plan.until_offset || !self.fits(header.total_bytes()) {
            return ControlFlow::Break(());
        }
        self.read.bytes += header.total_bytes();
        self.read.end_offset = header.end_offset();
        ControlFlow::Continue(true)
    }

    /// Takes one of the wanted entries.
    fn take(&mut self, bytes: &Bytes) {
        let frame = FrameView::trusted(bytes).expect("it was verified, or never left memory");
        if self.count(&frame) == ControlFlow::Continue(true) {
            self.read.batches.push(bytes.slice_ref(frame.batch().expect("it is no reference").1));
        }
    }

    /// The planned journal entries that come next and fit.
    fn wanted_extents(&self) -> &'a [Extent] {
        let extents = &self.plan.journal;
        let extents = &extents[extents.partition_point(|extent| extent.end_offset <= self.read.end_offset)..];
        let mut earlier_bytes = 0;
        let fitting = extents.iter().take_while(|extent| {
            let is_first = earlier_bytes == 0;
            earlier_bytes += extent.batch_bytes as usize;
            if is_first { self.fits(earlier_bytes) } else { self.read.bytes + earlier_bytes <= self.max_bytes }
        });
        &extents[..fitting.count()]
    }

    fn unread_file(&self) -> Option<&'a SegmentFile> {
        self.plan.file.as_ref().filter(|file| self.read.end_offset < file.span.end_offset)
    }
}

#[derive(Clone)]
pub struct Reader {
    pub(crate) journal: Arc<JournalFiles>,
    pub(crate) directory: Directory,
}

impl Reader {
    pub(crate) fn directory(&self) -> &Directory {
        &self.directory
    }

    pub fn rewriter(&self) -> Rewriter {
        Rewriter { directory: self.directory().clone() }
    }

    /// Like [`Self::read`], if it can be done without IO.
    pub fn read_from_memory(&self, plan: &ReadPlan, max_bytes: usize, first_may_exceed: bool) -> Option<Batches> {
        let mut collector = Collector::new(plan, plan.from_offset, max_bytes, first_may_exceed);
        if collector.unread_file().is_some() {
            return None;
        }
        let extents = collector.wanted_extents();
        (self.visit_tail(extents, |bytes| collector.take(&bytes)) == extents.len()).then_some(collector.read)
    }

    /// Reads up to `max_bytes`. If it gets anything, a failure further on waits for the next read.
    pub fn read(&self, plan: &ReadPlan, max_bytes: usize, first_may_exceed: bool) -> Result<Batches, ReadFailure> {
        self.collect(Collector::new(plan, plan.from_offset, max_bytes, first_may_exceed))
    }

    /// Reads the segments of several plans, each up to its number of bytes. Partitions that were written together lie
    /// together in bulk files, so this takes far fewer reads than one plan after the other.
    pub fn read_segments(&self, plans: &[(ReadPlan, usize)]) -> Result<Vec<Batches>, Error> {
        let (mut wanted, mut shares) = (Vec::new(), Vec::new());
        for (plan, max_bytes) in plans {
            let (collector, first) = (Collector::new(plan, plan.from_offset, *max_bytes, false), wanted.len());
            if let Some(file) = collector.unread_file() {
                self.choose_frames(file, &collector, &mut wanted, &mut 0)?;
            }
            shares.push((collector, first..wanted.len()));
        }
        bulk::resolve(self.directory(), &mut wanted)?;
        let collect = |(mut collector, share): (Collector, Range<usize>)| {
            wanted[share].iter().for_each(|entry| collector.take(entry));
            collector.read
        };
        Ok(shares.into_iter().map(collect).collect())
    }

    /// Visits the planned batches that hold a record as late as `min_timestamp`.
    pub fn scan(
        &self,
        plan: &ReadPlan,
        min_timestamp: i64,
        mut visit: impl FnMut(&BatchHeader, &[u8]) -> ControlFlow<()>,
    ) -> Result<(), ReadFailure> {
        let mut offset = plan.from_offset;
        if let Some(file) = &plan.file {
            let found = Index::open(self.directory(), plan.group, file).offset_before_time(min_timestamp);
            offset = offset.max(found.map_err(segment_failure(file, file.span.end_offset))?);
        }
        loop {
            let read = self.collect(Collector::new(plan, offset, SCAN_BYTES, true))?;
            if read.batches.is_empty() {
                return Ok(());
            }
            offset = read.end_offset;
            for batch in &read.batches {
                let header = BatchHeader::parse(batch).expect("it parsed when it was collected");
                if header.max_timestamp >= min_timestamp && visit(&header, batch).is_break() {
                    return Ok(());
                }
            }
        }
    }

    fn collect(&self, mut collector: Collector<'_>) -> Result<Batches, ReadFailure> {
        let mut outcome = Ok(());
        if let Some(file) = collector.unread_file() {
            outcome = self.collect_from_segment(file, &mut collector);
        }
        if collector.unread_file().is_none() {
            outcome = self.collect_from_journal(&mut collector);
        }
        match outcome {
            Err(failure) if collector.read.batches.is_empty() => Err(failure),
            _ => Ok(collector.read),
        }
    }

    fn collect_from_segment(&self, file: &SegmentFile, collector: &mut Collector<'_>) -> Result<(), ReadFailure> {
        let (mut wanted, mut resume_offset) = (Vec::new(), file.span.end_offset);
        let chosen = self.choose_frames(file, collector, &mut wanted, &mut resume_offset);
        let resolved = bulk::resolve(self.directory(), &mut wanted);
        wanted.iter().for_each(|entry| collector.take(entry));
        resolved.and(chosen).map_err(segment_failure(file, resume_offset))
    }

    /// Adds the segment's frames that `collector` would take next.
    fn choose_frames(
        &self,
        file: &SegmentFile,
        collector: &Collector<'_>,
        wanted: &mut Vec<Bytes>,
        resume_offset: &mut i64,
    ) -> Result<(), Error> {
        let group = collector.plan.group;
        let (range, next_marked_offset) =
            Index::open(self.directory(), group, file).range(collector.read.end_offset, collector.max_bytes)?;
        let opened = self.directory().open(&file.id.data_name(), Access::Blocks)?;
        let buffer = opened.read(range.clone())?;
        // A bad frame is reported only if nothing was collected, so it lies before the next mark.
        *resume_offset = next_marked_offset;
        let mut trial = Collector { read: Batches { batches: Vec::new(), ..collector.read }, ..*collector };
        segment::visit_frames(&opened, group, range.start, &buffer, |frame| {
            wanted.extend(trial.count(&frame)?.then(|| buffer.slice_ref(frame.bytes)));
            ControlFlow::Continue(())
        })
    }

    fn collect_from_journal(&self, collector: &mut Collector<'_>) -> Result<(), ReadFailure> {
        self.visit_journal(collector.plan.group, collector.wanted_extents(), |bytes| collector.take(&bytes))
    }

    /// Visits the first extents' frames as far as they are in memory, and returns how many that is.
    fn visit_tail(&self, extents: &[Extent], visit: impl FnMut(Bytes)) -> usize {
        let frames: Vec<Bytes> = {
            let tail = self.journal.tail();
            extents.iter().map_while(|extent| tail.frame(extent.place)).collect()
        };
        frames.into_iter().map(visit).count()
    }

    /// Visits each extent's frame, verified if it comes from the disk.
    pub(crate) fn visit_journal(
        &self,
        group: GroupId,
        mut extents: &[Extent],
        mut visit: impl FnMut(Bytes),
    ) -> Result<(), ReadFailure> {
        let mut failure = None;
        loop {
            // The mover may have carried a frame and freed its file while that was being read.
            let in_memory = self.visit_tail(extents, &mut visit);
            if let Some(failure) = failure.filter(|_| in_memory == 0) {
                return Err(failure);
            }
            extents = &extents[in_memory..];
            let Some(first) = extents.first() else { return Ok(()) };
            let neighbours = extents.windows(2).take_while(|pair| {
                let (before, next) = (pair[0].place, pair[1].place);
                next.file == before.file
                    && next.range().start - before.range().end <= JOURNAL_GAP_BYTES
                    && next.range().end - first.place.range().start <= JOURNAL_READ_BYTES
            });
            let run = &extents[..1 + neighbours.count()];
            let outcome = self.visit_run(group, run, |frame| {
                extents = &extents[1..];
                visit(frame);
            });
            failure = outcome.err().map(|error| journal_failure(&extents[0], error));
        }
    }

    /// Reads neighbours in one journal file at once.
    fn visit_run(&self, group: GroupId, run: &[Extent], mut visit: impl FnMut(Bytes)) -> Result<(), Error> {
        let (name, start) = (journal::file_name(run[0].place.file), run[0].place.range().start);
        let buffer = self.directory().open(&name, Access::Blocks)?.read(start..run[run.len() - 1].place.range().end)?;
        for extent in run {
            let position = extent.place.range().start;
            let frame = FrameView::verified(&buffer[(position - start) as usize..])
                .filter(|frame| (frame.group, frame.index) == (group, extent.index))
                .ok_or_else(|| self.directory().damage(&name, position, frame::MISMATCH))?;
            // A copy, since the buffer is mostly other partitions' records.
            visit(Bytes::copy_from_slice(frame.bytes));
        }
        Ok(())
    }
}

pub(crate) fn segment_failure(file: &SegmentFile, resume_offset: i64) -> impl Fn(Error) -> ReadFailure {
    move |error| ReadFailure { source: Source::Segment(file.id), resume_offset, error }
}

fn journal_failure(extent: &Extent, error: Error) -> ReadFailure {
    ReadFailure { source: Source::Journal(extent.place), resume_offset: extent.end_offset, error }
}
