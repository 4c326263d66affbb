//! One term as the leader: when it serves, who is in sync, and what the other nodes are told of that.

use std::collections::BTreeMap;

use rules::controller::ReplicaId;
use store::GroupId;

use super::{Group, feeding::Feed, steering::Steering};
use crate::{Leadership, cluster::Status, context::Surroundings, host::Host, replica::Replica};

/// A follower is in sync while it holds what its leader had one or two of these periods ago.
const SYNC_PERIOD_TICKS: u64 = 15;

#[derive(Default)]
pub struct Reign {
    /// From when it has applied an entry of its own term, except during a handover.
    pub is_serving: bool,
    pub feeds: BTreeMap<ReplicaId, Feed>,
    /// The log's `appended_bytes` when each follower's last run was planned.
    pub fed_at_bytes: BTreeMap<ReplicaId, u64>,
    pub steering: Steering,
    /// The last index at the start of the last period and of this one.
    pub marks: [u64; 2],
    next_mark_tick: u64,
    has_served: bool,
    status_serial: u64,
}

impl Reign {
    pub fn is_quiet(&self) -> bool {
        self.is_serving && self.steering.is_seated && self.feeds.is_empty()
    }

    pub fn fall_asleep(&mut self, last_index: u64) {
        self.marks = [last_index; 2];
    }
}

impl Group {
    /// Returns whether it was ready to.
    pub(super) fn begin_serving(&mut self, node: &mut Surroundings) -> bool {
        let Some(reign) = &mut self.reign else { return false };
        let consensus = &self.replica.consensus;
        let is_ready = consensus.has_applied_all() && consensus.standing().applied_term == consensus.term();
        if is_ready {
            if !reign.has_served && consensus.term() > 1 && consensus.has_other_voters() {
                node.cluster.counters.elections.add(1);
            }
            (reign.is_serving, reign.has_served, reign.marks) = (true, true, [consensus.applied_index(); 2]);
            self.review_in_sync(node);
            self.act(node, Host::lead);
        }
        is_ready
    }

    pub(super) fn review_in_sync(&mut self, node: &mut Surroundings) {
        let (Some(reign), replica) = (self.reign.as_mut().filter(|reign| reign.has_served), &mut self.replica) else {
            return;
        };
        let (consensus, me) = (&replica.consensus, replica.consensus.me());
        // One that is out must reach the later mark, or it would come and go with each period.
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
        if reign.has_served && !reign.steering.is_handing_over() {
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
        reign.steering.tick(&mut self.replica.consensus, node.ticks);
        self.review_in_sync(node);
        self.consider_handover(node);
        self.tick_feeds(node);
    }
}
