//! Disk work that a group needs done elsewhere, since a worker never waits.

use rules::controller::ReplicaId;
use store::{EntryPlan, GroupId, ReadFailure, Reader, ReceivedLog, SegmentEntries, SegmentId};

use crate::Event;

pub struct Errand {
    pub(crate) group: GroupId,
    /// Tells its outcome from that of one which the group has given up.
    pub(crate) ticket: u64,
    pub(crate) work: Work,
}

pub(crate) enum Work {
    ReadFor(ReplicaId, EntryPlan),
    Receive(ReceivedLog, SegmentEntries),
}

pub struct Done {
    pub(crate) ticket: u64,
    pub(crate) outcome: Outcome,
}

pub(crate) enum Outcome {
    ReadFor(ReplicaId, Result<Option<SegmentEntries>, ReadFailure>),
    Received(ReceivedLog, Result<(), store::Error>),
}

impl Done {
    /// What it wrote.
    pub(crate) fn files(&self) -> Vec<SegmentId> {
        if let Outcome::Received(log, _) = &self.outcome { log.segment_ids() } else { Vec::new() }
    }
}

impl Errand {
    /// Blocks on the disk. The event is for the worker that owns the group.
    pub fn run(self, reader: &Reader) -> (GroupId, Event) {
        let outcome = match self.work {
            Work::ReadFor(follower, plan) => Outcome::ReadFor(follower, reader.read_entries(&plan)),
            Work::Receive(mut log, entries) => {
                let written = reader.rewriter().receive(&mut log, &entries);
                Outcome::Received(log, written)
            }
        };
        (self.group, Event::Done(self.group, Box::new(Done { ticket: self.ticket, outcome })))
    }
}
