//! A leader's care for its group: who should be in it, and who should lead instead.

use rules::controller::ReplicaId;

use super::Group;
use crate::{
    consensus::Consensus,
    context::Surroundings,
    host::Host,
    seat::{Seat, Step},
};

/// How long a handover waits for the answers that are under way, and how long it may take in all.
const DRAIN_TICKS: u64 = 2;
const HANDOVER_TICKS: u64 = 7;
/// Writes wait during a handover, so one that failed is not tried again soon.
const HANDOVER_PAUSE_TICKS: u64 = 100;
const REPORT_TICKS: u64 = 10;

#[derive(Default)]
pub struct Steering {
    handover: Option<Handover>,
    hands_over_from_tick: u64,
    /// The members are as the seat says, and the controller knows.
    pub is_seated: bool,
    must_leave: bool,
    reports_at_tick: u64,
}

struct Handover {
    successor: ReplicaId,
    since_tick: u64,
    has_asked: bool,
}

impl Steering {
    pub fn is_handing_over(&self) -> bool {
        self.handover.is_some()
    }

    pub fn tick(&mut self, consensus: &mut Consensus, ticks: u64) {
        if self.handover.take_if(|handover| ticks >= handover.since_tick + HANDOVER_TICKS).is_some() {
            self.hands_over_from_tick = ticks + HANDOVER_PAUSE_TICKS;
            consensus.abort_transfer();
        }
        // The call to take over may have been lost.
        self.handover.iter_mut().for_each(|handover| handover.has_asked = false);
    }
}

impl Group {
    /// Returns whether Raft may have more to do.
    pub(super) fn steer(&mut self, node: &mut Surroundings) -> bool {
        let Some(reign) = &mut self.reign else { return false };
        let consensus = &mut self.replica.consensus;
        if let Some(handover) = &mut reign.steering.handover {
            let is_drained = consensus.has_applied_all() && self.replica.waiting.is_empty();
            let asks = !handover.has_asked && (is_drained || node.ticks >= handover.since_tick + DRAIN_TICKS);
            if asks {
                handover.has_asked = true;
                consensus.transfer_to(handover.successor);
            }
            return asks;
        }
        if !reign.is_serving {
            return self.begin_serving(node);
        }
        !reign.steering.is_seated && consensus.may_change_members() && self.approach_seat(node)
    }

    fn approach_seat(&mut self, node: &mut Surroundings) -> bool {
        let (Some(reign), replica) = (&mut self.reign, &mut self.replica) else { return false };
        let (consensus, me) = (&replica.consensus, replica.consensus.me());
        let is_ready = |member| member == me || (node.is_up(member) && consensus.has_reached(member, reign.marks[1]));
        let step = replica.seat.next_step(&node.view.catalog, consensus.members(), me, is_ready);
        reign.steering.must_leave = step == Step::HandOver;
        match (step, replica.seat.move_generation) {
            (Step::Propose(members), _) => {
                replica.consensus.propose_members(&members);
                return true;
            }
            (Step::HandOver, _) => return self.consider_handover(node),
            (Step::Arrived, Some(generation)) if node.ticks >= reign.steering.reports_at_tick => {
                reign.steering.reports_at_tick = node.ticks + REPORT_TICKS;
                node.settled.push((replica.id.0, generation));
            }
            (Step::Arrived, None) => reign.steering.is_seated = true,
            (Step::Arrived | Step::Wait, _) => {}
        }
        false
    }

    pub fn reseat(&mut self, node: &mut Surroundings, seat: Seat) {
        if std::mem::replace(&mut self.replica.seat, seat) != self.replica.seat {
            self.review_seat();
            self.seek_leader(node);
        }
    }

    pub(super) fn review_seat(&mut self) {
        if let Some(reign) = &mut self.reign {
            (reign.steering.is_seated, reign.steering.reports_at_tick) = (false, 0);
            self.wake();
        }
    }

    /// Who ought to lead instead of this member, and could.
    pub(super) fn successor(&self, node: &Surroundings) -> Option<ReplicaId> {
        let target = &self.replica.seat.voters;
        let must_go =
            self.reign.as_ref()?.steering.must_leave || node.peers.shuns_leadership || self.host.needs_repair();
        let mut willing = self.willing(node);
        if must_go {
            return willing.next();
        }
        let is_steady = |member: &ReplicaId| node.peers.up[&member.node()].is_steady;
        willing
            .next()
            .filter(|first| node.settings.auto_leader_rebalance && Some(first) == target.first() && is_steady(first))
    }

    /// In the order of preference.
    fn willing(&self, node: &Surroundings) -> impl Iterator<Item = ReplicaId> {
        let takes_leadership = |member: &ReplicaId| node.peers.takes_leadership(member.node());
        let (target, in_sync) = (&self.replica.seat.voters, &self.replica.in_sync);
        // One that is to leave may be the only one that can repair this member.
        let leaving = in_sync.iter().filter(|member| self.host.needs_repair() && !target.contains(member));
        target.iter().filter(|member| in_sync.contains(member)).chain(leaving).copied().filter(takes_leadership)
    }

    /// Returns whether one has begun.
    pub(super) fn consider_handover(&mut self, node: &mut Surroundings) -> bool {
        let is_due = node.peers.shuns_leadership
            || self.reign.as_ref().is_some_and(|reign| node.ticks >= reign.steering.hands_over_from_tick);
        self.successor(node).is_some_and(|successor| is_due && self.hand_over_to(node, successor))
    }

    pub(super) fn yield_to_preferred(&mut self, node: &mut Surroundings) {
        let first = self.willing(node).next();
        if let Some(preferred) = first.filter(|first| Some(first) == self.replica.seat.voters.first()) {
            self.hand_over_to(node, preferred);
        }
    }

    fn hand_over_to(&mut self, node: &mut Surroundings, successor: ReplicaId) -> bool {
        let Some(reign) = self.reign.as_mut().filter(|reign| reign.is_serving) else { return false };
        reign.is_serving = false;
        reign.steering.handover = Some(Handover { successor, since_tick: node.ticks, has_asked: false });
        self.act(node, Host::follow);
        self.wake();
        true
    }
}
