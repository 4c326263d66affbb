//! One Raft group on this node: its replica, and the kind of state that it keeps.

use store::{GroupHandover, SegmentId, StoredLog};

use crate::{
    Command,
    context::{Context, Surroundings},
    controller::ControllerHost,
    partition::PartitionHost,
    replica::{Outgoing, Replica},
    shard::ShardHost,
};

pub enum Host {
    Controller(Box<ControllerHost>),
    Shard(Box<ShardHost>),
    Partition(Box<PartitionHost>),
}

pub struct Group {
    pub replica: Replica,
    pub host: Host,
    /// Commands that wait until an entry of this leader's own term is applied. None from then on.
    early: Option<Vec<Command>>,
    /// Its entry among the worker's timers, which may be earlier than it needs.
    pub timer_ms: Option<i64>,
    /// Whether it is in the worker's queue of groups to advance.
    pub is_touched: bool,
}

impl Group {
    pub fn new(replica: Replica, host: Host) -> Self {
        Self { replica, host, early: Some(Vec::new()), timer_ms: None, is_touched: false }
    }

    pub fn handle(&mut self, node: &mut Surroundings, command: Command) {
        if let Some(early) = &mut self.early {
            return early.push(command);
        }
        let cx = &mut Context { replica: &mut self.replica, node };
        match (&mut self.host, command) {
            (Host::Controller(host), Command::Controller(command)) => host.handle(cx, command),
            (Host::Shard(host), Command::Shard(command)) => host.handle(cx, command),
            (Host::Partition(host), Command::Partition(command)) => host.handle(cx, command),
            _ => panic!("group {} got a command for another kind of group", cx.replica.id.0),
        }
    }

    /// Queues its frames, applies what has committed, and releases what waited for that.
    pub fn advance(&mut self, node: &mut Surroundings) {
        self.replica.consensus.advance(self.replica.id, &mut node.effects.frames);
        let mut has_own_entry = false;
        while let Some(entry) = self.replica.consensus.next_committed() {
            has_own_entry = entry.term == self.replica.consensus.term();
            let cx = &mut Context { replica: &mut self.replica, node };
            match &mut self.host {
                Host::Controller(host) => host.apply(cx, &entry),
                Host::Shard(host) => host.apply(&entry),
                Host::Partition(host) => host.apply(cx, &entry),
            }
        }
        if let Some(early) = self.early.take_if(|_| has_own_entry) {
            self.lead(node, early);
        }
        while let Some(outgoing) = self.replica.next_released() {
            match outgoing {
                Outgoing::Answer(answer) => node.effects.answers.push(answer),
                Outgoing::Message(to, command) => node.outbox.push((to, command)),
            }
        }
    }

    fn lead(&mut self, node: &mut Surroundings, early: Vec<Command>) {
        self.replica.consensus.shrink();
        let cx = &mut Context { replica: &mut self.replica, node };
        match &mut self.host {
            Host::Controller(host) => host.lead(cx),
            Host::Shard(host) => host.lead(cx),
            Host::Partition(host) => host.lead(cx),
        }
        early.into_iter().for_each(|command| self.handle(node, command));
        self.advance(node);
    }

    pub fn next_deadline(&self) -> Option<i64> {
        match &self.host {
            Host::Controller(_) => None,
            Host::Shard(host) => host.next_deadline(),
            Host::Partition(host) => host.next_deadline(),
        }
    }

    pub fn tick(&mut self, node: &mut Surroundings) {
        let cx = &mut Context { replica: &mut self.replica, node };
        match &mut self.host {
            Host::Controller(_) => {}
            Host::Shard(host) => host.tick(cx),
            Host::Partition(host) => host.tick(cx),
        }
    }

    pub fn needs_handover(&self, through_journal_file: u64) -> bool {
        self.replica.has_frames_through(through_journal_file)
            || matches!(&self.host, Host::Partition(host) if host.log.has_replaced())
    }

    pub fn hand_over(&self, through_journal_file: u64) -> GroupHandover {
        let (state, log) = match &self.host {
            Host::Controller(host) => (self.replica.checkpoint(host.committed()), None),
            Host::Shard(host) => (self.replica.checkpoint(host.committed()), None),
            Host::Partition(host) => {
                (self.replica.checkpoint(host.committed()), Some(host.log.hand_over(through_journal_file)))
            }
        };
        GroupHandover { group: self.replica.id, state, log, unapplied: Vec::new(), void_through: None }
    }

    pub fn moved(&mut self, through_journal_file: u64, stored: Option<&StoredLog>, deletions: &mut Vec<SegmentId>) {
        self.replica.moved(through_journal_file);
        if let (Host::Partition(host), Some(stored)) = (&mut self.host, stored) {
            host.log.moved(through_journal_file, stored);
            deletions.extend(host.log.release_replaced(stored));
        }
    }
}
