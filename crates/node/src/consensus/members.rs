//! Who is in a group, and the entries that change it.

use rules::controller::ReplicaId;
use serde::{Deserialize, Serialize};
use store::Payload;

/// No fact begins like this: it is too large for a variant's number or a list's length.
const MARK: [u8; 5] = [0xff; 5];

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Members {
    pub voters: Vec<ReplicaId>,
    pub learners: Vec<ReplicaId>,
    /// Of the catalog that asked for this. A leader with an older one must not undo it.
    pub generation: u64,
    /// A voter has just been taken out. It must stay until the others know, or they would wait for its vote.
    pub has_shrunk: bool,
}

impl Members {
    pub fn all(&self) -> impl Iterator<Item = ReplicaId> + Clone {
        self.voters.iter().chain(&self.learners).copied()
    }

    pub fn contains(&self, member: ReplicaId) -> bool {
        self.all().any(|one| one == member)
    }

    pub fn is_only(&self, member: ReplicaId) -> bool {
        self.voters == [member] && self.learners.is_empty()
    }

    pub fn majority(&self) -> usize {
        self.voters.len() / 2 + 1
    }

    pub fn without(mut self, member: ReplicaId) -> Self {
        self.voters.retain(|voter| *voter != member);
        self.learners.retain(|learner| *learner != member);
        self
    }

    pub fn with_voter(self, member: ReplicaId) -> Self {
        let mut members = self.without(member);
        members.voters.push(member);
        members
    }

    pub fn with_learner(self, member: ReplicaId) -> Self {
        let mut members = self.without(member);
        members.learners.push(member);
        members
    }

    pub(super) fn to_payload(&self) -> Payload {
        Payload::new(&postcard::to_extend(self, MARK.to_vec()).expect("members encode"), None)
    }

    /// None for an entry that does not change the members.
    pub fn in_payload(payload: &Payload) -> Option<Self> {
        let encoded = payload.fact()?.strip_prefix(&MARK)?;
        Some(postcard::from_bytes(encoded).expect("members that match their checksum decode"))
    }
}
