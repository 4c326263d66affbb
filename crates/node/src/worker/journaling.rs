//! Follows a worker's frames into the journal, and out of it again.

use std::collections::VecDeque;

use store::{Frame, GroupHandover, GroupId, Handover, Moved, Place};

use super::Worker;
use crate::{Reply, group::SNAPSHOT_MARK};

/// A follower takes no more records while this much waits for the disk. Its leader sends them again.
const BACKLOG_BYTES: usize = 32 << 20;
/// How long the mover waits for entries to commit, before it carries them.
const COLLECT_TICKS: u64 = 2;

/// The frames that are on their way to the disk.
#[derive(Default)]
pub struct InJournal {
    /// Each one's group, and whether it is the mark before a snapshot.
    frames: VecDeque<(GroupId, bool)>,
    bytes: usize,
}

impl InJournal {
    pub fn add(&mut self, frames: &[Frame]) {
        self.frames.extend(frames.iter().map(|frame| (frame.group, (frame.kind, frame.index) == SNAPSHOT_MARK)));
        self.bytes += frames.iter().map(Frame::length).sum::<usize>();
    }

    pub fn is_backed_up(&self) -> bool {
        self.bytes > BACKLOG_BYTES
    }
}

/// The mover's request, while it waits.
pub struct Collection {
    through_journal_file: u64,
    reply: Reply<Option<Handover>>,
    laggards: Vec<GroupId>,
    until_tick: u64,
}

impl Worker {
    pub(super) fn persisted(&mut self, place: Place) {
        let (id, is_mark) = self.in_journal.frames.pop_front().expect("only frames that were sent are persisted");
        self.in_journal.bytes -= place.length as usize;
        let mut has_installed = false;
        self.touch(id, |group, node| match is_mark {
            true => has_installed = group.marked(node, place),
            // A blank member writes nothing, so this is from the one that was here before.
            false if group.replica.consensus.is_blank() => {}
            false => group.persisted(place),
        });
        if has_installed {
            self.forgotten.remove(&id);
        }
    }

    pub(super) fn collect(&mut self, through_journal_file: u64, reply: Reply<Option<Handover>>) {
        let concerned = self.unmoved.iter().chain(&self.touched).copied();
        let laggards = if self.node.cluster.info.is_some() { concerned.collect() } else { Vec::new() };
        self.collection =
            Some(Collection { through_journal_file, reply, laggards, until_tick: self.node.ticks + COLLECT_TICKS });
    }

    /// Call once the groups have settled.
    pub(super) fn answer_collection(&mut self) {
        let (groups, ticks) = (&self.groups, self.node.ticks);
        let is_due = |collection: &mut Collection| {
            let file = collection.through_journal_file;
            collection.laggards.retain(|id| groups.get(id).is_some_and(|group| group.is_about_to_apply(file)));
            collection.laggards.is_empty() || ticks >= collection.until_tick
        };
        let Some(Collection { through_journal_file, reply, .. }) = self.collection.take_if(is_due) else { return };
        let handover = (self.dormant.is_empty() && self.node.fault.is_none()).then(|| Handover {
            groups: self.hand_over(through_journal_file),
            forgotten: self.forgotten.iter().copied().collect(),
        });
        self.node.effects.answers.push(Box::new(|| reply(handover)));
    }

    fn hand_over(&mut self, through_journal_file: u64) -> Vec<GroupHandover> {
        debug_assert!(self.groups.iter().all(|(id, group)| self.unmoved.contains(id) || !group.concerns_mover()));
        let mut handed = Vec::new();
        self.unmoved.retain(|id| {
            let Some(group) = self.groups.get_mut(id) else { return false };
            group.is_unmoved = group.concerns_mover();
            handed.extend(group.hand_over(through_journal_file));
            group.is_unmoved
        });
        handed
    }

    pub(super) fn moved(&mut self, moved: &Moved) {
        for (id, stored) in &moved.groups {
            self.touch(*id, |group, node| group.moved(node, moved.through_journal_file, stored.as_ref()));
        }
        for id in &moved.forgotten {
            self.forgotten.remove(id);
        }
    }
}
