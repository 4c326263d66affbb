//! Whose message ids are merged next. One merge at a time bounds a worker's memory and open files.

use std::collections::{BTreeSet, VecDeque};

use store::{GroupId, IdIndex};

#[derive(Default)]
pub struct Merges {
    queue: VecDeque<GroupId>,
    queued: BTreeSet<GroupId>,
    pub is_busy: bool,
}

impl Merges {
    pub fn consider(&mut self, group: GroupId, ids: &IdIndex) {
        if ids.wants_merge() && self.queued.insert(group) {
            self.queue.push_back(group);
        }
    }

    pub fn next_turn(&mut self) -> Option<GroupId> {
        self.queue.pop_front_if(|_| !self.is_busy).inspect(|group| _ = self.queued.remove(group))
    }
}
