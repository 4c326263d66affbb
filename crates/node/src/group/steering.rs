//! A leader's care for its group: when it serves, who is in sync, who should be in it, and who should lead instead.

use std::collections::BTreeMap;

use rules::controller::ReplicaId;
use store::GroupId;

use super::{Group, feeding::Feed};
use crate::{
    Leadership,
    cluster::Status,
    context::Surroundings,
    host::Host,
    replica::Replica,
    seat::{Seat, Step},
};

/// A follower is in sync while it holds what its leader had one or two of these periods ago.
const SYNC_PERIOD_TICKS: u64 = 15;
/// How long a handover waits for the answers that are under way, and how long it may take in all.
const DRAIN_TICKS: u64 = 2;
const HANDOVER_TICKS: u64 = 7;
/// Writes wait during a handover, so one that failed is not tried again soon.
const HANDOVER_PAUSE_TICKS: u64 = 100;
const REPORT_TICKS: u64 = 10;

/// One term as the leader.
#[derive(Default)]
pub struct Reign {
    /// From when it has applied an entry of its own term, except during a handover.
    pub is_serving: bool,
    pub feeds: BTreeMap<ReplicaId, Feed>,
    has_served: bool,
    handover: Option<Handover>,
    hands_over_from_tick: u64,
    /// The last index at the start of the last period and of this one.
    marks: [u64; 2],
    next_mark_tick: u64,
    status_serial: u64,
    /// The members are as the seat says, and the controller knows.
    is_seated: bool,
    must_leave: bool,
    reports_at_tick: u64,
}

struct Handover {
    successor: ReplicaId,
    since_tick: u64,
    has_asked: bool,
}

impl Reign {
    pub fn is_quiet(&self) -> bool {
        self.is_serving && self.is_seated && self.feeds.is_empty()
    }

    pub fn fall_asleep(&mut self, last_index: u64) {
        self.marks = [last_index; 2];
    }
}

impl Group {
    /// Returns whether Raft may have more to do.
    pub(super) fn steer(&mut self, node: &mut Surroundings) -> bool {
        let Some(reign) = &mut self.reign else { return false };
        let consensus = &mut self.replica.consensus;
        if let Some(handover) = &mut reign.handover {
            let is_drained = consensus.has_applied_all() && self.replica.waiting.is_empty();
            let asks = !handover.has_asked && (is_drained || node.ticks >= handover.since_tick + DRAIN_TICKS);
            if asks {
                handover.has_asked = true;
                consensus.transfer_to(handover.successor);
            }
            return asks;
        }
        if !reign.is_serving {
            let is_ready = consensus.has_applied_all() && consensus.standing().applied_term == consensus.term();
            if is_ready {
                if !reign.has_served && consensus.term() > 1 && consensus.has_other_voters() {
                    node.cluster.counters.elections.add(1);
                }
                (reign.is_serving, reign.has_served, reign.marks) = (true, true, [consensus.applied_index(); 2]);
                self.review_in_sync(node);
                self.act(node, Host::lead);
            }
            return is_ready;
        }
        !reign.is_seated && consensus.may_change_members() && self.approach_seat(node)
    }

    fn approach_seat(&mut self, node: &mut Surroundings) -> bool {
        let (Some(reign), replica) = (&mut self.reign, &mut self.replica) else { return false };
        let (consensus, me) = (&replica.consensus, replica.consensus.me());
        let is_ready = |member| member == me || (node.is_up(member) && consensus.has_reached(member, reign.marks[1]));
        let step = replica.seat.next_step(&node.view.catalog, consensus.members(), me, is_ready);
        reign.must_leave = step == Step::HandOver;
        match (step, replica.seat.move_generation) {
            (Step::Propose(members), _) => {
                replica.consensus.propose_members(&members);
                return true;
            }
            (Step::HandOver, _) => return self.consider_handover(node),
            (Step::Arrived, Some(generation)) if node.ticks >= reign.reports_at_tick => {
                reign.reports_at_tick = node.ticks + REPORT_TICKS;
                node.settled.push((replica.id.0, generation));
            }
            (Step::Arrived, None) => reign.is_seated = true,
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
            (reign.is_seated, reign.reports_at_tick) = (false, 0);
            self.wake();
        }
    }

    pub(super) fn review_in_sync(&mut self, node: &mut Surroundings) {
        let (Some(reign), replica) = (self.reign.as_mut().filter(|reign| reign.has_served), &mut self.replica) else {
            return;
        };
        let (consensus, me) = (&replica.consensus, replica.consensus.me());
        let mark = |voter| reign.marks[usize::from(!replica.in_sync.contains(&voter))];
        let keeps_up =
            |&voter: &ReplicaId| voter == me || (node.is_up(voter) && consensus.has_reached(voter, mark(voter)));
        let in_sync = consensus.members().voters.iter().copied().filter(keeps_up);
        if !in_sync.clone().eq(replica.in_sync.iter().copied()) {
            replica.in_sync = in_sync.collect();
            node.last_status += 1;
            reign.status_serial = node.last_status;
            node.statuses.extend(self.status());
        }
    }

    /// None unless it leads.
    pub fn status(&self) -> Option<(GroupId, Status)> {
        let serial = self.reign.as_ref().filter(|reign| reign.has_served)?.status_serial;
        let in_sync = self.replica.in_sync.iter().map(|member| member.node()).collect();
        let leadership = Leadership { leader: Some(self.replica.me().node()), epoch: self.noticed.0 as i32, in_sync };
        Some((self.replica.id, Status { leadership, serial }))
    }

    pub(super) fn end_reign(&mut self, node: &mut Surroundings, term: u64) {
        let Some(reign) = self.reign.take() else { return };
        if reign.is_serving {
            self.act(node, Host::follow);
        }
        // An entry that is applied from now on may be another leader's, at the same index.
        self.replica.waiting.release(&self.replica.consensus, 0, node);
        self.replica.waiting.abandon();
        let in_sync = self.replica.in_sync.drain(..).map(ReplicaId::node).collect();
        if reign.has_served && reign.handover.is_none() {
            node.last_status += 1;
            let leadership = Leadership { leader: None, epoch: term as i32, in_sync };
            node.statuses.push((self.replica.id, Status { leadership, serial: node.last_status }));
        }
    }

    pub(super) fn tick_reign(&mut self, node: &mut Surroundings) {
        let Some(reign) = &mut self.reign else { return };
        if node.ticks >= reign.next_mark_tick {
            reign.next_mark_tick = node.ticks + SYNC_PERIOD_TICKS;
            let Replica { consensus, in_sync, waiting, .. } = &mut self.replica;
            let is_stuck = consensus.applied_index() < reign.marks[0] && in_sync.len() < consensus.members().majority();
            // Writes that wait here keep those of the node's other partitions from being admitted.
            if is_stuck && self.host.partition().is_some() {
                waiting.abandon();
            }
            reign.marks = [reign.marks[1], consensus.last_index()];
        }
        if reign.handover.take_if(|handover| node.ticks >= handover.since_tick + HANDOVER_TICKS).is_some() {
            reign.hands_over_from_tick = node.ticks + HANDOVER_PAUSE_TICKS;
            self.replica.consensus.abort_transfer();
        }
        reign.handover.iter_mut().for_each(|handover| handover.has_asked = false);
        self.review_in_sync(node);
        self.consider_handover(node);
        self.tick_feeds(node);
    }

    /// Who ought to lead instead of this member, and could.
    pub(super) fn successor(&self, node: &Surroundings) -> Option<ReplicaId> {
        let target = &self.replica.seat.voters;
        let must_go = self.reign.as_ref()?.must_leave || node.peers.shuns_leadership || self.host.needs_repair();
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
            || self.reign.as_ref().is_some_and(|reign| node.ticks >= reign.hands_over_from_tick);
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
        (reign.is_serving, reign.handover) =
            (false, Some(Handover { successor, since_tick: node.ticks, has_asked: false }));
        self.act(node, Host::follow);
        self.wake();
        true
    }
}
