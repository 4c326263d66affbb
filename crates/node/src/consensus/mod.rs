//! One group's Raft member. No other module knows raft-rs.

mod elections;
mod followers;
mod members;
mod message;
mod persistence;
mod window;

use std::{collections::VecDeque, sync::LazyLock};

pub use members::Members;
pub use message::{Purpose, RaftMessage, SentEntry};
use message::{payload_of, to_entry};
use persistence::Persistence;
pub use persistence::Recording;
use raft::{
    Config, RawNode, StateRole,
    eraftpb::{ConfChange, ConfChangeType},
};
use rules::controller::ReplicaId;
use serde::{Deserialize, Serialize};
use store::{Payload, Place};
use window::Window;

/// An entry and its place in the journal.
pub type DurableEntry = store::RecoveredEntry;

const ELECTION_TICKS: std::ops::Range<usize> = 10..16;
const MESSAGE_BYTES: u64 = 2 << 20;
const MESSAGES_IN_FLIGHT: usize = 64;

static SILENT: LazyLock<slog::Logger> = LazyLock::new(|| slog::Logger::root(slog::Discard, slog::o!()));

/// Raft's part of a checkpoint.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Standing {
    pub term: u64,
    pub vote: u64,
    pub members: Members,
    pub applied_index: u64,
    pub applied_term: u64,
}

/// This member has acknowledged entries that it no longer has.
pub struct Amnesia;

pub struct Consensus {
    member: RawNode<Window>,
    persistence: Persistence,
    /// Of the entries after the applied ones, as recovery would find them now.
    places: VecDeque<Place>,
    /// Up to here those are the log's. Later ones are being replaced.
    durable_index: u64,
    /// Committed, and durable here.
    committed_index: u64,
    /// The index and term of the last entry that was recovered.
    recovered: (u64, u64),
    has_unsent: bool,
    /// The latest round of heartbeats in which a majority has confirmed this leader.
    confirmed_round: u64,
    /// Followers that must answer before their progress is believed again.
    unheard: Vec<ReplicaId>,
    election_ticks: usize,
}

impl Consensus {
    /// Starts from a checkpoint, the durable entries after it, and the highest commit that the journal records.
    pub fn new(
        me: ReplicaId,
        standing: Standing,
        durable: Vec<DurableEntry>,
        commit: u64,
        recording: Recording,
    ) -> Self {
        let applied = standing.applied_index;
        let recovered = durable.last().map_or((applied, standing.applied_term), |last| (last.index, last.term));
        let places = durable.iter().map(|entry| entry.place).collect();
        let entries = durable.into_iter().map(|entry| to_entry(entry.term, entry.index, entry.payload)).collect();
        let mut window = Window::new(standing, entries);
        window.first_commit = known_commit(me, &window, commit.clamp(applied, recovered.0), recovered.0);
        let config = Config {
            applied,
            pre_vote: true,
            check_quorum: true,
            heartbeat_tick: 1,
            election_tick: ELECTION_TICKS.start,
            max_election_tick: ELECTION_TICKS.end,
            max_size_per_msg: MESSAGE_BYTES,
            max_inflight_msgs: MESSAGES_IN_FLIGHT,
            // It halves the messages. Followers hear of a commit with the next entry or heartbeat.
            skip_bcast_commit: recording != Recording::BeforeApplying,
            ..Config::new(me.0)
        };
        Self {
            persistence: Persistence::new(recording, window.first_commit),
            member: RawNode::new(&config, window, &SILENT).expect("the config is valid"),
            places,
            durable_index: recovered.0,
            committed_index: applied,
            recovered,
            has_unsent: false,
            confirmed_round: 0,
            unheard: Vec::new(),
            election_ticks: ELECTION_TICKS.start,
        }
    }

    pub fn me(&self) -> ReplicaId {
        ReplicaId(self.member.raft.id)
    }

    pub fn standing(&self) -> &Standing {
        &self.member.store().standing
    }

    pub fn members(&self) -> &Members {
        &self.standing().members
    }

    pub fn is_alone(&self) -> bool {
        self.members().is_only(self.me())
    }

    pub fn has_other_voters(&self) -> bool {
        self.members().voters.len() > 1
    }

    /// It was added to a running group, and waits for a snapshot. It must not vote until then.
    pub fn is_blank(&self) -> bool {
        self.members().voters.is_empty()
    }

    pub fn term(&self) -> u64 {
        self.member.raft.term
    }

    pub fn vote(&self) -> u64 {
        self.member.raft.vote
    }

    pub fn leader(&self) -> Option<ReplicaId> {
        Some(ReplicaId(self.member.raft.leader_id)).filter(|leader| leader.0 != raft::INVALID_ID)
    }

    pub fn is_leader(&self) -> bool {
        self.member.raft.state == StateRole::Leader
    }

    pub fn last_index(&self) -> u64 {
        self.member.raft.raft_log.last_index()
    }

    pub fn applied_index(&self) -> u64 {
        self.standing().applied_index
    }

    pub fn has_applied_all(&self) -> bool {
        self.applied_index() == self.last_index()
    }

    /// Whether it has got back to where it was before the node stopped.
    pub fn has_recovered(&self) -> bool {
        self.applied_index() >= self.recovered.0 || self.standing().applied_term > self.recovered.1
    }

    /// Only for a leader that is not handing over.
    pub fn propose(&mut self, payload: Payload) {
        assert!(self.is_leader() && self.member.raft.lead_transferee.is_none(), "only a leader proposes");
        // Unlike `RawNode::propose`, this copies no records, and lets a flush's entries share a message.
        let is_taken = self.member.raft.append_entry(&mut [to_entry(0, 0, payload)]);
        assert!(is_taken, "uncommitted entries are limited by admission, not by Raft");
        self.has_unsent = true;
    }

    pub fn may_change_members(&self) -> bool {
        !self.member.raft.has_pending_conf()
    }

    /// `members` may differ from the present ones in one member.
    pub fn propose_members(&mut self, members: &Members) {
        self.propose(members.to_payload());
        self.member.raft.pending_conf_index = self.last_index();
    }

    pub fn step(&mut self, from: ReplicaId, term: u64, message: RaftMessage) -> Result<(), Amnesia> {
        match message.purpose {
            Purpose::Heartbeat if term >= self.term() && message.commit > self.last_index() => return Err(Amnesia),
            Purpose::Appended | Purpose::HeartbeatHeard if term == self.term() => {
                self.unheard.retain(|follower| *follower != from);
            }
            Purpose::AskPreVote => self.doubt(from),
            _ => {}
        }
        // It fails only for an answer from one who is no longer a member.
        let _ = self.member.step(message.into_raft(from, self.member.raft.id, term));
        Ok(())
    }

    /// Whether the log holds this entry, which is known to have committed.
    pub fn learn_commit(&mut self, index: u64, term: u64) -> bool {
        let log = &mut self.member.raft.raft_log;
        let is_held = index <= log.committed || log.match_term(index, term);
        if is_held {
            log.commit_to(index);
        }
        is_held
    }

    /// The next committed entry, which counts as applied from now on.
    pub fn next_committed(&mut self) -> Option<DurableEntry> {
        let index = self.applied_index() + 1;
        if index > self.committed_index.min(self.durable_index)
            || !self.may_apply(self.member.store().unapplied().next()?)
        {
            return None;
        }
        let place = self.places.pop_front().expect("a durable entry has a place");
        let entry = self.member.mut_store().apply_next();
        let entry = DurableEntry { term: entry.term, index, place, payload: payload_of(entry) };
        if let Some(members) = Members::in_payload(&entry.payload) {
            self.adopt(members);
        }
        self.member.advance_apply_to(index);
        Some(entry)
    }

    fn adopt(&mut self, members: Members) {
        let former = std::mem::replace(&mut self.member.mut_store().standing.members, members.clone());
        let added = |now: Vec<ReplicaId>, before: Vec<ReplicaId>, change| {
            now.into_iter().filter(move |member| !before.contains(member)).map(move |member| (change, member))
        };
        let gone = added(former.all().collect(), members.all().collect(), ConfChangeType::RemoveNode);
        let voters = added(members.voters, former.voters, ConfChangeType::AddNode);
        let learners = added(members.learners, former.learners, ConfChangeType::AddLearnerNode);
        for (change_type, member) in voters.chain(learners).chain(gone) {
            let change = ConfChange { change_type, node_id: member.0, ..ConfChange::default() };
            self.member.apply_conf_change(&change).expect("a group keeps a voter");
        }
        // One that was elected with its own removal still to be applied. Raft would let it go on.
        if !self.is_voter() && self.member.raft.state != StateRole::Follower {
            let term = self.term();
            self.member.raft.become_follower(term, raft::INVALID_ID);
        }
    }

    /// Of two voters, each holds all that has committed. So when `lost` is gone for good, the other can go on alone.
    pub fn outlive(&mut self, lost: ReplicaId) {
        let me = self.me();
        let is_ours = |members: &Members| members.clone().without(lost).voters == [me];
        if !is_ours(self.members()) {
            return;
        }
        let widening = self.member.store().unapplied_members().find(|(_, members)| !is_ours(members));
        let log = &mut self.member.raft.raft_log;
        match widening {
            None => self.adopt(self.members().clone().without(lost)),
            // A third voter may have been at work since. No leader could undo the change without us, so it stands.
            Some((index, members)) if index <= log.persisted && members.voters.contains(&me) => log.commit_to(index),
            Some(_) => {}
        }
    }

    /// The durable entries that are not applied, as far as they lie in these journal files.
    pub fn unapplied_through(&self, journal_file: u64) -> impl Iterator<Item = (u64, Place)> {
        let places = self.places.iter().copied().take_while(move |place| place.file <= journal_file);
        (self.applied_index() + 1..).zip(places)
    }

    /// Gives back the room that a busy time took.
    pub fn shrink(&mut self) {
        self.places.shrink_to_fit();
        self.persistence.shrink();
        self.member.mut_store().shrink();
        self.member.raft.maybe_free_inflight_buffers();
    }
}

/// What a member can tell has committed, from its own log alone.
fn known_commit(me: ReplicaId, window: &Window, recorded: u64, last_index: u64) -> u64 {
    let changes: Vec<_> = window.unapplied_members().collect();
    // A change is proposed only once the one before it has committed. Members two changes old could elect a second leader.
    let commit = changes.iter().rev().nth(1).map_or(recorded, |(index, _)| recorded.max(*index));
    let (committed, pending) = changes.split_at(changes.partition_point(|(index, _)| *index <= commit));
    let members = committed.last().map_or(&window.standing.members, |(_, members)| members);
    // A lone member is its own majority, so whatever it made durable is committed.
    let next_company = pending.iter().find(|(_, members)| !members.is_only(me));
    if members.is_only(me) { next_company.map_or(last_index, |(index, _)| *index) } else { commit }
}
