//! What must hold in every run.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Invariant {
    /// What was acknowledged or read stays until it is deleted, so no answer came before its sync.
    /// A record is dropped only as the duplicate of an earlier one that has not aborted.
    NothingLost,
    /// However often a batch is sent, it has one offset, and no other batch has that offset.
    StoredOnce,
    /// Two committed records with one key and message id lie at least the window apart.
    IdStoredOnce,
    /// A producer's batches lie in the order of their sequences.
    StoredInOrder,
    /// Readers get the records that were sent.
    RecordsUnchanged,
    /// A producer that follows the protocol is never told "out of order".
    NoFalseGap,
    ProducerIdsNeverReused,
    /// The end of a log, and a group's offset, are never older than what a client knew when it asked.
    NoStaleAnswer,
    OneLeaderPerEpoch,
    /// No two replicas store different entries of one term at one index, or commit different ones.
    ReplicasAgree,
    /// A transaction's records, its offsets and the answer to its producer agree on one outcome.
    AllOrNothing,
    /// Nothing commits unless its producer asked for that before it was fenced.
    NoAbortedRead,
    /// Unless a node was stalled, every marker has landed when a commit is answered.
    CommitIsReadable,
    /// Once the faults have healed, every transaction ends.
    NoTransactionHangs,
    /// Deleted records and topics never come back. Their files are freed, as are those of forgotten ids.
    DeletedStaysDeleted,
    /// A node stops only for a fault that it was dealt, and then starts again.
    NodeRecovers,
    /// Once the faults have healed, every request is answered.
    Progress,
    /// Once the faults have healed, every group gets to its replicas, and all nodes know that they are in sync.
    MembershipSettles,
    /// With no client left, nodes send each other nothing but their heartbeats.
    IdleGroupsAreSilent,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{invariant:?} is violated: {evidence}")]
pub struct Violation {
    pub invariant: Invariant,
    pub evidence: String,
}

pub(crate) type Checked<T = ()> = Result<T, Violation>;

/// Returns a violation of the named invariant unless the condition holds.
macro_rules! require {
    ($invariant:ident, $condition:expr, $($evidence:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::invariant::violation!($invariant, $($evidence)+));
        }
    };
}

macro_rules! violation {
    ($invariant:ident, $($evidence:tt)+) => {
        $crate::Violation { invariant: $crate::Invariant::$invariant, evidence: format!($($evidence)+) }
    };
}

pub(crate) use {require, violation};
