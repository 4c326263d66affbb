//! What this node knows of the others: where they are, and which of them leads what.

use std::{collections::BTreeSet, sync::Arc};

use node::View;
use rules::{NodeId, controller::Placement};
use store::GroupId;
use wire::ErrorCode;

use super::Peer;

/// Where clients reach a node.
#[derive(Clone)]
pub struct Endpoint {
    pub node_id: NodeId,
    pub host: String,
    pub port: i32,
    pub rack: Option<String>,
}

impl Peer {
    /// On the listener that this client came through. None for a node that lacks it, or that the view lacks.
    pub(super) fn endpoint(&self, view: &View, node_id: NodeId) -> Option<Endpoint> {
        let ((host, port), rack) = if node_id == self.broker.node_id {
            ((&*self.advertised.host, self.advertised.port), &self.broker.settings.rack)
        } else {
            let info = view.catalog.node(node_id)?;
            (info.address_on(&self.listener.name)?, &info.rack)
        };
        Some(Endpoint { node_id, host: host.into(), port: port.into(), rack: rack.clone() })
    }

    /// Of every node, up or down.
    pub(super) fn endpoints(&self, view: &View) -> impl Iterator<Item = Endpoint> {
        view.catalog.nodes().iter().filter_map(|directory| self.endpoint(view, directory.node()))
    }

    pub(super) fn lacks_listener(&self, view: &View, node: NodeId) -> bool {
        node != self.broker.node_id
            && view.catalog.node(node).is_some_and(|info| info.address_on(&self.listener.name).is_none())
    }

    pub(super) fn is_up(&self, node: NodeId) -> bool {
        self.broker.engine.cluster.is_up(node)
    }

    pub(super) fn leader_of(&self, group: GroupId) -> Option<NodeId> {
        self.broker.engine.cluster.leadership(group)?.leader
    }
}

/// The nodes of a group's target, then those that it is leaving.
pub fn replica_nodes(view: &View, placed: &Placement) -> Vec<NodeId> {
    let leaving = view.catalog.move_of(placed.group).into_iter().flat_map(|moving| &moving.leaving);
    placed.nodes().chain(leaving.map(|member| member.node())).collect()
}

/// Points a client that asked the wrong node to the right one, which saves it a Metadata request (KIP-951).
pub struct LeaderHints<'a> {
    peer: &'a Peer,
    pub view: Arc<View>,
    named: BTreeSet<NodeId>,
}

impl<'a> LeaderHints<'a> {
    pub fn new(peer: &'a Peer) -> Self {
        Self { peer, view: peer.broker.engine.view(), named: BTreeSet::new() }
    }

    pub fn go_with(code: ErrorCode) -> bool {
        matches!(code, ErrorCode::NOT_LEADER_OR_FOLLOWER | ErrorCode::FENCED_LEADER_EPOCH)
    }

    /// The group's leader and its epoch.
    pub fn leader(&mut self, group: GroupId) -> Option<(NodeId, i32)> {
        let leadership = self.peer.broker.engine.cluster.leadership(group)?;
        let leader = leadership.leader.filter(|leader| !self.peer.lacks_listener(&self.view, *leader))?;
        self.named.insert(leader);
        Some((leader, leadership.epoch))
    }

    /// Of the leaders that were named.
    pub fn endpoints(&self) -> impl Iterator<Item = Endpoint> {
        self.named.iter().filter_map(|node| self.peer.endpoint(&self.view, *node))
    }
}
