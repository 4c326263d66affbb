//! Turns changes of the catalog into views.

use std::sync::Arc;

use rules::controller::{Catalog, ControllerFact};

use crate::{Change, Fault, Reply, TopicView, View, context::Surroundings, view::Difference};

enum Unpublished {
    /// Each with the catalog that it led to.
    Topics(Vec<(Catalog, TopicChange)>),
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
            ControllerFact::SettingsChanged(id, _) => TopicChange::CreatedOrAltered(*id),
            ControllerFact::TopicDeleted(id) => TopicChange::Deleted(*id),
            ControllerFact::AccessChanged(_) | ControllerFact::UserChanged(_) => TopicChange::CatalogOnly,
            _ => return self.unpublished = Unpublished::Everything,
        };
        if let Unpublished::Topics(changes) = &mut self.unpublished {
            changes.push((self.catalog.clone(), change));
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
        let Unpublished::Topics(changes) = std::mem::replace(&mut self.unpublished, Unpublished::Topics(Vec::new()))
        else {
            return self.publish_everything(node);
        };
        for (catalog, change) in changes {
            self.view.catalog = catalog;
            let difference = match change {
                TopicChange::CreatedOrAltered(id) => {
                    let topic = self.view.catalog.topic(id).expect("a fact names only topics that exist");
                    let topic = Arc::new(TopicView::new(topic, &self.view.settings)?);
                    self.view.topics.insert_mut(id, topic.clone());
                    Difference::CreatedOrAltered(topic)
                }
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
