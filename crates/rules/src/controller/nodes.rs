//! Lets nodes in and out, and chooses which of them vote in the controller.

use wire::ErrorCode;

use super::{
    Controller, ControllerFact, MoveCause, NodeInfo, Placement, ReplicaId, Subject, catalog::CONTROLLER_GROUP,
};
use crate::{
    NodeId, Refusal,
    settings::{MAX_LISTENER_NAME_BYTES, MAX_LISTENERS},
};

/// Every node exchanges heartbeats with every other, and follows the controller's log.
pub const MAX_NODES: usize = 256;
pub const MAX_RACK_BYTES: usize = 255;
/// The longest name in the DNS, and a port.
const MAX_ADDRESS_BYTES: usize = 260;
const MAX_VOTERS: usize = 5;

impl Controller {
    pub(super) fn register(&mut self, info: NodeInfo, up: &[ReplicaId]) -> Result<(), Refusal> {
        check_description(&info)?;
        let node = info.id.node();
        if self.catalog.is_retired(info.id) {
            let message = format!("this data directory of node {node} was replaced, or the node was removed");
            return Err(Refusal::new(ErrorCode::BROKER_ID_NOT_REGISTERED, message));
        }
        match self.catalog.directory_of(node) {
            Some(other) if other != info.id && up.contains(&other) => {
                let place = self.catalog.node(node).map_or("another address", |known| &known.peer_address);
                let message = format!("node id {node} is in use by a running node at {place}");
                return Err(Refusal::new(ErrorCode::DUPLICATE_BROKER_REGISTRATION, message));
            }
            None if self.catalog.nodes().len() >= MAX_NODES => {
                let message = format!("a cluster has at most {MAX_NODES} nodes");
                return Err(Refusal::new(ErrorCode::POLICY_VIOLATION, message));
            }
            _ => {}
        }
        if self.catalog.node(node) != Some(&info) {
            self.record(ControllerFact::NodeRegistered(info));
            self.choose_voters(up);
        }
        Ok(())
    }

    pub(super) fn enrol(
        &mut self,
        info: NodeInfo,
        earlier_directories: usize,
        up: &[ReplicaId],
    ) -> Result<(), Refusal> {
        let is_enrolled = self.catalog.nodes().contains(&info.id);
        if !is_enrolled && self.catalog.directory_count(info.id.node()) != earlier_directories {
            return Err(Refusal::new(
                ErrorCode::STALE_BROKER_EPOCH,
                "another directory of this node has enrolled meanwhile",
            ));
        }
        self.register(info, up)
    }

    /// A node that dies right after enrolling comes back as another directory. A group made of such would never start.
    pub(super) fn check_arrived(&self, groups: &[Placement], up: &[ReplicaId]) -> Result<(), Refusal> {
        let Some(moving) = self.catalog.move_of(CONTROLLER_GROUP) else { return Ok(()) };
        for Placement { replicas, .. } in groups {
            let absent: Vec<_> =
                replicas.iter().filter(|one| !up.contains(one) && !moving.from.contains(one)).collect();
            if absent.len() * 2 > replicas.len() {
                let message =
                    format!("node {} is joining, and is not up yet. Start it, or remove it", absent[0].node());
                return Err(Refusal::new(ErrorCode::NOT_CONTROLLER, message));
            }
        }
        Ok(())
    }

    pub(super) fn drain(&mut self, node: NodeId, up: &[ReplicaId]) -> Result<(), Refusal> {
        let catalog = &self.catalog;
        if catalog.directory_of(node).is_none() {
            return Err(Refusal::new(ErrorCode::BROKER_ID_NOT_REGISTERED, format!("the cluster has no node {node}")));
        }
        if catalog.is_draining(node) {
            return Ok(());
        }
        let remaining = catalog.staying().count() - 1;
        if remaining == 0 {
            return Err(Refusal::new(ErrorCode::INVALID_REQUEST, format!("node {node} is the cluster's last")));
        }
        for (subject, placed) in catalog.placements().filter(|(_, placed)| placed.replicas.len() > remaining) {
            if let Subject::Partition(topic, _) = subject
                && let Some(topic) = catalog.topic(topic).filter(|_| !catalog.follows_cluster(subject, placed.group))
            {
                let message = format!(
                    "the topic {} needs {} nodes, and {remaining} would remain. \
                     Add a node, reassign the topic to fewer, or delete it",
                    topic.name,
                    placed.replicas.len()
                );
                return Err(Refusal::new(ErrorCode::INVALID_REPLICATION_FACTOR, message));
            }
        }
        self.record(ControllerFact::DrainStarted(node));
        self.choose_voters(up);
        Ok(())
    }

    /// A voter stays one until it is drained.
    pub(super) fn choose_voters(&mut self, up: &[ReplicaId]) {
        let controller = self.catalog.controller();
        let seats = self.seats(up);
        let mut voters = seats.positions(&controller);
        voters.retain(|seat| !seats.0[*seat].is_draining);
        while voters.len() < MAX_VOTERS
            && let Some(next) = seats.next_for(&voters)
        {
            voters.push(next);
        }
        let voters: Vec<_> = voters.iter().map(|seat| seats.0[*seat].directory).collect();
        if voters != controller.replicas {
            let groups = vec![self.catalog.send(Subject::Controller, &controller, &voters, MoveCause::Planned)];
            self.record(ControllerFact::Retargeted { groups, by_hand: false });
        }
    }
}

fn check_description(info: &NodeInfo) -> Result<(), Refusal> {
    let fits = |address: &str| (1..=MAX_ADDRESS_BYTES).contains(&address.len());
    let fault = if info.id.node() < 0 || info.id.0 == 0 {
        "a node's id cannot be negative, nor its directory's id zero".to_owned()
    } else if !fits(&info.peer_address) || !fits(&info.client_host) || !info.listeners.iter().all(|one| fits(&one.host))
    {
        format!("a node's addresses have 1 to {MAX_ADDRESS_BYTES} bytes")
    } else if info.listeners.len() > MAX_LISTENERS
        || info.listeners.iter().any(|one| one.listener.len() > MAX_LISTENER_NAME_BYTES)
    {
        format!("a node has at most {MAX_LISTENERS} listeners, with names of at most {MAX_LISTENER_NAME_BYTES} bytes")
    } else if info.rack.as_ref().is_some_and(|rack| rack.len() > MAX_RACK_BYTES) {
        format!("a rack's name has at most {MAX_RACK_BYTES} bytes")
    } else {
        return Ok(());
    };
    Err(Refusal::new(ErrorCode::INVALID_REQUEST, fault))
}
