//! Raft's messages in our own encoding, so that protobuf never parses a peer's bytes.

use bytes::Bytes;
use raft::eraftpb::{Entry, EntryType, Message, MessageType};
use rules::controller::ReplicaId;
use serde::{Deserialize, Serialize};
use store::Payload;

use super::Members;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    Append,
    Appended,
    Heartbeat,
    HeartbeatHeard,
    AskPreVote,
    PreVote,
    AskVote,
    Vote,
    TakeOver,
}

/// In the order of the variants, which index it.
const PURPOSES: [(Purpose, MessageType); 9] = [
    (Purpose::Append, MessageType::MsgAppend),
    (Purpose::Appended, MessageType::MsgAppendResponse),
    (Purpose::Heartbeat, MessageType::MsgHeartbeat),
    (Purpose::HeartbeatHeard, MessageType::MsgHeartbeatResponse),
    (Purpose::AskPreVote, MessageType::MsgRequestPreVote),
    (Purpose::PreVote, MessageType::MsgRequestPreVoteResponse),
    (Purpose::AskVote, MessageType::MsgRequestVote),
    (Purpose::Vote, MessageType::MsgRequestVoteResponse),
    (Purpose::TakeOver, MessageType::MsgTimeoutNow),
];

/// An entry between nodes. Its records follow the packet's other fields, so that they are not copied.
#[derive(Clone, Serialize, Deserialize)]
pub struct SentEntry {
    pub term: u64,
    pub index: u64,
    head: Bytes,
    pub body_bytes: usize,
    #[serde(skip)]
    pub body: Bytes,
}

impl SentEntry {
    pub fn new(term: u64, index: u64, Payload { head, body }: Payload) -> Self {
        Self { term, index, head, body_bytes: body.len(), body }
    }

    pub fn into_payload(self) -> Payload {
        Payload { head: self.head, body: self.body }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RaftMessage {
    pub purpose: Purpose,
    index: u64,
    log_term: u64,
    pub(super) commit: u64,
    commit_term: u64,
    /// With the hint of where to look instead.
    rejects: Option<u64>,
    context: Bytes,
    pub entries: Vec<SentEntry>,
}

pub(super) fn to_entry(term: u64, index: u64, payload: Payload) -> Entry {
    let entry_type = Members::in_payload(&payload).map_or(EntryType::EntryNormal, |_| EntryType::EntryConfChange);
    Entry { term, index, entry_type, context: payload.head, data: payload.body, ..Entry::default() }
}

pub(super) fn payload_of(entry: &Entry) -> Payload {
    Payload { head: entry.context.clone(), body: entry.data.clone() }
}

impl RaftMessage {
    /// For committed entries that were read back from the disk.
    pub fn append(after_index: u64, after_term: u64, entries: Vec<SentEntry>) -> Self {
        let commit = entries.last().map_or(after_index, |last| last.index);
        let (purpose, context) = (Purpose::Append, Bytes::new());
        Self {
            purpose,
            index: after_index,
            log_term: after_term,
            commit,
            commit_term: 0,
            rejects: None,
            context,
            entries,
        }
    }

    pub(super) fn from_raft(message: Message) -> Self {
        let found = PURPOSES.iter().find(|(_, msg_type)| *msg_type == message.msg_type);
        let sent = |Entry { term, index, context, data, .. }| {
            SentEntry::new(term, index, Payload { head: context, body: data })
        };
        Self {
            purpose: found.expect("proposals, reads and snapshots never leave through Raft").0,
            index: message.index,
            log_term: message.log_term,
            commit: message.commit,
            commit_term: message.commit_term,
            rejects: message.reject.then_some(message.reject_hint),
            context: message.context,
            entries: message.entries.into_iter().map(sent).collect(),
        }
    }

    pub(super) fn into_raft(self, from: ReplicaId, to: u64, term: u64) -> Message {
        Message {
            msg_type: PURPOSES[self.purpose as usize].1,
            from: from.0,
            to,
            term,
            index: self.index,
            log_term: self.log_term,
            commit: self.commit,
            commit_term: self.commit_term,
            reject: self.rejects.is_some(),
            reject_hint: self.rejects.unwrap_or(0),
            context: self.context,
            entries: self
                .entries
                .into_iter()
                .map(|sent| to_entry(sent.term, sent.index, sent.into_payload()))
                .collect(),
            ..Message::default()
        }
    }
}

impl std::fmt::Display for RaftMessage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { purpose, index, commit, entries, .. } = self;
        let verdict = if self.rejects.is_some() { " refused" } else { "" };
        write!(f, "{purpose:?}{verdict}, index {index}, commit {commit}, {} entries", entries.len())
    }
}
