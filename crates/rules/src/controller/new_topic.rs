//! Checks a request for a topic or for more partitions, and places the replicas.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use uuid::Uuid;
use wire::ErrorCode;

use super::{Catalog, Chosen, Placement, ReplicaId, Subject, Topic, own_settings, seats::Seats};
use crate::{
    NodeId, Refusal,
    dedup::{Partitioner, Policy},
    settings::{Given, Scope, Settings},
};

const MAX_NAME_BYTES: usize = 249;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct NewTopic {
    pub name: String,
    pub partitions: Option<i32>,
    pub replication_factor: Option<i16>,
    /// Each partition's number and nodes, for those who place them by hand.
    pub assignments: Vec<(i32, Vec<NodeId>)>,
    pub settings: Given,
}

/// Kafka keeps its own state under these names, and tools treat them so.
pub fn is_internal_topic(name: &str) -> bool {
    matches!(name, "__consumer_offsets" | "__transaction_state" | "__share_group_state" | "__cluster_metadata")
}

pub fn check_topic_name(name: &str) -> Result<(), Refusal> {
    let fault = if name.is_empty() || name == "." || name == ".." {
        "a topic's name cannot be empty, \".\" or \"..\""
    } else if name.len() > MAX_NAME_BYTES {
        "a topic's name has at most 249 characters"
    } else if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte)) {
        "a topic's name has only ASCII letters, digits, '.', '_' and '-'"
    } else {
        return Ok(());
    };
    Err(Refusal::new(ErrorCode::INVALID_TOPIC_EXCEPTION, fault))
}

impl NewTopic {
    pub(super) fn place(
        mut self,
        id: Uuid,
        catalog: &Catalog,
        seats: Seats,
        settings: &Settings,
    ) -> Result<(Topic, Option<Chosen>), Refusal> {
        self.check_name(catalog)?;
        own_settings::check(Scope::Topic, &self.settings, settings)?;
        let default_factor = Some(settings.default_replication_factor).filter(|factor| *factor > 0);
        let factor = self.replication_factor.or(default_factor);
        let (replicas, chosen) = if self.assignments.is_empty() {
            (self.spread(factor, catalog, seats, settings)?, factor.map(|_| Chosen::Factor))
        } else {
            (self.as_assigned(catalog, settings)?, Some(Chosen::Nodes))
        };
        Ok((Topic { name: self.name, id, settings: self.settings, partitions: new_groups(catalog, replicas) }, chosen))
    }

    fn check_name(&self, catalog: &Catalog) -> Result<(), Refusal> {
        let name = &self.name;
        check_topic_name(name)?;
        let (code, message) = match catalog.topic_colliding_with(name) {
            Some(other) if other.name == *name => {
                (ErrorCode::TOPIC_ALREADY_EXISTS, format!("Topic '{name}' already exists."))
            }
            Some(other) => (
                ErrorCode::INVALID_TOPIC_EXCEPTION,
                format!("{name} collides with the topic {}: they differ only in '.' and '_'", other.name),
            ),
            None if is_internal_topic(name) => {
                (ErrorCode::INVALID_TOPIC_EXCEPTION, format!("{name} is a name that Kafka keeps for itself"))
            }
            None => return Ok(()),
        };
        Err(Refusal::new(code, message))
    }

    fn spread(
        &self,
        factor: Option<i16>,
        catalog: &Catalog,
        seats: Seats,
        settings: &Settings,
    ) -> Result<Vec<Vec<ReplicaId>>, Refusal> {
        let factor = factor.map_or(Ok(seats.default_factor()), |factor| check_factor(factor.into(), &seats))?;
        let count = self.partitions.unwrap_or(settings.default_partitions);
        if count < 1 {
            let message = format!("a topic needs at least one partition, not {count}");
            return Err(Refusal::new(ErrorCode::INVALID_PARTITIONS, message));
        }
        check_partition_limit(count as usize, catalog, settings)?;
        Ok(seats.spread(&[], count as usize, factor))
    }

    fn as_assigned(&mut self, catalog: &Catalog, settings: &Settings) -> Result<Vec<Vec<ReplicaId>>, Refusal> {
        if self.partitions.is_some() || self.replication_factor.is_some() {
            let message = "with replicas assigned by hand, partition count and replication factor must be -1";
            return Err(Refusal::new(ErrorCode::INVALID_REQUEST, message));
        }
        check_partition_limit(self.assignments.len(), catalog, settings)?;
        self.assignments.sort_by_key(|(partition, _)| *partition);
        if !self.assignments.iter().zip(0..).all(|((partition, _), expected)| *partition == expected) {
            return Err(invalid_assignment("partitions must be numbered 0, 1, 2 and so on, each once".into()));
        }
        let factor = self.assignments[0].1.len();
        self.assignments.iter().map(|(_, nodes)| assigned_directories(nodes, factor, catalog)).collect()
    }
}

/// The partitions that bring `topic` up to `count`.
pub(super) fn added_partitions(
    topic: &Topic,
    count: i32,
    assignments: Option<&[Vec<NodeId>]>,
    catalog: &Catalog,
    seats: Seats,
    settings: &Settings,
) -> Result<Vec<Placement>, Refusal> {
    let held = topic.partitions.len();
    let added = usize::try_from(count).unwrap_or(0).saturating_sub(held);
    if added == 0 {
        let message =
            format!("{} has {held} partition(s), and the count can only rise: {count} is no more", topic.name);
        return Err(Refusal::new(ErrorCode::INVALID_PARTITIONS, message));
    }
    check_partition_limit(added, catalog, settings)?;
    check_keys_may_move(topic, settings)?;
    let first = &topic.partitions[0];
    let replicas = match assignments {
        Some(assignments) if assignments.len() != added => {
            let given = assignments.len();
            return Err(invalid_assignment(format!("{added} partition(s) are added, but {given} are assigned")));
        }
        Some(assignments) => {
            let assigned = assignments.iter().map(|nodes| assigned_directories(nodes, first.replicas.len(), catalog));
            assigned.collect::<Result<_, _>>()?
        }
        None => {
            let factor = match catalog.follows_cluster(Subject::Partition(topic.id, 0), first.group) {
                true => seats.default_factor(),
                false => check_factor(first.replicas.len() as i64, &seats)?,
            };
            seats.spread(&topic.partitions, added, factor)
        }
    };
    Ok(new_groups(catalog, replicas))
}

fn check_keys_may_move(topic: &Topic, broker: &Settings) -> Result<(), Refusal> {
    let policy = broker.under(Scope::Topic, &topic.settings).ok().and_then(|settings| Policy::of(&settings));
    if policy.is_some_and(|policy| policy.partitioner != Partitioner::Any) {
        let message = format!(
            "{} deduplicates, and more partitions would send resends where their ids are not known. Create a new \
             topic, or forget the ids by setting dedup.window.ms to 0 while you add them",
            topic.name
        );
        return Err(Refusal::new(ErrorCode::POLICY_VIOLATION, message));
    }
    Ok(())
}

pub(super) fn new_groups(catalog: &Catalog, replicas: Vec<Vec<ReplicaId>>) -> Vec<Placement> {
    (catalog.next_group()..).zip(replicas).map(|(group, replicas)| Placement { group, replicas }).collect()
}

pub(super) fn assigned_directories(
    nodes: &[NodeId],
    factor: usize,
    catalog: &Catalog,
) -> Result<Vec<ReplicaId>, Refusal> {
    if nodes.is_empty() || BTreeSet::from_iter(nodes).len() != nodes.len() {
        return Err(invalid_assignment("a partition needs at least one node, and none twice".into()));
    }
    if nodes.len() != factor {
        return Err(invalid_assignment(format!("each partition of this topic needs {factor} node(s)")));
    }
    let directory = |&node: &NodeId| match catalog.directory_of(node) {
        None => Err(invalid_assignment(format!("the cluster has no node {node}"))),
        Some(_) if catalog.is_draining(node) => Err(invalid_assignment(format!("node {node} is being removed"))),
        Some(directory) => Ok(directory),
    };
    nodes.iter().map(directory).collect()
}

fn invalid_assignment(message: String) -> Refusal {
    Refusal::new(ErrorCode::INVALID_REPLICA_ASSIGNMENT, message)
}

fn check_factor(factor: i64, seats: &Seats) -> Result<usize, Refusal> {
    let nodes = seats.staying().count();
    usize::try_from(factor).ok().filter(|factor| (1..=nodes).contains(factor)).ok_or_else(|| {
        let message = format!("{factor} replicas were asked for, and the cluster has {nodes} node(s)");
        Refusal::new(ErrorCode::INVALID_REPLICATION_FACTOR, message)
    })
}

fn check_partition_limit(wanted: usize, catalog: &Catalog, settings: &Settings) -> Result<(), Refusal> {
    let (held, limit) = (catalog.partition_count(), settings.max_partitions);
    if held + wanted as u64 > limit as u64 {
        let message = format!("{wanted} partitions on top of {held} would pass semel.max.partitions, which is {limit}");
        return Err(Refusal::new(ErrorCode::POLICY_VIOLATION, message));
    }
    Ok(())
}
