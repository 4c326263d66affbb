//! What nodes send each other. Any packet may be lost, late or repeated.

use std::fmt;

use bytes::Bytes;
use rules::controller::ReplicaId;
use serde::{Deserialize, Serialize};
use store::{GroupId, RunPlace, SegmentOutline, StoredIds};

use crate::{
    cluster::{Heartbeat, Status},
    consensus::{RaftMessage, SentEntry, Standing},
    note::{Note, Relayed},
};

#[derive(Clone)]
pub struct Packet(pub(crate) Contents);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Contents {
    Heartbeat(Heartbeat),
    Statuses(Vec<(GroupId, Status)>),
    Letter(Letter),
    Note(GroupId, Relayed),
    /// From one node's shell to another's. No worker sees it.
    Inquiry(Bytes),
}

/// From one member of a group to another.
#[derive(Clone, Serialize, Deserialize)]
pub struct Letter {
    pub(crate) group: GroupId,
    pub(crate) from: ReplicaId,
    pub(crate) to: ReplicaId,
    pub(crate) term: u64,
    pub(crate) message: Message,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Message {
    Raft(RaftMessage),
    /// The log ends at this index, and no heartbeat follows.
    Sleep(u64),
    /// The sender knows no leader.
    Nudge,
    AskPosition,
    Position(Position),
    Offer(Box<Offer>),
    Pull(Pull),
    /// The next part of a snapshot's log. With none, the log is whole.
    Piece(Pull, Option<(SegmentOutline, Vec<SentEntry>)>),
    /// The blocks of message ids that were asked for.
    IdPiece(Pull, Bytes),
}

/// How far a follower has applied.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Position {
    pub index: u64,
    pub term: u64,
    pub end_offset: i64,
    /// The lowest index of a snapshot that it asks for, because it is blank or damaged.
    pub wants_snapshot: Option<u64>,
}

/// A snapshot but for its log, which the follower pulls.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Offer {
    pub transfer: u64,
    pub standing: Standing,
    pub state: Bytes,
    /// Of its segments, if it has any.
    pub offsets: Option<std::ops::Range<i64>>,
    pub ids: StoredIds,
}

impl Offer {
    pub fn bytes(&self) -> usize {
        self.state.len() + self.ids.loose_bytes()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Pull {
    pub transfer: u64,
    pub after_index: u64,
    pub end_offset: i64,
    /// Set once the segments are whole.
    pub ids: Option<RunPlace>,
}

impl Message {
    fn entries(&self) -> &[SentEntry] {
        match self {
            Self::Raft(RaftMessage { entries, .. }) | Self::Piece(_, Some((_, entries))) => entries,
            _ => &[],
        }
    }

    fn entries_mut(&mut self) -> &mut [SentEntry] {
        match self {
            Self::Raft(RaftMessage { entries, .. }) | Self::Piece(_, Some((_, entries))) => entries,
            _ => &mut [],
        }
    }

    pub fn bulk_bytes(&self) -> usize {
        match self {
            Self::Offer(offer) => offer.bytes(),
            Self::IdPiece(_, blocks) => blocks.len(),
            _ => self.entries().iter().map(|entry| entry.body.len()).sum(),
        }
    }

    pub fn has_records(&self) -> bool {
        self.entries().iter().any(|entry| !entry.body.is_empty())
    }
}

impl Packet {
    pub fn inquiry(message: Bytes) -> Self {
        Self(Contents::Inquiry(message))
    }

    pub fn as_inquiry(&self) -> Option<&Bytes> {
        if let Contents::Inquiry(message) = &self.0 { Some(message) } else { None }
    }

    fn message(&self) -> Option<&Message> {
        if let Contents::Letter(letter) = &self.0 { Some(&letter.message) } else { None }
    }

    /// Whether it is from one of the groups, which send nothing while they are idle.
    pub fn is_from_group(&self) -> bool {
        matches!(self.0, Contents::Letter(_) | Contents::Note(..))
    }

    /// The packet is what this appends to `head`, and then the records that it returns.
    pub fn encode(&self, head: &mut Vec<u8>) -> Vec<Bytes> {
        *head = postcard::to_extend(&self.0, std::mem::take(head)).expect("a packet encodes");
        let entries = self.message().map_or(&[][..], Message::entries);
        entries.iter().filter(|entry| !entry.body.is_empty()).map(|entry| entry.body.clone()).collect()
    }

    pub fn decode(bytes: Bytes) -> Option<Self> {
        let (mut contents, mut rest) = postcard::take_from_bytes(&bytes).ok()?;
        if let Contents::Letter(letter) = &mut contents {
            for entry in letter.message.entries_mut() {
                entry.body = bytes.slice_ref(rest.split_off(..entry.body_bytes)?);
            }
        }
        rest.is_empty().then_some(Self(contents))
    }

    /// If this is above zero, the packet is to be dropped when its link's queue is long.
    pub fn bulk_bytes(&self) -> usize {
        match &self.0 {
            Contents::Note(_, Relayed { note: Note::Found { finding, .. }, .. }) => finding.bulk_bytes(),
            Contents::Inquiry(message) => message.len(),
            _ => self.message().map_or(0, Message::bulk_bytes),
        }
    }
}

/// One line for a trace.
impl fmt::Display for Packet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Contents::Heartbeat(_) => write!(f, "heartbeat"),
            Contents::Inquiry(_) => write!(f, "inquiry"),
            Contents::Statuses(statuses) => write!(f, "{} statuses", statuses.len()),
            Contents::Letter(Letter { group, term, message, .. }) => {
                write!(f, "group {} term {term} {message}", group.0)
            }
            Contents::Note(group, Relayed { note, .. }) => match note {
                Note::Vouch(_) => write!(f, "group {} Vouch", group.0),
                Note::Vouched(_) => write!(f, "group {} Vouched", group.0),
                Note::Marker(marker, _) => write!(f, "group {} {marker:?}", group.0),
                Note::Landed(_) => write!(f, "group {} Landed", group.0),
                Note::ElectPreferred => write!(f, "group {} ElectPreferred", group.0),
                Note::Decide(request, _) => write!(f, "group {} {request:?}", group.0),
                Note::Question(question, _) => write!(f, "group {} {question:?}", group.0),
                Note::Found { finding, .. } => write!(f, "group {} {finding:?}", group.0),
                Note::Decided { index, .. } => write!(f, "group {} Decided at {index}", group.0),
            },
        }
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Raft(message) => write!(f, "{message}"),
            Self::Sleep(index) => write!(f, "Sleep at {index}"),
            Self::Nudge => write!(f, "Nudge"),
            Self::AskPosition => write!(f, "AskPosition"),
            Self::Position(position) => write!(f, "{position:?}"),
            Self::Offer(offer) => write!(f, "Offer of {:?} at {:?}", offer.offsets, offer.standing),
            Self::Pull(pull) => write!(f, "{pull:?}"),
            Self::Piece(pull, _) => write!(f, "Piece of {} entries for {pull:?}", self.entries().len()),
            Self::IdPiece(pull, _) => write!(f, "IdPiece for {pull:?}"),
        }
    }
}
