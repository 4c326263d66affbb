//! What a run came across, so that tests can show that they reach what they are about.

use std::collections::BTreeMap;

use wire::ErrorCode;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Milestone {
    Started,
    StoppedWhileRecovering,
    JournalFull,
    StartedWithFullJournal,
    FilesMoved,
    MoverFoundDiskFull,
    SegmentsDeleted,
    SegmentsRewritten,
    StalePlan,
    LateRequest,
    BatchAcknowledged,
    ResendAcknowledged,
    Refused(ErrorCode),
    Committed {
        second_version: bool,
    },
    Aborted {
        second_version: bool,
    },
    OffsetsStaged,
    Abandoned,
    AbortedByOperator,
    Zombie,
    EndFromOlderConnection,
    OffsetsFromOlderConnection,
    AbortedBatchSkipped,
    CompactedGapRead,
    DuplicateDropped,
    IdsWritten,
    RecordsDeleted,
    TopicDeleted,
    PartitionAdded,
    /// An entry that waited for a quorum has outlived its journal file.
    EntriesCarried,
    /// A leader has replaced entries that a follower had stored.
    EntriesReplaced,
    /// Entries were read from the disk for a follower, or a piece of a snapshot was written.
    ErrandRun,
    SnapshotStored,
    /// A checkpoint was stored as the steps since the one before it.
    CheckpointContinued,
    /// A journal file stayed as a bulk file.
    WrittenOnce,
    DiskWiped,
    BitFlipped,
    DirectorySetAside,
    NodeAdded,
    NodeRemoved,
    LoneNodeGrown,
    PartitionReassigned,
    StoppedGracefully,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Report {
    pub steps: u64,
    pub milestones: BTreeMap<Milestone, u64>,
}

impl Report {
    pub fn add(&mut self, other: &Self) {
        self.steps += other.steps;
        for (milestone, count) in &other.milestones {
            *self.milestones.entry(*milestone).or_default() += count;
        }
    }

    pub fn count(&self, milestone: Milestone) -> u64 {
        self.milestones.get(&milestone).copied().unwrap_or_default()
    }
}
