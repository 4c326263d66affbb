//! Hosts the controller, and publishes a view after each change to the topics.

use std::sync::Arc;

use rules::{
    ProducerId, Refusal,
    controller::{Catalog, Controller, ControllerFact, NewTopic, Topic, TopicRef},
};
use store::GroupId;
use uuid::Uuid;

use crate::{
    Change, Reply, TopicView, View, consensus::DurableEntry, context::Context, replica::fact_of, view::Difference,
};

pub const CONTROLLER: GroupId = GroupId(0);

pub enum ControllerCommand {
    CreateTopic {
        topic: NewTopic,
        validate_only: bool,
        reply: Reply<Result<Arc<Topic>, Refusal>>,
    },
    DeleteTopic(TopicRef, Reply<Result<Arc<Topic>, Refusal>>),
    NewProducerId(Reply<ProducerId>),
    /// Answered once the first view is out.
    WhenServing(Reply<()>),
}

pub struct ControllerHost {
    /// Its topics are filled in when the first view is published.
    view: View,
    leader: Option<Controller>,
}

impl ControllerHost {
    pub fn new(catalog: Catalog) -> Self {
        Self { view: View { catalog, ..View::default() }, leader: None }
    }

    pub fn committed(&self) -> &Catalog {
        &self.view.catalog
    }

    pub fn apply(&mut self, cx: &mut Context, entry: &DurableEntry) {
        let Some(fact) = fact_of(entry) else { return };
        self.view.catalog.apply(&fact);
        if self.leader.is_none() {
            return;
        }
        match fact {
            ControllerFact::TopicCreated(topic) | ControllerFact::TopicPlaced(topic, _) => {
                if let Some(created) = self.add_topic(cx, &topic) {
                    self.publish(cx, Difference::Created(created));
                }
            }
            ControllerFact::TopicDeleted(id) => {
                let deleted = self.view.topics[&id].clone();
                self.view.topics.remove_mut(&id);
                self.publish(cx, Difference::Deleted(deleted));
            }
            ControllerFact::ProducerIdsReserved { .. } => {}
            _ => self.publish(cx, Difference::Everything),
        }
    }

    /// Does not wait for the election. That needs room in the journal, and the mover can make
    /// none until every group is hosted. A sole voter has applied all that it stored by now.
    pub fn publish_recovered(&mut self, cx: &mut Context) {
        let catalog = self.view.catalog.clone();
        for topic in catalog.topics() {
            self.add_topic(cx, topic);
        }
        if !catalog.nodes().is_empty() {
            self.publish(cx, Difference::Everything);
        }
    }

    pub fn lead(&mut self, cx: &mut Context) {
        propose(cx, self.leader.insert(Controller::new(self.view.catalog.clone(), cx.node.me)));
    }

    fn add_topic(&mut self, cx: &mut Context, topic: &Arc<Topic>) -> Option<Arc<TopicView>> {
        let added =
            Arc::new(TopicView::new(topic, &cx.node.settings).map_err(|fault| cx.node.fault = Some(fault)).ok()?);
        self.view.topics.insert_mut(topic.id, added.clone());
        Some(added)
    }

    fn publish(&self, cx: &mut Context, difference: Difference) {
        cx.node.effects.changes.push(Change { view: Arc::new(self.view.clone()), difference });
    }

    pub fn handle(&mut self, cx: &mut Context, command: ControllerCommand) {
        let leader = self.leader.as_mut().expect("commands wait for a leader");
        match command {
            ControllerCommand::CreateTopic { topic, validate_only, reply } => {
                let id = new_topic_id(&mut cx.node.random);
                let outcome = leader.create_topic(topic, id, &cx.node.settings, validate_only);
                propose(cx, leader);
                cx.reply(reply, outcome);
            }
            ControllerCommand::DeleteTopic(topic, reply) => {
                let outcome = leader.delete_topic(&topic, &cx.node.settings);
                propose(cx, leader);
                cx.reply(reply, outcome);
            }
            ControllerCommand::NewProducerId(reply) => {
                let id = leader.new_producer_id();
                propose(cx, leader);
                cx.reply(reply, id);
            }
            ControllerCommand::WhenServing(reply) => cx.reply(reply, ()),
        }
    }
}

fn propose(cx: &mut Context, leader: &mut Controller) {
    for fact in leader.take_facts() {
        cx.propose(&fact, None);
    }
}

fn new_topic_id(random: &mut fastrand::Rng) -> Uuid {
    // Kafka's tools take ids in base64, where a set top bit could make a leading dash.
    uuid::Builder::from_random_bytes((random.u128(..) >> 1).to_be_bytes()).into_uuid()
}
