//! One Raft group on this node: its replica, the kind of state that it keeps, and the part that it plays.

mod feeding;
mod letters;
mod receiving;
mod reign;
mod steering;
mod storing;
#[cfg(test)]
mod tests;
mod ticks;

use std::mem;

use receiving::Receiving;
pub use receiving::SNAPSHOT_MARK;
use reign::Reign;
use rules::{NodeId, controller::ReplicaId};
use store::GroupId;

use crate::{
    Command, Leadership, PartitionCommand,
    budget::Charge,
    cluster::Status,
    consensus::{Members, RaftMessage},
    context::{Context, Surroundings},
    host::Host,
    note::{Addressed, Note},
    packet::Message,
    replica::Replica,
};

/// How long commands wait for an election, so that their refusal can name its winner.
const HOLD_TICKS: u64 = 8;
/// How long they wait in all, since a winner whose first entry cannot be stored never serves.
const LONGEST_HOLD_TICKS: u64 = 20;

pub struct Group {
    pub replica: Replica,
    pub host: Host,
    /// While Raft takes this member for the leader.
    reign: Option<Box<Reign>>,
    /// Commands that wait to see who will serve them.
    held: Vec<Command>,
    /// Since the first of them, until the wait for a leader is over.
    holding_since_tick: Option<u64>,
    /// The term and its leader, as last noticed.
    noticed: (u64, Option<ReplicaId>),
    leaderless_since_tick: u64,
    stands_at_tick: Option<u64>,
    /// The last index, while it neither sends heartbeats nor expects any.
    asleep_at: Option<u64>,
    /// The leader's call to take over, with its sender and its term, until this member is ready for it.
    take_over: Option<(ReplicaId, u64, RaftMessage)>,
    receiving: Receiving,
    kept: Charge,
    /// Its entry among the worker's timers, which may be earlier than it needs.
    pub timer_ms: Option<i64>,
    /// Whether it is in the worker's queue of groups to advance.
    pub is_touched: bool,
    /// Whether it is among the groups that the worker ticks.
    pub is_ticking: bool,
    /// Whether it is among the groups that the worker looks at for the mover.
    pub is_unmoved: bool,
}

impl Group {
    pub fn new(replica: Replica, host: Host, node: &mut Surroundings) -> Self {
        let mut group = Self {
            noticed: (replica.consensus.term(), None),
            replica,
            host,
            reign: None,
            held: Vec::new(),
            holding_since_tick: None,
            leaderless_since_tick: node.ticks,
            stands_at_tick: None,
            asleep_at: None,
            take_over: None,
            receiving: Receiving::default(),
            kept: node.kept.charge(0),
            timer_ms: None,
            is_touched: false,
            is_ticking: false,
            is_unmoved: false,
        };
        group.seek_leader(node);
        group
    }

    pub fn act<T>(&mut self, node: &mut Surroundings, act: impl FnOnce(&mut Host, &mut Context) -> T) -> T {
        act(&mut self.host, &mut Context::new(&mut self.replica, node))
    }

    pub fn is_serving(&self) -> bool {
        self.reign.as_ref().is_some_and(|reign| reign.is_serving)
    }

    pub fn handle(&mut self, node: &mut Surroundings, command: Command) {
        let is_serving = self.is_serving();
        let command = match &mut self.host {
            Host::Controller(host) => match host.intercept(&mut Context::new(&mut self.replica, node), command) {
                Some(command) => command,
                None => return,
            },
            _ => command,
        };
        match command {
            command if !is_serving && self.holds_commands(node) => {
                self.holding_since_tick.get_or_insert(node.ticks);
                self.held.push(command);
            }
            command if !is_serving => {
                turn_away(node, self.replica.id, self.replica.consensus.leader().map(ReplicaId::node), command);
            }
            // Other members could commit what it leads to, while its cause is lost with this node's journal.
            Command::Note(relayed) if relayed.rests_on_journal && !self.replica.consensus.is_alone() => {}
            Command::Note(relayed) if matches!(relayed.note, Note::ElectPreferred) => self.yield_to_preferred(node),
            command => self.act(node, |host, cx| host.handle(cx, command)),
        }
    }

    fn holds_commands(&self, node: &Surroundings) -> bool {
        let is_patient = self.holding_since_tick.is_none_or(|since| node.ticks < since + LONGEST_HOLD_TICKS);
        self.replica.consensus.is_alone() || (is_patient && self.may_soon_serve(node))
    }

    fn may_soon_serve(&self, node: &Surroundings) -> bool {
        let consensus = &self.replica.consensus;
        let is_electing = consensus.leader().is_none() && node.ticks < self.leaderless_since_tick + HOLD_TICKS;
        self.reign.is_some() || (consensus.is_voter() && is_electing)
    }

    /// Queues its frames and packets, applies what has committed, and releases what waited for that.
    pub fn advance(&mut self, node: &mut Surroundings) {
        loop {
            self.notice_role(node);
            if self.replica.waiting.start_round(&mut self.replica.consensus) {
                self.wake();
            }
            let (id, me) = (self.replica.id, self.replica.me());
            for (to, term, message) in self.replica.consensus.advance(id, &mut node.effects.frames) {
                node.send_letter(id, me, to, term, Message::Raft(message));
            }
            let has_changed_members = self.apply_committed(node);
            let Replica { consensus, waiting, in_sync, .. } = &mut self.replica;
            waiting.release(consensus, in_sync.len(), node);
            let has_steered = self.steer(node) || self.take_over(node);
            if !(self.review_held(node) || has_steered || has_changed_members) {
                break;
            }
        }
        self.go_on_receiving(node);
        // A follower that shuns leadership may have a full disk, and would be sent the same records again and again.
        self.replica.consensus.trim(|follower| node.peers.takes_leadership(follower.node()), &mut self.kept);
        if self.asleep_at.is_some_and(|index| index != self.replica.consensus.last_index()) {
            self.wake();
        }
        if let Host::Controller(controller) = &mut self.host
            && !self.receiving.is_frozen()
        {
            controller.publish(&mut Context::new(&mut self.replica, node));
        }
    }

    /// Returns whether the members have changed.
    fn apply_committed(&mut self, node: &mut Surroundings) -> bool {
        let mut has_changed_members = false;
        let was_recovered = self.replica.consensus.has_recovered();
        while let Some(entry) = self.replica.consensus.next_committed() {
            has_changed_members |= Members::in_payload(&entry.payload).is_some();
            self.act(node, |host, cx| host.apply(cx, &entry));
        }
        if !was_recovered && self.replica.consensus.has_recovered() {
            self.replica.consensus.trim(|_| false, &mut self.kept);
            self.replica.consensus.shrink();
        }
        if has_changed_members {
            self.notice_role(node);
            self.review_seat();
            self.review_in_sync(node);
            // A node that takes no peers has no ticks to make it stand later.
            self.seek_leader(node);
        }
        has_changed_members
    }

    /// Returns whether any was served.
    fn review_held(&mut self, node: &mut Surroundings) -> bool {
        let is_serving = self.is_serving();
        if is_serving || !self.may_soon_serve(node) {
            self.holding_since_tick = None;
        }
        if self.held.is_empty() || (!is_serving && self.holds_commands(node)) {
            return false;
        }
        mem::take(&mut self.held).into_iter().for_each(|command| self.handle(node, command));
        is_serving
    }

    /// Call after anything that Raft may have changed its mind over, before the next command or entry.
    fn notice_role(&mut self, node: &mut Surroundings) {
        let consensus = &self.replica.consensus;
        let (term, leader, is_leader) = (consensus.term(), consensus.leader(), consensus.is_leader());
        let (former_term, former_leader) = mem::replace(&mut self.noticed, (term, leader));
        if (former_term, former_leader) == (term, leader) {
            return;
        }
        self.wake();
        self.stands_at_tick.take_if(|_| term != former_term || leader.is_some());
        self.end_reign(node, former_term);
        match leader {
            Some(_) if is_leader => self.reign = Some(Box::default()),
            Some(leader) => {
                let leadership =
                    Leadership { leader: Some(leader.node()), epoch: term as i32, in_sync: vec![leader.node()] };
                node.cluster.note_statuses([(self.replica.id, Status { leadership, serial: 0 })]);
            }
            None if former_leader.is_some() => self.leaderless_since_tick = node.ticks,
            None => {}
        }
    }

    /// Before it is dropped.
    pub fn dismiss(&mut self, node: &mut Surroundings) {
        self.end_reign(node, self.noticed.0);
        self.receiving.abandon(node);
        mem::take(&mut self.held).into_iter().for_each(|command| turn_away(node, self.replica.id, None, command));
    }
}

/// For a command that this node cannot serve.
pub fn turn_away(node: &mut Surroundings, group: GroupId, leader: Option<NodeId>, command: Command) {
    match command {
        Command::Note(mut relayed) if relayed.hops_left > 0 && !relayed.rests_on_journal => {
            relayed.hops_left -= 1;
            if let Some(leader) = leader.or_else(|| node.cluster.leader_of(group)).filter(|leader| *leader != node.id())
            {
                node.outbox.push(Addressed { group, node: Some(leader), relayed });
            }
        }
        Command::Partition(PartitionCommand::Produce(produce)) => produce.refuse_as_follower(node, group),
        _ => {}
    }
}
