//! Every timeout of a shard in one ordered index, so that a group costs nothing until one is due.

use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timer {
    /// This member has been silent for too long.
    Session(String),
    /// This member id was handed out and never used.
    Invitation(String),
    /// A classic rebalance stops waiting for JoinGroup.
    Join,
    /// A classic rebalance stops waiting for SyncGroup.
    Sync,
    /// This member has not given up the partitions it was asked for.
    Revocation(String),
    /// Offsets, or the group itself, may have outlived their retention.
    Retention,
}

/// A group's id, and one of its timers.
type Key = (String, Timer);

#[derive(Default)]
pub struct Deadlines {
    due_ms: BTreeMap<Key, i64>,
    in_order: BTreeSet<(i64, Key)>,
}

impl Deadlines {
    pub fn set(&mut self, group_id: &str, timer: Timer, at_ms: i64) {
        let key = self.remove((group_id.to_owned(), timer));
        self.due_ms.insert(key.clone(), at_ms);
        self.in_order.insert((at_ms, key));
    }

    pub fn set_no_later_than(&mut self, group_id: &str, timer: Timer, at_ms: i64) {
        let key = (group_id.to_owned(), timer);
        if self.due_ms.get(&key).is_none_or(|&due_ms| at_ms < due_ms) {
            self.set(group_id, key.1, at_ms);
        }
    }

    pub fn cancel(&mut self, group_id: &str, timer: Timer) {
        self.remove((group_id.to_owned(), timer));
    }

    pub fn earliest_ms(&self) -> Option<i64> {
        self.in_order.first().map(|(at_ms, _)| *at_ms)
    }

    pub fn pop_due(&mut self, now_ms: i64) -> Option<Key> {
        if self.earliest_ms()? > now_ms {
            return None;
        }
        let (_, key) = self.in_order.pop_first()?;
        self.due_ms.remove(&key);
        Some(key)
    }

    /// Hands the key back, to save the caller a copy.
    fn remove(&mut self, key: Key) -> Key {
        let Some(at_ms) = self.due_ms.remove(&key) else {
            return key;
        };
        let entry = (at_ms, key);
        self.in_order.remove(&entry);
        entry.1
    }
}
