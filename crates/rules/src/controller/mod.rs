//! Decides what the cluster holds: its nodes, its topics and the producer ids given out.

mod catalog;
mod new_topic;

use std::{ops::Range, sync::Arc};

pub use catalog::{Catalog, ControllerFact, Placement, ReplicaId, Topic};
pub use new_topic::{NewTopic, check_topic_name, is_internal_topic};
use uuid::Uuid;
use wire::ErrorCode;

use crate::{ProducerId, Refusal, settings::Settings};

const PRODUCER_ID_BLOCK: i64 = 1000;
/// Stored when the cluster is founded, so that changing this moves no id to another shard.
const COORDINATOR_SHARDS: usize = 16;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TopicRef {
    Name(String),
    Id(Uuid),
}

impl TopicRef {
    pub fn unknown(&self) -> Refusal {
        match self {
            Self::Name(_) => Refusal::new(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION, "no topic has this name"),
            Self::Id(_) => Refusal::new(ErrorCode::UNKNOWN_TOPIC_ID, "no topic has this id"),
        }
    }
}

/// The leading controller. Its catalog includes the facts that are still in flight.
pub struct Controller {
    catalog: Catalog,
    /// Reserved in this term. What a former leader left of its block is never used.
    producer_ids: Range<ProducerId>,
    facts: Vec<ControllerFact>,
}

impl Controller {
    /// `founder` becomes the first node of a cluster that has none.
    pub fn new(catalog: Catalog, founder: ReplicaId) -> Self {
        let mut controller = Self { catalog, producer_ids: 0..0, facts: Vec::new() };
        if controller.catalog.nodes().is_empty() {
            let groups = controller.catalog.next_group()..;
            let shards = groups.take(COORDINATOR_SHARDS).map(|group| Placement { group, replicas: vec![founder] });
            controller.record(ControllerFact::Founded { nodes: vec![founder], coordinator_shards: shards.collect() });
        }
        controller
    }

    /// The facts decided since the last call. No answer may be sent before they commit.
    pub fn take_facts(&mut self) -> Vec<ControllerFact> {
        std::mem::take(&mut self.facts)
    }

    fn record(&mut self, fact: ControllerFact) {
        self.catalog.apply(&fact);
        self.facts.push(fact);
    }

    pub fn create_topic(
        &mut self,
        request: NewTopic,
        id: Uuid,
        settings: &Settings,
        validate_only: bool,
    ) -> Result<Arc<Topic>, Refusal> {
        let topic = Arc::new(request.place(id, &self.catalog, settings)?);
        if !validate_only {
            self.record(ControllerFact::TopicCreated(topic.clone()));
        }
        Ok(topic)
    }

    pub fn delete_topic(&mut self, which: &TopicRef, settings: &Settings) -> Result<Arc<Topic>, Refusal> {
        if !settings.delete_topics {
            return Err(Refusal::new(ErrorCode::TOPIC_DELETION_DISABLED, "delete.topic.enable is false"));
        }
        let found = match which {
            TopicRef::Name(name) => self.catalog.topic_named(name),
            TopicRef::Id(id) => self.catalog.topic(*id),
        };
        let topic = found.ok_or_else(|| which.unknown())?.clone();
        self.record(ControllerFact::TopicDeleted(topic.id));
        Ok(topic)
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
