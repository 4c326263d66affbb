//! A member's clock, and its ways into and out of leadership.

use raft::StateRole;
use rules::controller::ReplicaId;

use super::{Consensus, ELECTION_TICKS};

impl Consensus {
    pub fn is_voter(&self) -> bool {
        self.members().voters.contains(&self.me())
    }

    /// Raft lets none lead with entries that are not durable, and a sole voter would win at once.
    fn may_stand(&self) -> bool {
        self.is_voter() && (self.has_other_voters() || self.is_durable())
    }

    pub fn tick(&mut self, random: &mut fastrand::Rng) {
        // A learner's clock runs too, or it would hold on to a dead leader's lease and refuse every vote.
        if !self.is_leader() && self.is_voter() && !self.may_stand() {
            return;
        }
        // Raft would draw it from the system, and no simulation could be replayed.
        if self.member.raft.election_elapsed == 0 {
            self.election_ticks = random.usize(ELECTION_TICKS);
        }
        self.member.raft.set_randomized_election_timeout(self.election_ticks);
        self.member.tick();
    }

    /// Does not disturb a leader that a majority still hears, nor a vote that is under way.
    pub fn stand(&mut self) {
        if self.leader().is_none() && self.member.raft.state != StateRole::Candidate && self.may_stand() {
            self.member.campaign().expect("a voter can stand");
        }
    }

    /// Lets others be elected without waiting for a timeout.
    pub fn forget_leader(&mut self) {
        if !self.is_leader() {
            let term = self.term();
            self.member.raft.become_follower(term, raft::INVALID_ID);
        }
    }

    /// Time spent asleep says nothing about the others.
    pub fn restart_clock(&mut self) {
        self.member.raft.election_elapsed = 0;
    }

    /// Since a follower last heard from its leader.
    pub fn silent_ticks(&self) -> usize {
        self.member.raft.election_elapsed
    }

    /// Call again if nothing has come of it.
    pub fn transfer_to(&mut self, successor: ReplicaId) {
        self.abort_transfer();
        self.member.transfer_leader(successor.0);
    }

    /// Raft ignores the call to take over while a change of members has committed and is not applied.
    pub fn has_applied_committed(&self) -> bool {
        self.applied_index() >= self.member.raft.raft_log.committed
    }

    pub fn abort_transfer(&mut self) {
        self.member.raft.abort_leader_transfer();
    }

    /// Starts a round of heartbeats. Each `round` must be higher than the last.
    pub fn confirm(&mut self, round: u64) {
        self.member.read_index(round.to_le_bytes().into());
    }

    pub fn confirmed_round(&self) -> u64 {
        self.confirmed_round
    }
}
