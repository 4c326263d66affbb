//! What a member does with each message from another.

use rules::controller::ReplicaId;

use super::Group;
use crate::{
    Fault,
    consensus::{Purpose, RaftMessage},
    context::Surroundings,
    packet::{Letter, Message},
};

impl Group {
    pub fn receive(&mut self, node: &mut Surroundings, Letter { from, to, term, message, .. }: Letter) {
        if to != self.replica.me() || self.receiving.is_frozen() {
            return;
        }
        let consensus = &mut self.replica.consensus;
        let is_from_leader = term == consensus.term() && consensus.leader() == Some(from);
        let is_from_follower = term == consensus.term() && consensus.is_leader() && consensus.members().contains(from);
        match message {
            Message::Offer(offer) => self.offered(node, from, *offer),
            Message::Piece(pull, piece) => self.piece_came(node, pull, piece),
            Message::IdPiece(pull, blocks) => self.ids_came(node, pull, blocks),
            Message::AskPosition | Message::Raft(RaftMessage { purpose: Purpose::Append | Purpose::Heartbeat, .. })
                if consensus.is_blank() =>
            {
                self.ask_for_snapshot(node, from, term);
            }
            _ if consensus.is_blank() => {}
            Message::Raft(message) if message.purpose == Purpose::TakeOver => {
                self.take_over = Some((from, term, message))
            }
            Message::Raft(message) => self.step(node, from, term, message),
            // Only a leader's going down wakes a follower, so one that is down already must not put it to sleep.
            Message::Sleep(index) if is_from_leader && node.is_up(from) && index == consensus.last_index() => {
                consensus.learn_commit(index, term);
                self.sleep();
            }
            Message::Sleep(_) if term >= consensus.term() => self.replica.send(node, from, Message::Nudge),
            Message::Nudge if consensus.is_leader() => {
                consensus.doubt(from);
                self.wake();
            }
            Message::Nudge => {
                consensus.stand();
                self.notice_role(node);
            }
            Message::AskPosition if is_from_leader => self.receiving.owes_position = true,
            Message::Position(position) if is_from_follower => self.feed(node, from, position),
            Message::Pull(pull) => self.pulled(node, from, pull),
            Message::Sleep(_) | Message::AskPosition | Message::Position(_) => {}
        }
    }

    /// Returns whether it had been asked to.
    pub(super) fn take_over(&mut self, node: &mut Surroundings) -> bool {
        let is_ready = |_: &mut _| self.replica.consensus.has_applied_committed() && !self.receiving.is_frozen();
        self.take_over.take_if(is_ready).map(|(from, term, message)| self.step(node, from, term, message)).is_some()
    }

    fn step(&mut self, node: &mut Surroundings, from: ReplicaId, term: u64, message: RaftMessage) {
        let purpose = message.purpose;
        match purpose {
            Purpose::Append if self.receiving.refuses_entries(node) => return,
            Purpose::TakeOver if self.host.needs_repair() || node.peers.shuns_leadership => return,
            // A leader that stands again has stepped down.
            Purpose::AskPreVote if self.replica.consensus.leader() == Some(from) => {
                self.replica.consensus.forget_leader()
            }
            _ => {}
        }
        if !matches!(purpose, Purpose::Appended | Purpose::HeartbeatHeard | Purpose::PreVote | Purpose::Vote) {
            self.wake();
        }
        if self.replica.consensus.step(from, term, message).is_err() {
            node.fault = Some(Fault::LostEntries { group: self.replica.id.0 });
        }
        self.notice_role(node);
        if self.replica.in_sync.len() < self.replica.consensus.members().voters.len() {
            self.review_in_sync(node);
        }
    }
}
