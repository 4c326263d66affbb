//! One address that a starting node asks, and what was last heard from it.

use rules::NodeId;
use uuid::Uuid;

use super::{Answer, Cause, Hello, Purpose, ROUND_MS};

/// A killed node is heard for up to a second more, so only a longer claim on its id is another's.
const DOUBT_MS: i64 = 3000;
/// For founders that were started together to find those that agree with them.
const GATHERING_MS: i64 = 500;

impl Purpose {
    /// After this, the answer counts as lost.
    pub fn patience_ms(self) -> i64 {
        if self == Self::Enrol { 6000 } else { 1000 }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// By `--peers` or `--join`.
    Listed,
    /// A running cluster has dialled this node, and so knows it.
    Caller,
    /// An elder founder with another list, which is asked only for its refusal.
    Rival,
}

pub(super) struct Seed {
    pub node: Option<NodeId>,
    pub origin: Origin,
    /// Whether a question has been answered or lost.
    pub is_probed: bool,
    pub answer: Option<Answer>,
    refusing_since_ms: i64,
    awaited: Option<Purpose>,
    /// For the next question, which gives up the awaited one.
    due_ms: i64,
}

impl Seed {
    pub fn new(node: Option<NodeId>, origin: Origin) -> Self {
        Self { node, origin, is_probed: false, answer: None, refusing_since_ms: 0, awaited: None, due_ms: i64::MIN }
    }

    /// Returns whether it is time to ask, and if so counts the question as sent.
    pub fn ask(&mut self, purpose: Purpose, now_ms: i64) -> bool {
        let is_urgent = purpose == Purpose::Enrol && self.awaited.is_none() && self.cluster().is_some();
        if now_ms < self.due_ms && !is_urgent {
            return false;
        }
        if self.awaited.is_some() {
            self.hear(None, now_ms);
        }
        (self.awaited, self.due_ms) = (Some(purpose), now_ms + purpose.patience_ms());
        true
    }

    pub fn hear(&mut self, answer: Option<Answer>, now_ms: i64) {
        if !matches!(self.answer, Some(Answer::Refused(_))) {
            self.refusing_since_ms = now_ms;
        }
        (self.answer, self.is_probed, self.awaited, self.due_ms) = (answer, true, None, now_ms + ROUND_MS);
    }

    /// The running cluster that would have this node.
    pub fn cluster(&self) -> Option<Uuid> {
        match self.answer {
            Some(Answer::Welcome { cluster_id, .. }) => Some(cluster_id),
            _ => None,
        }
    }

    pub fn starting(&self) -> Option<&Hello> {
        match &self.answer {
            Some(Answer::Starting(hello)) => Some(hello),
            _ => None,
        }
    }

    pub fn refusal(&self) -> Option<&Cause> {
        match &self.answer {
            Some(Answer::Refused(cause)) => Some(cause),
            _ => None,
        }
    }

    /// A caller may only know less of this node than a listed peer that is about to answer.
    pub fn firm_refusal(&self, now_ms: i64) -> Option<&Cause> {
        let doubt_ms = match self.refusal()? {
            Cause::Doubled { .. } => DOUBT_MS,
            _ if self.origin == Origin::Caller => DOUBT_MS,
            Cause::OtherFounders { .. } => GATHERING_MS,
            _ => 0,
        };
        self.refusal().filter(|_| now_ms - self.refusing_since_ms >= doubt_ms)
    }
}
