//! Finds the node for a request: a partition's leader, or a coordinator.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Instant,
};

use wire::{ErrorCode, Request, messages::find_coordinator::FindCoordinatorRequest};

use crate::{Client, Endpoint, Error, Layout, TopicPartition, error::Subject, transport::address_of};

/// For each partition that was asked about, the answer or why there is none.
pub type Answers<T> = BTreeMap<TopicPartition, Result<T, Error>>;
/// What one leader said about its partitions.
pub(crate) type Replies<T> = Vec<(TopicPartition, ErrorCode, T)>;

/// Forgotten whenever an attempt fails.
#[derive(Default)]
pub(crate) struct Routes {
    nodes: BTreeMap<i32, String>,
    leaders: BTreeMap<String, Result<BTreeMap<i32, Option<i32>>, ErrorCode>>,
    coordinators: BTreeMap<(i8, String), Endpoint>,
}

impl Routes {
    pub fn learn(&mut self, nodes: BTreeMap<i32, String>, layouts: &[Layout]) {
        self.nodes = nodes;
        for Layout { name, partitions, error_code, .. } in layouts {
            let leaders = partitions.iter().map(|placement| (placement.at.partition, placement.leader)).collect();
            self.leaders
                .insert(name.clone(), if *error_code == ErrorCode::NONE { Ok(leaders) } else { Err(*error_code) });
        }
    }

    pub fn learn_coordinator(&mut self, subject: Subject, node: &Endpoint) {
        self.coordinators.insert(coordinator_key(subject), node.clone());
    }

    fn leader(&self, at: &TopicPartition) -> Result<i32, Error> {
        let (topic, name) = (Subject::Topic(&at.topic), at.to_string());
        let leaders = self.leaders.get(&at.topic).ok_or_else(|| topic.missing())?;
        let leaders = leaders.as_ref().map_err(|code| topic.failure(*code, &None))?;
        let leader = leaders.get(&at.partition).ok_or_else(|| Subject::Partition(&name).missing())?;
        leader.ok_or_else(|| Subject::Partition(&name).refusal(ErrorCode::LEADER_NOT_AVAILABLE))
    }
}

fn coordinator_key(subject: Subject) -> (i8, String) {
    (matches!(subject, Subject::Transaction(_)).into(), subject.name().into())
}

impl Client {
    /// The nodes that are up, by id.
    pub fn endpoints(&mut self) -> Result<Vec<Endpoint>, Error> {
        if self.routes.nodes.is_empty() {
            self.metadata(Some(&[]), false)?;
        }
        Ok(self.routes.nodes.iter().map(|(id, address)| Endpoint { id: *id, address: address.clone() }).collect())
    }

    pub(crate) fn endpoint(&mut self, node: i32) -> Result<Endpoint, Error> {
        let found = self.endpoints()?.into_iter().find(|endpoint| endpoint.id == node);
        found.ok_or_else(|| Subject::Node(&node.to_string()).refusal(ErrorCode::BROKER_NOT_AVAILABLE))
    }

    /// Asks a partition's leader, once. Inside [`Client::persist`] it follows a leader that moves.
    pub fn call_leader<R: Request>(&mut self, at: &TopicPartition, request: &R) -> Result<R::Response, Error> {
        self.learn_leaders(std::slice::from_ref(at))?;
        self.call_node(self.routes.leader(at)?, request)
    }

    /// Asks the coordinator of a group or a transactional id, once.
    pub(crate) fn call_coordinator<R: Request>(&mut self, of: Subject, request: &R) -> Result<R::Response, Error> {
        let node = self.coordinator(of)?;
        self.call_at(Some(&node), request)
    }

    pub(crate) fn coordinator(&mut self, subject: Subject) -> Result<Endpoint, Error> {
        let known = coordinator_key(subject);
        if let Some(node) = self.routes.coordinators.get(&known) {
            return Ok(node.clone());
        }
        let found = self.call(&FindCoordinatorRequest { key_type: known.0, key: known.1, ..Default::default() })?;
        subject.check(found.error_code, &None)?;
        let node = Endpoint { id: found.node_id, address: address_of(&found.host, found.port) };
        self.routes.learn_coordinator(subject, &node);
        Ok(node)
    }

    /// Asks every node that is up. One that keeps failing leaves its error.
    pub(crate) fn ask_nodes<T>(
        &mut self,
        mut ask: impl FnMut(&mut Self, &Endpoint) -> Result<T, Error>,
    ) -> Result<BTreeMap<i32, Result<T, Error>>, Error> {
        loop {
            let started = Instant::now();
            let nodes = self.persist(Self::endpoints)?;
            // All are asked again, since what a failed node held has moved to the others.
            let answers = BTreeMap::from_iter(nodes.iter().map(|node| (node.id, ask(self, node))));
            if !answers.values().any(may_pass) || !self.pause_after(started) {
                return Ok(answers);
            }
        }
    }

    /// Asks each leader about its share of `partitions`, and follows those that move.
    pub(crate) fn ask_leaders<T>(
        &mut self,
        partitions: &[TopicPartition],
        mut ask: impl FnMut(&mut Self, i32, &[TopicPartition]) -> Result<Replies<T>, Error>,
    ) -> Result<Answers<T>, Error> {
        let mut open = Vec::from_iter(BTreeSet::from_iter(partitions.iter().cloned()));
        let mut answers = Answers::new();
        loop {
            let started = Instant::now();
            self.persist(|client| client.learn_leaders(&open))?;
            let mut shares = BTreeMap::<i32, Vec<_>>::new();
            for at in &open {
                match self.routes.leader(at) {
                    Ok(leader) => shares.entry(leader).or_default().push(at.clone()),
                    Err(error) => drop(answers.insert(at.clone(), Err(error))),
                }
            }
            for (leader, share) in shares {
                answers.extend(answers_of(ask(self, leader, &share), share));
            }
            open.retain(|at| may_pass(&answers[at]));
            if open.is_empty() || !self.pause_after(started) {
                return Ok(answers);
            }
        }
    }

    fn learn_leaders(&mut self, partitions: &[TopicPartition]) -> Result<(), Error> {
        let topics = partitions.iter().map(|at| at.topic.as_str());
        let unknown = BTreeSet::from_iter(topics.filter(|topic| !self.routes.leaders.contains_key(*topic)));
        if !unknown.is_empty() {
            self.metadata(Some(&Vec::from_iter(unknown)), false)?;
        }
        Ok(())
    }
}

fn may_pass<T>(answer: &Result<T, Error>) -> bool {
    answer.as_ref().is_err_and(Error::may_pass)
}

fn answers_of<T>(replies: Result<Replies<T>, Error>, asked: Vec<TopicPartition>) -> Answers<T> {
    let mut replies =
        replies.map(|all| BTreeMap::from_iter(all.into_iter().map(|(at, code, value)| (at, (code, value)))));
    let answer = |at: TopicPartition| {
        let refused = |code| Subject::Partition(&at.to_string()).refusal(code);
        let answer = match replies.as_mut().map(|replies| replies.remove(&at)) {
            Ok(Some((ErrorCode::NONE, value))) => Ok(value),
            Ok(Some((code, _))) => Err(refused(code)),
            Ok(None) => Err(refused(ErrorCode::UNKNOWN_SERVER_ERROR)),
            Err(error) => Err(error.clone()),
        };
        (at, answer)
    };
    asked.into_iter().map(answer).collect()
}
