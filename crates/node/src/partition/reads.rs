//! What a reader may learn from a partition. It is all of one moment, and all committed.

use std::{cmp::Ordering, sync::Weak};

use rules::{
    Refusal,
    partition::{AbortedTransactions, Partition},
};
use store::{Log, ReadPlan};
use wire::ErrorCode;

use super::PartitionHost;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Isolation {
    ReadUncommitted,
    ReadCommitted,
}

/// A fetch that waits.
pub trait Watcher: Send + Sync {
    fn wake(&self);
}

/// One partition's answer to a fetch, but for reading the records.
#[derive(Debug, Clone)]
pub struct Fetched {
    pub start_offset: i64,
    pub high_watermark: i64,
    pub last_stable_offset: i64,
    pub plan: Option<ReadPlan>,
    pub aborted: AbortedTransactions,
}

pub struct PartitionState<'a> {
    pub committed: &'a Partition,
    pub log: &'a Log,
    pub leader_epoch: i32,
    watchers: &'a mut Vec<Weak<dyn Watcher>>,
}

impl<'a> PartitionState<'a> {
    pub(super) fn new(host: &'a mut PartitionHost, leader_epoch: i32) -> Self {
        Self { committed: &host.committed, log: &host.log, leader_epoch, watchers: &mut host.watchers }
    }

    /// A client that names no epoch sends a negative one.
    pub fn check_leader_epoch(&self, believed: i32) -> Result<(), Refusal> {
        match believed.cmp(&self.leader_epoch) {
            Ordering::Less if believed >= 0 => {
                Err(Refusal::new(ErrorCode::FENCED_LEADER_EPOCH, "the leader epoch is old"))
            }
            Ordering::Greater => {
                Err(Refusal::new(ErrorCode::UNKNOWN_LEADER_EPOCH, "the leader epoch is not known yet"))
            }
            _ => Ok(()),
        }
    }

    pub fn readable_end(&self, isolation: Isolation) -> i64 {
        match isolation {
            Isolation::ReadUncommitted => self.committed.high_watermark(),
            Isolation::ReadCommitted => self.committed.last_stable_offset(),
        }
    }

    pub fn fetch(&self, offset: i64, isolation: Isolation, max_bytes: usize) -> Result<Fetched, Refusal> {
        let (start_offset, high_watermark) = (self.committed.start_offset(), self.committed.high_watermark());
        if !(start_offset..=high_watermark).contains(&offset) {
            return Err(Refusal::new(ErrorCode::OFFSET_OUT_OF_RANGE, "the offset is outside the log"));
        }
        Ok(Fetched {
            start_offset,
            high_watermark,
            last_stable_offset: self.committed.last_stable_offset(),
            plan: self.log.plan(offset, self.readable_end(isolation), max_bytes),
            aborted: self.committed.aborted().clone(),
        })
    }

    /// Wakes `watcher` once, at the next change.
    pub fn watch(&mut self, watcher: Weak<dyn Watcher>) {
        // Fetches of an idle partition time out and leave theirs behind.
        if self.watchers.len() == self.watchers.capacity() {
            self.watchers.retain(|watcher| watcher.strong_count() > 0);
            self.watchers.reserve(self.watchers.len());
        }
        self.watchers.push(watcher);
    }
}
