//! Checks a request for a topic and places its replicas.

use std::collections::BTreeSet;

use uuid::Uuid;
use wire::ErrorCode;

use super::{Catalog, Placement, ReplicaId, Topic};
use crate::{
    NodeId, Refusal,
    settings::{Given, Scope, Settings},
};

const MAX_NAME_BYTES: usize = 249;
const MAX_SETTING_BYTES: usize = 1024;
const PREFERRED_REPLICAS: usize = 3;

#[derive(Debug, Clone, Default)]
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
    pub(super) fn place(mut self, id: Uuid, catalog: &Catalog, settings: &Settings) -> Result<Topic, Refusal> {
        self.check_name(catalog)?;
        self.check_settings(settings)?;
        let replicas = if self.assignments.is_empty() {
            self.spread(catalog, settings)?
        } else {
            self.as_assigned(catalog, settings)?
        };
        let partitions = (catalog.next_group()..).zip(replicas).map(|(group, replicas)| Placement { group, replicas });
        Ok(Topic { name: self.name, id, settings: self.settings, partitions: partitions.collect() })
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

    fn check_settings(&self, settings: &Settings) -> Result<(), Refusal> {
        let invalid = |message| Refusal::new(ErrorCode::INVALID_CONFIG, message);
        settings.with(Scope::Topic, &self.settings).map_err(|error| invalid(error.to_string()))?;
        match self.settings.iter().find(|(_, value)| value.len() > MAX_SETTING_BYTES) {
            Some((name, _)) => Err(invalid(format!("the value of {name} is over {MAX_SETTING_BYTES} bytes"))),
            None => Ok(()),
        }
    }

    fn spread(&self, catalog: &Catalog, settings: &Settings) -> Result<Vec<Vec<ReplicaId>>, Refusal> {
        let nodes = catalog.nodes();
        let default_factor = Some(settings.default_replication_factor).filter(|factor| *factor > 0);
        let factor = match self.replication_factor.or(default_factor) {
            None => PREFERRED_REPLICAS.min(nodes.len()),
            Some(factor) if (1..=nodes.len()).contains(&(factor as usize)) => factor as usize,
            Some(factor) => {
                let message = format!("{factor} replicas were asked for, and the cluster has {} node(s)", nodes.len());
                return Err(Refusal::new(ErrorCode::INVALID_REPLICATION_FACTOR, message));
            }
        };
        let count = self.partitions.unwrap_or(settings.default_partitions);
        if count < 1 {
            let message = format!("a topic needs at least one partition, not {count}");
            return Err(Refusal::new(ErrorCode::INVALID_PARTITIONS, message));
        }
        check_partition_limit(count as usize, catalog, settings)?;
        let first_nodes = (catalog.next_group() as usize..).take(count as usize);
        Ok(first_nodes.map(|first| (first..first + factor).map(|turn| nodes[turn % nodes.len()]).collect()).collect())
    }

    fn as_assigned(&mut self, catalog: &Catalog, settings: &Settings) -> Result<Vec<Vec<ReplicaId>>, Refusal> {
        if self.partitions.is_some() || self.replication_factor.is_some() {
            let message = "with replicas assigned by hand, partition count and replication factor must be -1";
            return Err(Refusal::new(ErrorCode::INVALID_REQUEST, message));
        }
        check_partition_limit(self.assignments.len(), catalog, settings)?;
        let invalid = |message| Refusal::new(ErrorCode::INVALID_REPLICA_ASSIGNMENT, message);
        self.assignments.sort_by_key(|(partition, _)| *partition);
        let factor = self.assignments[0].1.len();
        let replica_on = |node: &NodeId| {
            let found = catalog.nodes().iter().find(|replica| replica.node() == *node);
            found.copied().ok_or_else(|| invalid(format!("the cluster has no node {node}")))
        };
        (0..)
            .zip(&self.assignments)
            .map(|(expected, (partition, nodes))| {
                if *partition != expected {
                    return Err(invalid("partitions must be numbered 0, 1, 2 and so on, each once".into()));
                }
                if factor == 0 || nodes.len() != factor || BTreeSet::from_iter(nodes).len() != factor {
                    return Err(invalid("all partitions need the same number of distinct nodes, at least one".into()));
                }
                nodes.iter().map(replica_on).collect()
            })
            .collect()
    }
}

fn check_partition_limit(wanted: usize, catalog: &Catalog, settings: &Settings) -> Result<(), Refusal> {
    let (held, limit) = (catalog.partition_count(), settings.max_partitions);
    if held + wanted as u64 > limit as u64 {
        let message = format!("{wanted} partitions on top of {held} would pass semel.max.partitions, which is {limit}");
        return Err(Refusal::new(ErrorCode::POLICY_VIOLATION, message));
    }
    Ok(())
}
