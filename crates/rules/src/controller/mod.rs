//! Decides what the cluster holds: its nodes, its topics, where each group should be, and the producer ids given out.
//!
//! Never moves a group itself. It names a target, and the group's leader reports when it has got there.

mod balance;
mod catalog;
mod configuring;
mod facts;
mod moves;
mod new_topic;
mod node_info;
mod nodes;
mod own_settings;
mod requests;
mod seats;
mod tending;
mod users;

use std::{ops::Range, sync::Arc};

pub use catalog::Catalog;
pub use configuring::Configured;
pub use facts::{Chosen, ControllerFact, Move, MoveCause, Placement, ReplicaId, Retarget, Subject, Topic};
pub use new_topic::{NewTopic, check_topic_name, is_internal_topic};
pub use node_info::NodeInfo;
pub use nodes::{MAX_NODES, MAX_RACK_BYTES};
pub use own_settings::{SettingChange, SettingChanges};
pub use requests::{Circumstances, Outcome, Quorum, Request, TopicRef};
use seats::{Loads, Seats};
pub use tending::MAX_COPYING_MOVES;
pub use users::{ScramHash, ScramKeys, UserChange, Users};
use uuid::Uuid;
use wire::ErrorCode;

use crate::{
    NodeId, ProducerId, Refusal,
    settings::{Scope, Settings},
};

const PRODUCER_ID_BLOCK: i64 = 1000;

/// The leading controller. Its catalog includes the facts that are still in flight.
pub struct Controller {
    catalog: Catalog,
    /// Counted when first needed, and again after groups have moved.
    loads: Option<Loads>,
    /// The generation, and who was up, when tending last found nothing to do.
    at_rest: Option<(u64, Vec<ReplicaId>)>,
    /// Reserved in this term. What a former leader left of its block is never used.
    producer_ids: Range<ProducerId>,
    facts: Vec<ControllerFact>,
}

impl Controller {
    /// For a node without peers. `founder` becomes the only node of a cluster that is not founded yet.
    pub fn new(catalog: Catalog, founder: ReplicaId, settings: &Settings) -> Self {
        let mut controller = Self::leading(catalog);
        if !controller.catalog.is_founded() && controller.catalog.nodes().iter().all(|node| *node == founder) {
            controller.found_alone(founder, settings.coordinator_shards as usize);
        }
        controller
    }

    /// Registers `me` if the catalog lacks or misdescribes it. Founding is left to [`Self::tend`].
    pub fn among_peers(catalog: Catalog, me: NodeInfo) -> Self {
        let mut controller = Self::leading(catalog);
        // A leader that is retired learns so from the catalog.
        let _ = controller.register(me, &[]);
        controller
    }

    fn leading(catalog: Catalog) -> Self {
        Self { catalog, loads: None, at_rest: None, producer_ids: 0..0, facts: Vec::new() }
    }

    /// The facts decided since the last call. No answer may be sent before they commit.
    pub fn take_facts(&mut self) -> Vec<ControllerFact> {
        std::mem::take(&mut self.facts)
    }

    fn record(&mut self, fact: ControllerFact) {
        self.loads = self.loads.take().and_then(|loads| loads.after(&fact, &self.catalog));
        self.catalog.apply(&fact);
        self.facts.push(fact);
    }

    fn seats(&mut self, up: &[ReplicaId]) -> Seats {
        Seats::new(&self.catalog, self.loads.get_or_insert_with(|| Loads::of(&self.catalog)), up)
    }

    pub fn decide(&mut self, request: Request, now: &Circumstances) -> Result<Outcome, Refusal> {
        let done = |()| Outcome::Done;
        match request {
            Request::NewProducerId => Ok(Outcome::ProducerId(self.new_producer_id())),
            Request::Register(info) => self.register(info, now.up).map(done),
            Request::Enrol { node, earlier_directories } => self.enrol(node, earlier_directories, now.up).map(done),
            Request::Settled(groups) => {
                self.settle(groups);
                Ok(Outcome::Done)
            }
            Request::DescribeQuorum => Ok(Outcome::Done),
            Request::Generation => Ok(Outcome::Generation(self.catalog.generation())),
            _ if !self.catalog.is_founded() => {
                Err(Refusal::new(ErrorCode::NOT_CONTROLLER, "the cluster is still waiting for its first nodes"))
            }
            Request::CreateTopic { topic, validate_only } => {
                self.place_topic(topic, validate_only, now).map(Outcome::Topic)
            }
            Request::DeleteTopic(which) => self.delete_topic(&which, now.settings).map(Outcome::Topic),
            Request::CreatePartitions { topic, count, assignments, validate_only } => {
                self.add_partitions(topic, count, assignments, validate_only, now).map(Outcome::Topic)
            }
            Request::AlterSettings { topic, changes, validate_only } => {
                self.alter_settings(topic, changes, validate_only, now.settings).map(Outcome::Topic)
            }
            Request::Configure { whom, changes, validate_only } => {
                self.configure(whom, changes, validate_only, now.settings).map(done)
            }
            Request::Reassign { topic, partition, nodes } => self.reassign(topic, partition, nodes).map(done),
            Request::AlterUser(change) => self.alter_user(change).map(done),
            Request::RemoveNode(node) => self.drain(node, now.up).map(done),
            Request::ChangeAccess { change, validate_only } => {
                self.catalog.access().check(&change)?;
                if !validate_only {
                    self.record(ControllerFact::AccessChanged(change));
                }
                Ok(Outcome::Done)
            }
        }
    }

    /// As if every node were up.
    pub fn create_topic(
        &mut self,
        request: NewTopic,
        id: Uuid,
        settings: &Settings,
        validate_only: bool,
    ) -> Result<Arc<Topic>, Refusal> {
        let up = &self.catalog.nodes().to_vec();
        self.place_topic(request, validate_only, &Circumstances { settings, up, founders: &[], new_topic_id: id })
    }

    fn place_topic(
        &mut self,
        asked: NewTopic,
        validate_only: bool,
        now: &Circumstances,
    ) -> Result<Arc<Topic>, Refusal> {
        let seats = self.seats(now.up);
        let (topic, chosen) = asked.place(now.new_topic_id, &self.catalog, seats, now.settings)?;
        self.check_arrived(&topic.partitions, now.up)?;
        let topic = Arc::new(topic);
        if !validate_only {
            self.record(match chosen {
                None => ControllerFact::TopicCreated(topic.clone()),
                Some(chosen) => ControllerFact::TopicPlaced(topic.clone(), chosen),
            });
        }
        Ok(topic)
    }

    fn add_partitions(
        &mut self,
        name: String,
        count: i32,
        assignments: Option<Vec<Vec<NodeId>>>,
        validate_only: bool,
        now: &Circumstances,
    ) -> Result<Arc<Topic>, Refusal> {
        let (topic, seats) = (self.find(&TopicRef::Name(name))?, self.seats(now.up));
        let partitions =
            new_topic::added_partitions(&topic, count, assignments.as_deref(), &self.catalog, seats, now.settings)?;
        self.check_arrived(&partitions, now.up)?;
        if !validate_only {
            self.record(ControllerFact::PartitionsAdded {
                topic: topic.id,
                partitions,
                by_hand: assignments.is_some(),
            });
        }
        self.find(&TopicRef::Id(topic.id))
    }

    fn alter_settings(
        &mut self,
        name: String,
        changes: SettingChanges,
        validate_only: bool,
        broker: &Settings,
    ) -> Result<Arc<Topic>, Refusal> {
        let topic = self.find(&TopicRef::Name(name))?;
        let changed = changes.applied_to(Scope::Topic, &topic.settings, &self.shared_settings(broker))?;
        if !validate_only && changed != topic.settings {
            self.record(ControllerFact::SettingsChanged(topic.id, changed));
        }
        self.find(&TopicRef::Id(topic.id))
    }

    pub fn delete_topic(&mut self, which: &TopicRef, settings: &Settings) -> Result<Arc<Topic>, Refusal> {
        if !settings.delete_topics {
            return Err(Refusal::new(ErrorCode::TOPIC_DELETION_DISABLED, "delete.topic.enable is false"));
        }
        let topic = self.find(which)?;
        self.record(ControllerFact::TopicDeleted(topic.id));
        Ok(topic)
    }

    fn find(&self, which: &TopicRef) -> Result<Arc<Topic>, Refusal> {
        let found = match which {
            TopicRef::Name(name) => self.catalog.topic_named(name),
            TopicRef::Id(id) => self.catalog.topic(*id),
        };
        found.cloned().ok_or_else(|| which.unknown())
    }

    pub fn new_producer_id(&mut self) -> ProducerId {
        if self.producer_ids.is_empty() {
            let start = self.catalog.next_producer_id();
            self.producer_ids = start..start + PRODUCER_ID_BLOCK;
            self.record(ControllerFact::ProducerIdsReserved { end: self.producer_ids.end });
        }
        self.producer_ids.next().expect("the block is not empty")
    }
}
