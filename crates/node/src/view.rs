//! An immutable picture of the cluster, replaced whenever the controller commits a change.

use std::{collections::BTreeSet, sync::Arc};

use rpds::RedBlackTreeMapSync;
use rules::{
    controller::{Catalog, Topic},
    settings::{Scope, Settings},
};
use store::GroupId;
use uuid::Uuid;

use crate::Fault;

#[derive(Clone, Default)]
pub struct View {
    pub catalog: Catalog,
    /// This node's, with what was changed while the cluster ran.
    pub settings: Arc<Settings>,
    pub(crate) topics: RedBlackTreeMapSync<Uuid, Arc<TopicView>>,
}

impl View {
    pub fn topics(&self) -> impl Iterator<Item = &Arc<TopicView>> {
        self.topics.values()
    }

    pub fn topic(&self, id: Uuid) -> Option<&Arc<TopicView>> {
        self.topics.get(&id)
    }

    pub fn topic_named(&self, name: &str) -> Option<&Arc<TopicView>> {
        self.topic(self.catalog.topic_named(name)?.id)
    }

    /// The shard that coordinates a group or a transactional id.
    pub fn coordinator_of(&self, id: &str) -> GroupId {
        GroupId(self.catalog.coordinator_shards()[usize::from(self.catalog.shard_of(id))].group)
    }
}

pub struct TopicView {
    pub topic: Arc<Topic>,
    /// The topic's own on top of the broker's.
    pub settings: Arc<Settings>,
}

impl TopicView {
    pub(crate) fn new(topic: &Arc<Topic>, broker: &Arc<Settings>) -> Result<Self, Fault> {
        let settings = if topic.settings.is_empty() {
            broker.clone()
        } else {
            let unfit = |cause| Fault::TopicSettings { topic: topic.name.clone(), cause };
            Arc::new(broker.under(Scope::Topic, &topic.settings).map_err(unfit)?)
        };
        Ok(Self { topic: topic.clone(), settings })
    }

    pub fn group(&self, partition: i32) -> Option<GroupId> {
        self.topic.partition(partition).map(|placement| GroupId(placement.group))
    }

    pub fn groups(&self) -> impl Iterator<Item = GroupId> {
        self.topic.partitions.iter().map(|placement| GroupId(placement.group))
    }
}

/// A new view, and how it differs from the one before.
#[derive(Clone)]
pub struct Change {
    pub view: Arc<View>,
    pub(crate) difference: Difference,
}

/// Where to look for groups whose seats have changed, besides the controller and the shards.
#[derive(Clone, Default)]
pub(crate) struct Placements {
    pub retargeted_topics: BTreeSet<Uuid>,
    pub settled: Vec<GroupId>,
}

#[derive(Clone)]
pub(crate) enum Difference {
    /// The first view since the node started, a change of nodes or of their settings, or changes of several kinds.
    Everything,
    Placements(Placements),
    CreatedOrAltered(Arc<TopicView>),
    Deleted(Arc<TopicView>),
    /// In nothing that a group has to know.
    CatalogOnly,
}
