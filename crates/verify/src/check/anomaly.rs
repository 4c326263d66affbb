use std::collections::BTreeMap;

use crate::Workload;

const EXAMPLES: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Anomaly {
    Duplicate,
    Lost,
    Unseen,
    ConflictingOffset,
    WrongOffset,
    Phantom,
    AbortedRead,
    UncommittedRead,
    SkippedPoll,
    BackwardPoll,
    ReorderedSend,
    CircularFlow,
    TornTransaction,
    ProcessedTwice,
    NeverProcessed,
    RepeatedId,
    HangingTransaction,
}

impl Anomaly {
    /// Each with its name in reports, and its meaning.
    pub const ALL: [(Self, &str, &str); 17] = [
        (Self::Duplicate, "duplicate", "A record that was sent once is stored twice"),
        (Self::Lost, "lost", "A record that was acknowledged or read is gone"),
        (Self::Unseen, "unseen", "An acknowledged record lies beyond all that can be read"),
        (Self::ConflictingOffset, "conflicting_offset", "One offset holds two records"),
        (Self::WrongOffset, "wrong_offset", "A record is not where it was acknowledged"),
        (Self::Phantom, "phantom", "A record was read that nobody sent there"),
        (Self::AbortedRead, "aborted_read", "A record that was aborted or refused was read"),
        (Self::UncommittedRead, "uncommitted_read", "A record was read before its commit was asked for"),
        (Self::SkippedPoll, "skipped_poll", "A consumer jumped over a record"),
        (Self::BackwardPoll, "backward_poll", "A consumer went back without a seek or a rebalance"),
        (Self::ReorderedSend, "reordered_send", "A producer's records are stored out of order"),
        (Self::CircularFlow, "circular_flow", "Transactions read each other's records in a circle"),
        (Self::TornTransaction, "torn_transaction", "Only a part of a transaction took effect"),
        (Self::ProcessedTwice, "processed_twice", "One input has two outputs"),
        (Self::NeverProcessed, "never_processed", "The group has passed an input that has no output"),
        (Self::RepeatedId, "repeated_id", "Two records with one message id are stored"),
        (Self::HangingTransaction, "hanging_transaction", "A transaction blocks readers long after its timeout"),
    ];
}

#[derive(Debug, Default)]
pub struct Finding {
    pub count: u64,
    /// Of the first few cases.
    pub evidence: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Findings(BTreeMap<(Anomaly, Workload), Finding>);

impl Findings {
    pub fn add(&mut self, anomaly: Anomaly, workload: Workload, evidence: impl FnOnce() -> String) {
        let finding = self.0.entry((anomaly, workload)).or_default();
        finding.count += 1;
        if finding.evidence.len() < EXAMPLES {
            finding.evidence.push(evidence());
        }
    }

    pub fn of(&self, anomaly: Anomaly) -> impl Iterator<Item = (Workload, &Finding)> {
        self.0.iter().filter(move |((kind, _), _)| *kind == anomaly).map(|((_, workload), found)| (*workload, found))
    }

    pub fn count(&self, anomaly: Anomaly) -> u64 {
        self.of(anomaly).map(|(_, finding)| finding.count).sum()
    }

    pub fn count_in(&self, workload: Workload) -> u64 {
        self.0.iter().filter(|((_, of), _)| *of == workload).map(|(_, finding)| finding.count).sum()
    }

    pub fn total(&self) -> u64 {
        self.0.values().map(|finding| finding.count).sum()
    }
}
