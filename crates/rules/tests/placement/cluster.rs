//! A controller whose facts commit at once, and whose groups settle when a test says so.

use std::collections::BTreeMap;

use semel_rules::{
    NodeId,
    controller::{
        Catalog, Circumstances, Controller, Move, NewTopic, NodeInfo, Outcome, Placement, ReplicaId, Request,
    },
    settings::Settings,
};
use uuid::Uuid;
use wire::ErrorCode;

pub type Answer = Result<(), ErrorCode>;

/// Directories get small ids, which is where those of fresh members lie too.
pub fn info(node: NodeId, directory: u128) -> NodeInfo {
    let id = ReplicaId::new(node, Uuid::from_u128(directory));
    NodeInfo {
        id,
        peer_address: format!("n{node}:9093"),
        client_host: format!("n{node}"),
        client_port: 9092,
        rack: None,
        listeners: Vec::new(),
    }
}

pub struct Cluster {
    leader: Controller,
    pub catalog: Catalog,
    pub up: Vec<ReplicaId>,
    pub founders: Vec<NodeId>,
    settings: Settings,
}

impl Cluster {
    /// Only the first of `founders` is there yet.
    pub fn founding(first: NodeInfo, founders: Vec<NodeId>) -> Self {
        let (up, leader) = (vec![first.id], Controller::among_peers(Catalog::default(), first));
        let mut cluster = Self { leader, catalog: Catalog::default(), up, founders, settings: Settings::default() };
        cluster.tick();
        cluster
    }

    /// Nodes 1 to `count`.
    pub fn of(count: NodeId) -> Self {
        Self::of_nodes((1..=count).map(|node| info(node, 1)).collect())
    }

    pub fn of_nodes(mut nodes: Vec<NodeInfo>) -> Self {
        let founders = nodes.iter().map(|node| node.id.node()).collect();
        let mut cluster = Self::founding(nodes.remove(0), founders);
        nodes.into_iter().for_each(|node| cluster.join(node).unwrap());
        cluster.come_to_rest();
        cluster
    }

    pub fn ask(&mut self, request: Request) -> Result<Outcome, ErrorCode> {
        let new_topic_id = Uuid::from_u128(self.catalog.generation().into());
        let now = Circumstances { settings: &self.settings, up: &self.up, founders: &self.founders, new_topic_id };
        let outcome = self.leader.decide(request, &now);
        self.leader.tend(&now);
        self.leader.take_facts().iter().for_each(|fact| self.catalog.apply(fact));
        outcome.map_err(|refusal| refusal.code)
    }

    pub fn tick(&mut self) {
        self.ask(Request::DescribeQuorum).unwrap();
    }

    /// Through a checkpoint.
    pub fn fail_over(&mut self) {
        self.catalog = postcard::from_bytes(&postcard::to_stdvec(&self.catalog).unwrap()).unwrap();
        let me = self.catalog.node(self.catalog.controller().replicas[0].node()).unwrap();
        self.leader = Controller::among_peers(self.catalog.clone(), me.clone());
    }

    /// The node is heard from only once it is registered.
    pub fn join(&mut self, node: NodeInfo) -> Answer {
        let id = node.id;
        self.ask(Request::Register(node))?;
        self.up.push(id);
        self.tick();
        Ok(())
    }

    pub fn stop(&mut self, node: NodeId) {
        self.up.retain(|directory| directory.node() != node);
    }

    pub fn remove(&mut self, node: NodeId) -> Answer {
        self.ask(Request::RemoveNode(node)).map(drop)
    }

    pub fn create(&mut self, name: &str, partitions: i32, replication_factor: Option<i16>) -> Answer {
        let topic =
            NewTopic { name: name.into(), partitions: Some(partitions), replication_factor, ..NewTopic::default() };
        self.ask(Request::CreateTopic { topic, validate_only: false }).map(drop)
    }

    pub fn create_on(&mut self, name: &str, nodes: &[NodeId]) -> Answer {
        let topic = NewTopic { name: name.into(), assignments: vec![(0, nodes.to_vec())], ..NewTopic::default() };
        self.ask(Request::CreateTopic { topic, validate_only: false }).map(drop)
    }

    /// The topic's first partition.
    pub fn reassign(&mut self, name: &str, nodes: Option<&[NodeId]>) -> Answer {
        self.ask(Request::Reassign { topic: name.into(), partition: 0, nodes: nodes.map(Vec::from) }).map(drop)
    }

    pub fn first(&self, name: &str) -> Placement {
        self.catalog.topic_named(name).unwrap().partitions[0].clone()
    }

    pub fn first_move(&self, name: &str) -> Option<Move> {
        self.catalog.move_of(self.first(name).group).cloned()
    }

    pub fn nodes_of(&self, name: &str) -> Vec<Vec<NodeId>> {
        self.catalog.topic_named(name).unwrap().partitions.iter().map(|placed| placed.nodes().collect()).collect()
    }

    /// The shards and all partitions.
    pub fn placements(&self) -> impl Iterator<Item = &Placement> {
        self.catalog.coordinator_shards().iter().chain(self.catalog.topics().flat_map(|topic| &topic.partitions))
    }

    /// Every move that has data to copy from arrives.
    pub fn settle(&mut self) {
        let arriving = self.catalog.moves().filter(|(_, moving)| !moving.from.is_empty());
        self.ask(Request::Settled(arriving.map(|(group, moving)| (group, moving.generation)).collect())).unwrap();
    }

    #[track_caller]
    pub fn come_to_rest(&mut self) {
        for _ in 0..100 {
            let before = self.catalog.generation();
            self.settle();
            if self.catalog.generation() == before {
                return;
            }
        }
        panic!("the controller does not stop moving groups");
    }

    /// How far the most loaded node is ahead of the least, in replicas and in preferred leaders.
    pub fn unevenness<'a>(&self, groups: impl Iterator<Item = &'a Placement>) -> [usize; 2] {
        let mut loads = BTreeMap::from_iter(self.catalog.nodes().iter().map(|directory| (directory.node(), [0, 0])));
        for (rank, node) in groups.flat_map(|placed| placed.nodes().enumerate()) {
            let [replicas, leaders] = loads.get_mut(&node).unwrap();
            *replicas += 1;
            *leaders += usize::from(rank == 0);
        }
        [0, 1].map(|kind| {
            let counts = loads.values().map(|load| load[kind]);
            counts.clone().max().unwrap() - counts.min().unwrap()
        })
    }
}

pub fn nodes(members: &[ReplicaId]) -> Vec<NodeId> {
    members.iter().map(|member| member.node()).collect()
}
