//! Who leads each group, as its leaders have told.

use std::collections::{BTreeMap, btree_map::Entry};

use rules::NodeId;
use serde::{Deserialize, Serialize};
use store::GroupId;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leadership {
    /// None if it has stepped down, or is not up.
    pub leader: Option<NodeId>,
    /// The term of an elected leader. Clients ignore a lower one, so a candidate's must never show.
    pub epoch: i32,
    pub in_sync: Vec<NodeId>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Status {
    pub leadership: Leadership,
    /// Orders one leader's reports. Zero is a follower's guess, which knows nothing of who is in sync.
    pub serial: u64,
}

#[derive(Default)]
pub(super) struct Leaders(BTreeMap<GroupId, Status>);

impl Leaders {
    pub fn get(&self, group: GroupId) -> Option<&Leadership> {
        self.0.get(&group).map(|status| &status.leadership)
    }

    pub fn all(&self) -> impl Iterator<Item = &Leadership> {
        self.0.values().map(|status| &status.leadership)
    }

    pub fn note(&mut self, group: GroupId, mut status: Status) {
        let order = |status: &Status| (status.leadership.epoch, status.serial);
        match self.0.entry(group) {
            Entry::Vacant(vacant) => drop(vacant.insert(status)),
            Entry::Occupied(mut known) if order(known.get()) <= order(&status) => {
                if status.serial == 0 {
                    let former = known.get().leadership.in_sync.iter().copied();
                    status.leadership.in_sync.extend(former.filter(|node| Some(*node) != status.leadership.leader));
                }
                known.insert(status);
            }
            Entry::Occupied(_) => {}
        }
    }

    /// A node that has restarted leads nothing until it is elected again.
    pub fn restarted(&mut self, node: NodeId) {
        for Status { leadership, .. } in self.0.values_mut() {
            leadership.leader.take_if(|leader| *leader == node);
        }
    }

    pub fn retain(&mut self, exists: impl Fn(GroupId) -> bool) {
        self.0.retain(|group, _| exists(*group));
    }

    pub fn remove(&mut self, group: GroupId) {
        self.0.remove(&group);
    }
}
