//! What a shard stores about its groups, and the facts that change it.
//!
//! These types are the disk format: postcard writes fields and variants by position, so a new
//! variant goes last and none is ever reordered.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Partition;
use super::classic::group::{ClassicChange, ClassicGroup, Phase};
use super::consumer::group::{ConsumerChange, ConsumerGroup};
use super::offsets::ledger::{Commit, Ledger};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum GroupFact {
    /// Creates the group if it is missing.
    Changed {
        group_id: String,
        change: Change,
    },
    Deleted {
        group_id: String,
    },
    TransactionEnded {
        producer_id: i64,
        committed: bool,
    },
    TopicDeleted {
        topic: Uuid,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    /// Converts a group of the other type, which must be empty.
    Classic(ClassicChange),
    /// Converts a group of the other type, which must be empty.
    Consumer(ConsumerChange),
    /// The last member has gone, which starts the retention of the group's offsets.
    Emptied {
        at_ms: i64,
    },
    OffsetsWritten(Commit),
    /// Staged offsets of these partitions go too.
    OffsetsDeleted(Vec<Partition>),
}

/// The durable state of one shard's groups.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Groups {
    groups: BTreeMap<String, Group>,
    /// The groups in which each producer has staged offsets.
    staging: BTreeMap<i64, BTreeSet<String>>,
    /// The groups that hold offsets of each topic, committed or staged.
    readers: BTreeMap<Uuid, Readers>,
    catalog_version: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Readers {
    /// A version of the catalog in which the topic existed.
    seen_in: u64,
    group_ids: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Group {
    pub membership: Membership,
    pub offsets: Ledger,
    pub emptied_at_ms: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Membership {
    Classic(ClassicGroup),
    Consumer(ConsumerGroup),
}

impl Default for Membership {
    /// Kafka lists a group that only stores offsets as classic, with no protocol type.
    fn default() -> Self {
        Self::Classic(ClassicGroup::default())
    }
}

impl Membership {
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Classic(group) => group.phase == Phase::Empty,
            Self::Consumer(group) => group.members.is_empty(),
        }
    }

    /// Generations and epochs continue one count through a conversion, so that none repeats.
    fn convert_for(&mut self, change: &Change) {
        match (&*self, change) {
            (Self::Consumer(old), Change::Classic(_)) => {
                *self = Self::Classic(ClassicGroup { generation: old.epoch, ..Default::default() });
            }
            (Self::Classic(old), Change::Consumer(_)) => {
                *self = Self::Consumer(ConsumerGroup::starting_after(old.generation));
            }
            _ => {}
        }
    }
}

/// The generation or epoch after `epoch`. Zero and below have other meanings on the wire.
pub fn next_epoch(epoch: i32) -> i32 {
    epoch.checked_add(1).unwrap_or(1)
}

impl Groups {
    pub fn apply(&mut self, fact: &GroupFact) {
        match fact {
            GroupFact::Changed { group_id, change } => self.change(group_id, change),
            GroupFact::Deleted { group_id } => {
                let Some(group) = self.groups.remove(group_id) else {
                    return;
                };
                self.unindex(group_id, group.offsets.topics(), group.offsets.producers());
            }
            GroupFact::TransactionEnded { producer_id, committed } => {
                for group_id in self.staging.remove(producer_id).unwrap_or_default() {
                    let Some(group) = self.groups.get_mut(&group_id) else {
                        continue;
                    };
                    let discarded = group.offsets.end_transaction(*producer_id, *committed);
                    self.unindex(&group_id, discarded, []);
                }
            }
            GroupFact::TopicDeleted { topic } => {
                let Some(readers) = self.readers.remove(topic) else {
                    return;
                };
                for group_id in readers.group_ids {
                    let Some(group) = self.groups.get_mut(&group_id) else {
                        continue;
                    };
                    let producers = group.offsets.delete_topic(*topic);
                    self.unindex(&group_id, [], producers);
                }
            }
        }
    }

    /// Whether this producer's open transaction holds offsets in this shard.
    pub fn has_staged(&self, producer_id: i64) -> bool {
        self.staging.contains_key(&producer_id)
    }

    /// The newest [`TopicLookup::version`](super::TopicLookup::version) under which an offset was
    /// written. A leader with an older catalog must wait before it serves, or it would answer
    /// "no offset" for a topic it has yet to hear of.
    pub fn catalog_version(&self) -> u64 {
        self.catalog_version
    }

    fn change(&mut self, group_id: &str, change: &Change) {
        let group = match self.groups.get_mut(group_id) {
            Some(group) => group,
            None => self.groups.entry(group_id.to_owned()).or_default(),
        };
        group.membership.convert_for(change);
        match (change, &mut group.membership) {
            (Change::Classic(change), Membership::Classic(classic)) => classic.apply(change),
            (Change::Consumer(change), Membership::Consumer(consumer)) => consumer.apply(change),
            (Change::Classic(_) | Change::Consumer(_), _) => unreachable!("converted above"),
            (Change::Emptied { at_ms }, _) => group.emptied_at_ms = Some(*at_ms),
            (Change::OffsetsWritten(commit), _) => {
                group.offsets.write(commit);
                self.index(group_id, commit);
            }
            (Change::OffsetsDeleted(partitions), _) => {
                let producers = group.offsets.delete(partitions);
                self.unindex(group_id, partitions.iter().map(|p| p.topic), producers);
            }
        }
    }

    fn index(&mut self, group_id: &str, commit: &Commit) {
        let add_to = |group_ids: &mut BTreeSet<String>| {
            if !group_ids.contains(group_id) {
                group_ids.insert(group_id.to_owned());
            }
        };
        let seen_in = commit.catalog_version;
        self.catalog_version = self.catalog_version.max(seen_in);
        for (partition, _) in &commit.positions {
            let readers = self.readers.entry(partition.topic);
            let readers = readers.or_insert(Readers { seen_in, group_ids: BTreeSet::new() });
            add_to(&mut readers.group_ids);
        }
        if let Some(producer_id) = commit.staged_by {
            add_to(self.staging.entry(producer_id).or_default());
        }
    }

    /// Unlists the group under those of `topics` it no longer reads, and under all of `producers`.
    fn unindex(
        &mut self,
        group_id: &str,
        topics: impl IntoIterator<Item = Uuid>,
        producers: impl IntoIterator<Item = i64>,
    ) {
        let group = self.groups.get(group_id);
        for topic in topics {
            if !group.is_some_and(|group| group.offsets.has_topic(topic))
                && let Some(readers) = self.readers.get_mut(&topic)
                && readers.group_ids.remove(group_id)
                && readers.group_ids.is_empty()
            {
                self.readers.remove(&topic);
            }
        }
        for producer_id in producers {
            if let Some(group_ids) = self.staging.get_mut(&producer_id)
                && group_ids.remove(group_id)
                && group_ids.is_empty()
            {
                self.staging.remove(&producer_id);
            }
        }
    }

    pub(super) fn get(&self, group_id: &str) -> Option<&Group> {
        self.groups.get(group_id)
    }

    pub(super) fn count(&self) -> usize {
        self.groups.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&String, &Group)> {
        self.groups.iter()
    }

    pub(super) fn classic(&self, group_id: &str) -> Option<&ClassicGroup> {
        match &self.get(group_id)?.membership {
            Membership::Classic(group) => Some(group),
            Membership::Consumer(_) => None,
        }
    }

    pub(super) fn consumer(&self, group_id: &str) -> Option<&ConsumerGroup> {
        match &self.get(group_id)?.membership {
            Membership::Consumer(group) => Some(group),
            Membership::Classic(_) => None,
        }
    }

    /// The topics with offsets here that already existed by this version of the catalog.
    pub(super) fn topics_seen_by(&self, catalog_version: u64) -> impl Iterator<Item = Uuid> {
        let seen = self.readers.iter().filter(move |(_, r)| r.seen_in <= catalog_version);
        seen.map(|(topic, _)| *topic)
    }

    /// The groups that applying `fact` would change.
    pub(super) fn touched_by<'a>(&'a self, fact: &'a GroupFact) -> impl Iterator<Item = &'a String> {
        let (one, many) = match fact {
            GroupFact::Changed { group_id, .. } => (Some(group_id), None),
            GroupFact::Deleted { group_id } => (Some(group_id), None),
            GroupFact::TransactionEnded { producer_id, .. } => (None, self.staging.get(producer_id)),
            GroupFact::TopicDeleted { topic } => (None, self.readers.get(topic).map(|readers| &readers.group_ids)),
        };
        one.into_iter().chain(many.into_iter().flatten())
    }
}
