//! Watches what every replica writes to its journal, for entries on which two of them differ.

use std::collections::BTreeMap;

use rules::controller::ReplicaId;
use store::{Frame, GroupId, Kind, Payload};

use crate::invariant::{Checked, require};

#[derive(Default)]
pub struct Ledger(BTreeMap<GroupId, GroupLedger>);

#[derive(Default)]
struct GroupLedger {
    /// By index and term.
    payloads: BTreeMap<(u64, u64), Payload>,
    /// The terms of committed entries, by index.
    committed: BTreeMap<u64, u64>,
    /// The index and term of each entry that a directory has written since it last knew of a commit.
    tails: BTreeMap<ReplicaId, Vec<(u64, u64)>>,
}

impl Ledger {
    /// Returns whether the frame replaces entries.
    pub fn written(&mut self, directory: ReplicaId, frame: &Frame) -> Checked<bool> {
        let Frame { kind, group, term, index, ref payload } = *frame;
        let GroupLedger { payloads, committed, tails } = self.0.entry(group).or_default();
        let tail = tails.entry(directory).or_default();
        if kind == Kind::Entry {
            let first = payloads.entry((index, term)).or_insert_with(|| payload.clone());
            let is_same = (&first.head, first.body.len()) == (&payload.head, payload.body.len());
            require!(ReplicasAgree, is_same, "{group:?} has two entries {index} of term {term}");
            let (length, kept) = (tail.len(), tail.partition_point(|(earlier, _)| *earlier < index));
            tail.truncate(kept);
            tail.push((index, term));
            return Ok(kept < length);
        }
        // Only the last is judged, since a snapshot may have replaced those before it.
        let count = if kind == Kind::Commit { tail.partition_point(|(earlier, _)| *earlier <= index) } else { 0 };
        if let Some((_, term)) = tail.drain(..count).next_back().filter(|(last, _)| *last == index) {
            let first = *committed.entry(index).or_insert(term);
            require!(ReplicasAgree, first == term, "{group:?} has committed entry {index} in terms {first} and {term}");
        }
        Ok(false)
    }

    /// A write that a crash interrupted may have reached the disk or not.
    pub fn restarted(&mut self, directory: ReplicaId) {
        self.0.values_mut().for_each(|group| drop(group.tails.remove(&directory)));
    }
}
