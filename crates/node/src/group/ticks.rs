//! A group's time: elections that need not wait for a timeout, and sleep.
//!
//! An idle group sleeps once every follower that is up knows all of the log. From then on the nodes'
//! own heartbeats watch for it, and any change among them wakes it.

use rules::controller::ReplicaId;

use super::Group;
use crate::{cluster::Peers, context::Surroundings, packet::Message};

/// Between two candidates, so that the first can win undisturbed.
const TURN_TICKS: u64 = 2;
/// A follower that is awake, and has heard nothing for this long, asks whether its leader sleeps.
const NUDGE_TICKS: usize = 4;

impl Group {
    pub fn wants_ticks(&self, node: &Surroundings) -> bool {
        let consensus = &self.replica.consensus;
        let has_part = match consensus.leader() {
            Some(_) => self.asleep_at.is_none(),
            None => {
                consensus.is_voter()
                    && (self.has_majority(node)
                        || self.replica.seat.lost_among(&node.view.catalog, consensus.members()).is_some())
            }
        };
        has_part || !self.held.is_empty() || !self.receiving.is_idle() || self.host.needs_repair()
    }

    fn has_majority(&self, node: &Surroundings) -> bool {
        let members = self.replica.consensus.members();
        members.voters.iter().filter(|voter| node.is_up(**voter)).count() + 1 >= members.majority()
    }

    pub fn tick(&mut self, node: &mut Surroundings) {
        self.tick_receiving(node);
        if self.successor(node).is_some() {
            self.wake();
        }
        if self.receiving.is_frozen() || self.asleep_at.is_some() {
            return;
        }
        self.tick_reign(node);
        if self.may_sleep(node) {
            return self.put_to_sleep(node);
        }
        let consensus = &mut self.replica.consensus;
        if consensus.leader().is_none()
            && let Some(lost) = self.replica.seat.lost_among(&node.view.catalog, consensus.members())
        {
            consensus.outlive(lost);
        }
        consensus.tick(&mut node.random);
        if self.stands_at_tick.take_if(|tick| *tick <= node.ticks).is_some() || consensus.members().voters.len() == 1 {
            consensus.stand();
        }
        if let Some(leader) =
            consensus.leader().filter(|_| !consensus.is_leader() && consensus.silent_ticks() >= NUDGE_TICKS)
        {
            self.replica.send(node, leader, Message::Nudge);
        }
        self.notice_role(node);
    }

    fn may_sleep(&self, node: &Surroundings) -> bool {
        let consensus = &self.replica.consensus;
        self.reign.as_ref().is_some_and(|reign| reign.is_quiet())
            && consensus.has_applied_all()
            && self.replica.waiting.is_empty()
            && self.has_majority(node)
            && consensus.followers().all(|follower| !node.is_up(follower) || consensus.knows_all(follower))
            && self.successor(node).is_none()
    }

    fn put_to_sleep(&mut self, node: &mut Surroundings) {
        let last_index = self.replica.consensus.last_index();
        for follower in self.replica.consensus.followers() {
            self.replica.send(node, follower, Message::Sleep(last_index));
        }
        self.reign.iter_mut().for_each(|reign| reign.fall_asleep(last_index));
        self.sleep();
    }

    pub(super) fn sleep(&mut self) {
        self.asleep_at = Some(self.replica.consensus.last_index());
        self.replica.consensus.shrink();
    }

    pub(super) fn wake(&mut self) {
        if self.asleep_at.take().is_some() {
            self.replica.consensus.restart_clock();
        }
    }

    /// Returns whether any of its members is concerned.
    pub fn peers_changed(&mut self, node: &mut Surroundings, former: &Peers) -> bool {
        let peers = node.peers.clone();
        let now_and_then = |member: ReplicaId| (peers.up.get(&member.node()), former.up.get(&member.node()));
        let consensus = &mut self.replica.consensus;
        let changed: Vec<_> = consensus
            .followers()
            .filter(|member| matches!(now_and_then(*member), (now, then) if now != then))
            .collect();
        if changed.is_empty() && peers.shuns_leadership == former.shuns_leadership {
            return false;
        }
        let mut wakes = consensus.is_leader();
        for member in changed {
            let (now, then) = now_and_then(member);
            if now.map(|peer| peer.session) != then.map(|peer| peer.session) {
                consensus.doubt(member);
                wakes |= consensus.leader() == Some(member);
            }
            let is_gone = now.is_none_or(|now| then.is_some_and(|then| then.boot != now.boot));
            if is_gone && consensus.leader() == Some(member) {
                consensus.forget_leader();
            }
        }
        if wakes {
            self.wake();
        }
        self.notice_role(node);
        self.review_in_sync(node);
        self.consider_handover(node);
        self.seek_leader(node);
        true
    }

    /// The voters that could lead, in the order in which they stand.
    fn candidates(&self, node: &Surroundings) -> Vec<ReplicaId> {
        let (me, members) = (self.replica.me(), self.replica.consensus.members());
        let is_willing = |voter: &ReplicaId| match node.peers.up.get(&voter.node()) {
            Some(peer) => peer.takes_leadership,
            None => *voter == me && (!node.peers.shuns_leadership || members.voters.len() == 1),
        };
        let mut candidates: Vec<_> = members.voters.iter().copied().filter(is_willing).collect();
        let preferred = &self.replica.seat.voters;
        candidates.sort_by_key(|voter| preferred.iter().position(|one| one == voter).unwrap_or(usize::MAX));
        candidates
    }

    /// Without a leader, the first candidate stands at once, and the others in their turn.
    pub(super) fn seek_leader(&mut self, node: &mut Surroundings) {
        if self.replica.consensus.leader().is_some() || self.receiving.is_frozen() {
            return;
        }
        let candidates = self.candidates(node);
        match candidates.iter().position(|candidate| *candidate == self.replica.me()) {
            Some(0) => {
                self.replica.consensus.stand();
                self.notice_role(node);
            }
            Some(turn) => {
                self.stands_at_tick = Some(node.ticks + 1 + turn as u64 * TURN_TICKS);
                // The first may have asked too early, when this member still believed in the last leader.
                self.replica.send(node, candidates[0], Message::Nudge);
            }
            None => {}
        }
    }
}
