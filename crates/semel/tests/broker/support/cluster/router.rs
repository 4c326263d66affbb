//! Sends each request to the node that should answer it, and retries as Kafka's clients do.

use std::collections::{BTreeMap, btree_map::Entry};
use std::time::Duration;

use wire::Request;
use wire::messages::find_coordinator::FindCoordinatorRequest;
use wire::messages::metadata::{MetadataRequest, MetadataRequestTopic, MetadataResponsePartition};

use crate::support::{Client, ErrorCode, Partition, eventually};

/// For a node that may be frozen. On a slow machine this only causes a retry.
const REPLY_PATIENCE: Duration = Duration::from_millis(700);
const RETRIABLE: [ErrorCode; 12] = [
    ErrorCode::KAFKA_STORAGE_ERROR,
    ErrorCode::NOT_LEADER_OR_FOLLOWER,
    ErrorCode::LEADER_NOT_AVAILABLE,
    ErrorCode::REQUEST_TIMED_OUT,
    ErrorCode::NOT_ENOUGH_REPLICAS,
    ErrorCode::NOT_ENOUGH_REPLICAS_AFTER_APPEND,
    ErrorCode::UNKNOWN_TOPIC_ID,
    ErrorCode::UNKNOWN_TOPIC_OR_PARTITION,
    ErrorCode::NOT_COORDINATOR,
    ErrorCode::COORDINATOR_NOT_AVAILABLE,
    ErrorCode::COORDINATOR_LOAD_IN_PROGRESS,
    ErrorCode::CONCURRENT_TRANSACTIONS,
];

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    Leader(Partition),
    Group(String),
    Transaction(String),
}

pub struct Router {
    /// Of the nodes that it has heard of.
    addresses: BTreeMap<i32, String>,
    connections: BTreeMap<i32, Client>,
    routes: BTreeMap<Target, i32>,
    turn: usize,
}

impl Router {
    pub(super) fn new(addresses: BTreeMap<i32, String>) -> Self {
        Self { addresses, connections: BTreeMap::new(), routes: BTreeMap::new(), turn: 0 }
    }

    /// Retries until the code is NONE, and fails the test on one that is not retriable.
    #[track_caller]
    pub fn call<R: Request>(&mut self, to: &Target, request: &R, code: fn(&R::Response) -> ErrorCode) -> R::Response {
        self.insist(to, R::NAME, |client| {
            let response = client.try_call(request)?;
            Some((code(&response), response))
        })
    }

    /// Like `call`, for an exchange that gives `None` if the connection is lost.
    #[track_caller]
    pub fn insist<T>(
        &mut self,
        to: &Target,
        what: &str,
        mut exchange: impl FnMut(&Client) -> Option<(ErrorCode, T)>,
    ) -> T {
        let mut outcome = None;
        eventually(&format!("{what} succeeds at {to:?}"), || {
            let Some(node) = self.routes.remove(to).or_else(|| self.look_up(to)) else { return false };
            match self.ask(node, &mut exchange) {
                Some((ErrorCode::NONE, value)) => outcome = Some(value),
                Some((code, _)) => assert!(RETRIABLE.contains(&code), "{what} at {to:?} got {code} from node {node}"),
                None => {}
            }
            self.routes.extend(outcome.is_some().then(|| (to.clone(), node)));
            outcome.is_some()
        });
        outcome.unwrap()
    }

    /// The node that last answered for the target.
    pub fn route(&self, to: &Target) -> i32 {
        self.routes[to]
    }

    /// Asks the next node in turn, whose answer may be out of date.
    pub fn look_up(&mut self, to: &Target) -> Option<i32> {
        let (key_type, key) = match to {
            Target::Leader(partition) => return Some(self.describe(partition)?.leader_id).filter(|node| *node >= 0),
            Target::Group(name) => (0, name),
            Target::Transaction(name) => (1, name),
        };
        let request = FindCoordinatorRequest { key_type, coordinator_keys: vec![key.clone()], ..Default::default() };
        let found = self.ask_next(&request)?.coordinators.remove(0);
        (found.error_code == ErrorCode::NONE).then(|| {
            self.addresses.insert(found.node_id, format!("{}:{}", found.host, found.port));
            found.node_id
        })
    }

    /// Asks the next node in turn.
    pub fn describe(&mut self, partition: &Partition) -> Option<MetadataResponsePartition> {
        let topics = Some(vec![MetadataRequestTopic { name: Some(partition.topic.clone()), ..Default::default() }]);
        let mut known =
            self.ask_next(&MetadataRequest { topics, allow_auto_topic_creation: false, ..Default::default() })?;
        self.addresses.extend(known.brokers.iter().map(|node| (node.node_id, format!("{}:{}", node.host, node.port))));
        known.topics.remove(0).partitions.into_iter().find(|found| found.partition_index == partition.index)
    }

    fn ask_next<R: Request>(&mut self, request: &R) -> Option<R::Response> {
        self.turn += 1;
        let node = *self.addresses.keys().nth(self.turn % self.addresses.len()).unwrap();
        self.ask(node, |client| client.try_call(request))
    }

    fn ask<T>(&mut self, node: i32, exchange: impl FnOnce(&Client) -> Option<T>) -> Option<T> {
        let client = match self.connections.entry(node) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(none) => none.insert(Client::impatient(self.addresses.get(&node)?, REPLY_PATIENCE).ok()?),
        };
        let outcome = exchange(client);
        if outcome.is_none() {
            self.connections.remove(&node);
        }
        outcome
    }
}
