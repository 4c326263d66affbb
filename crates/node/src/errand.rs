//! Work that a group needs done elsewhere, since a worker never waits for the disk or for a compressor.

use bytes::Bytes;
use rules::{controller::ReplicaId, partition::Thinned};
use store::{
    EntryPlan, FileId, Findings, GroupId, Merge, Merged, ReadFailure, Reader, ReceivedLog, RunFailure, RunPart, Search,
    SegmentEntries,
};
use wire::batch::ValidBatch;

use crate::Event;

pub struct Errand {
    pub(crate) group: GroupId,
    /// Tells its outcome from that of one which the group has given up.
    pub(crate) ticket: u64,
    pub(crate) work: Work,
}

pub(crate) enum Work {
    ReadFor(ReplicaId, EntryPlan),
    ReadIdsFor(ReplicaId, RunPart),
    Receive(ReceivedLog, SegmentEntries),
    ReceiveIds(ReceivedLog, Bytes),
    Search(Search),
    Thin(ValidBatch, Vec<i32>),
    Merge(Merge),
}

pub struct Done {
    pub(crate) ticket: u64,
    pub(crate) outcome: Outcome,
}

pub(crate) enum Outcome {
    ReadFor(ReplicaId, Result<Option<SegmentEntries>, ReadFailure>),
    ReadIdsFor(ReplicaId, Result<Bytes, RunFailure>),
    Received(ReceivedLog, Result<(), store::Error>),
    Searched(Result<Findings, RunFailure>),
    Thinned(Thinned),
    Merged(Result<Merged, RunFailure>),
}

impl Done {
    /// What it wrote.
    pub(crate) fn files(&self) -> Vec<FileId> {
        match &self.outcome {
            Outcome::Received(log, _) => log.file_ids(),
            Outcome::Merged(Ok(merged)) => vec![merged.id().into()],
            _ => Vec::new(),
        }
    }
}

impl Errand {
    /// Cuts a read for a follower down towards this. The follower then asks for the rest.
    pub fn shorten(&mut self, piece_bytes: usize) {
        if let Work::ReadFor(_, plan) = &mut self.work {
            plan.shorten(piece_bytes);
        }
    }

    /// Blocks. The event is for the worker that owns the group.
    pub fn run(self, reader: &Reader) -> (GroupId, Event) {
        let outcome = match self.work {
            Work::ReadFor(follower, plan) => Outcome::ReadFor(follower, reader.read_entries(&plan)),
            Work::ReadIdsFor(follower, part) => Outcome::ReadIdsFor(follower, reader.read_part(part)),
            Work::Receive(mut log, entries) => {
                let written = reader.rewriter().receive(&mut log, &entries);
                Outcome::Received(log, written)
            }
            Work::ReceiveIds(mut log, blocks) => {
                let written = reader.rewriter().receive_ids(&mut log, &blocks);
                Outcome::Received(log, written)
            }
            Work::Search(search) => Outcome::Searched(reader.search(search)),
            Work::Thin(batch, positions) => Outcome::Thinned(Thinned::new(&batch, positions)),
            Work::Merge(merge) => Outcome::Merged(reader.rewriter().merge(merge)),
        };
        (self.group, Event::Done(self.group, Box::new(Done { ticket: self.ticket, outcome })))
    }
}
