//! What one group tells another, wherever that one's leader is. A lost note is sent again or times out.

use rules::{
    NodeId, Refusal,
    controller::{Outcome, Request},
    partition::Marker,
};
use serde::{Deserialize, Serialize};
use store::GroupId;

use crate::{
    question::{Asker, Finding, Question},
    vouching::{Receipt, Vouch, Vouched},
};

/// Enough to reach a leader through one that has just handed over.
const HOPS: u8 = 3;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Note {
    Vouch(Vouch),
    Vouched(Vouched),
    Marker(Marker, Receipt),
    Landed(Receipt),
    ElectPreferred,
    /// With the node and the ticket that wait for the outcome, if any do.
    Decide(Box<Request>, Option<(NodeId, u64)>),
    Decided {
        ticket: u64,
        index: u64,
        outcome: Box<Result<Outcome, Refusal>>,
    },
    Question(Question, Asker),
    Found {
        ticket: u64,
        finding: Box<Finding>,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Relayed {
    pub(crate) note: Note,
    pub(crate) hops_left: u8,
    /// What it rests on has only its place in this node's journal, and has not committed.
    pub(crate) rests_on_journal: bool,
}

pub(crate) struct Addressed {
    pub group: GroupId,
    /// None for the group's leader.
    pub node: Option<NodeId>,
    pub relayed: Relayed,
}

impl Note {
    pub fn relayed(self) -> Relayed {
        Relayed { note: self, hops_left: HOPS, rests_on_journal: false }
    }

    pub fn for_leader(self, group: GroupId) -> Addressed {
        Addressed { group, node: None, relayed: self.relayed() }
    }

    pub fn to(self, (node, group): (NodeId, GroupId)) -> Addressed {
        Addressed { group, node: Some(node), relayed: self.relayed() }
    }
}
