//! Turns changes of the catalog into views.

use std::sync::Arc;

use rules::controller::{Catalog, ControllerFact, Subject};
use store::GroupId;

use crate::{
    Change, Fault, Reply, TopicView, View,
    context::Surroundings,
    view::{Difference, Placements},
};

enum Unpublished {
    /// Each with the catalog that it led to.
    Topics(Vec<(Catalog, TopicChange)>),
    Placements(Placements),
    Everything,
}

enum TopicChange {
    CreatedOrAltered(uuid::Uuid),
    Deleted(uuid::Uuid),
    CatalogOnly,
}

pub struct Publishing {
    pub catalog: Catalog,
    view: View,
    unpublished: Unpublished,
    until_serving: Vec<Reply<()>>,
}

impl Publishing {
    pub fn new(catalog: Catalog) -> Self {
        Self { catalog, view: View::default(), unpublished: Unpublished::Everything, until_serving: Vec::new() }
    }

    pub fn apply(&mut self, fact: &ControllerFact) {
        self.catalog.apply(fact);
        let change = match fact {
            ControllerFact::ProducerIdsReserved { .. } => return,
            ControllerFact::TopicCreated(topic) | ControllerFact::TopicPlaced(topic, _) => {
                TopicChange::CreatedOrAltered(topic.id)
            }
            ControllerFact::SettingsChanged(id, _) | ControllerFact::PartitionsAdded { topic: id, .. } => {
                TopicChange::CreatedOrAltered(*id)
            }
            ControllerFact::TopicDeleted(id) => TopicChange::Deleted(*id),
            ControllerFact::AccessChanged(_) | ControllerFact::UserChanged(_) => TopicChange::CatalogOnly,
            ControllerFact::Retargeted { groups, .. } => {
                let topics = groups.iter().filter_map(|retarget| match retarget.subject {
                    Subject::Partition(topic, _) => Some(topic),
                    Subject::Controller | Subject::Shard(_) => None,
                });
                return self.note_placements(|placements| placements.retargeted_topics.extend(topics));
            }
            ControllerFact::Settled(groups) => {
                let groups = groups.iter().copied().map(GroupId);
                return self.note_placements(|placements| placements.settled.extend(groups));
            }
            _ => return self.unpublished = Unpublished::Everything,
        };
        match &mut self.unpublished {
            Unpublished::Topics(changes) => changes.push((self.catalog.clone(), change)),
            other => *other = Unpublished::Everything,
        }
    }

    /// Never beside changes of topics: no view may show a catalog whose seats the groups have yet to be given.
    fn note_placements(&mut self, note: impl FnOnce(&mut Placements)) {
        if matches!(&self.unpublished, Unpublished::Topics(changes) if changes.is_empty()) {
            self.unpublished = Unpublished::Placements(Placements::default());
        }
        match &mut self.unpublished {
            Unpublished::Placements(placements) => note(placements),
            other => *other = Unpublished::Everything,
        }
    }

    pub fn replace(&mut self, catalog: Catalog) {
        (self.catalog, self.unpublished) = (catalog, Unpublished::Everything);
    }

    pub fn when_serving(&mut self, reply: Reply<()>) {
        self.until_serving.push(reply);
    }

    pub fn publish(&mut self, node: &mut Surroundings) {
        if self.catalog.nodes().is_empty() {
            return;
        }
        if let Err(fault) = self.try_publish(node) {
            return node.fault = Some(fault);
        }
        if !self.until_serving.is_empty()
            && self.catalog.is_founded()
            && self.catalog.nodes().contains(&node.cluster.me)
        {
            node.effects
                .answers
                .extend(self.until_serving.drain(..).map(|reply| Box::new(|| reply(())) as crate::Answer));
        }
    }

    fn try_publish(&mut self, node: &mut Surroundings) -> Result<(), Fault> {
        match std::mem::replace(&mut self.unpublished, Unpublished::Topics(Vec::new())) {
            Unpublished::Topics(changes) => self.publish_topics(node, changes),
            Unpublished::Placements(placements) => self.publish_placements(node, placements),
            Unpublished::Everything => self.publish_everything(node),
        }
    }

    fn renew_topic(&mut self, id: uuid::Uuid) -> Result<Arc<TopicView>, Fault> {
        let topic = self.view.catalog.topic(id).expect("a fact names only topics that exist");
        let topic = Arc::new(TopicView::new(topic, &self.view.settings)?);
        self.view.topics.insert_mut(id, topic.clone());
        Ok(topic)
    }

    fn publish_placements(&mut self, node: &mut Surroundings, placements: Placements) -> Result<(), Fault> {
        self.view.catalog = self.catalog.clone();
        for id in &placements.retargeted_topics {
            self.renew_topic(*id)?;
        }
        let difference = Difference::Placements(placements);
        node.effects.changes.push(Change { view: Arc::new(self.view.clone()), difference });
        Ok(())
    }

    fn publish_topics(&mut self, node: &mut Surroundings, changes: Vec<(Catalog, TopicChange)>) -> Result<(), Fault> {
        for (catalog, change) in changes {
            self.view.catalog = catalog;
            let difference = match change {
                TopicChange::CreatedOrAltered(id) => Difference::CreatedOrAltered(self.renew_topic(id)?),
                TopicChange::Deleted(id) => {
                    let deleted = self.view.topics[&id].clone();
                    self.view.topics.remove_mut(&id);
                    Difference::Deleted(deleted)
                }
                TopicChange::CatalogOnly => Difference::CatalogOnly,
            };
            node.effects.changes.push(Change { view: Arc::new(self.view.clone()), difference });
        }
        Ok(())
    }

    fn publish_everything(&mut self, node: &mut Surroundings) -> Result<(), Fault> {
        let (catalog, cluster) = (&self.catalog, &node.cluster);
        if catalog.is_retired(cluster.me) {
            let is_replaced = catalog.nodes().iter().any(|other| other.node() == cluster.me.node());
            return Err(Fault::Retired { node: cluster.me.node(), is_replaced });
        }
        if cluster.info.is_none() && catalog.nodes().len() > 1 {
            return Err(Fault::NoPeerAddress);
        }
        let settings =
            catalog.settings_in_force(Some(cluster.me.node()), &node.settings).map_err(Fault::BrokerSettings)?;
        let is_as_before = settings == *self.view.settings;
        let settings = if is_as_before { self.view.settings.clone() } else { Arc::new(settings) };
        let mut view = View { catalog: catalog.clone(), settings, topics: Default::default() };
        for topic in catalog.topics() {
            let unchanged =
                self.view.topic(topic.id).filter(|known| is_as_before && Arc::ptr_eq(&known.topic, topic)).cloned();
            let made = unchanged.map_or_else(|| TopicView::new(topic, &view.settings).map(Arc::new), Ok)?;
            view.topics.insert_mut(topic.id, made);
        }
        self.view = view.clone();
        node.effects.changes.push(Change { view: Arc::new(view), difference: Difference::Everything });
        Ok(())
    }
}
