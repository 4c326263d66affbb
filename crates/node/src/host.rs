//! The three kinds of state that a group can keep.

use bytes::Bytes;

use crate::{
    Command,
    checkpoint::{Sequel, encode_state},
    consensus::DurableEntry,
    context::Context,
    controller::ControllerHost,
    partition::PartitionHost,
    replica::Replica,
    shard::ShardHost,
};

pub enum Host {
    Controller(Box<ControllerHost>),
    Shard(Box<ShardHost>),
    Partition(Box<PartitionHost>),
}

macro_rules! on_host {
    ($host:expr, $name:ident => $act:expr) => {
        match $host {
            Host::Controller($name) => $act,
            Host::Shard($name) => $act,
            Host::Partition($name) => $act,
        }
    };
}

impl Host {
    /// Only while it leads.
    pub fn handle(&mut self, cx: &mut Context, command: Command) {
        match (self, command) {
            (Self::Shard(host), Command::Shard(command)) => host.handle(cx, command),
            (Self::Partition(host), Command::Partition(command)) => host.handle(cx, command),
            (host, Command::Note(relayed)) => on_host!(host, host => host.note(cx, relayed.note)),
            _ => panic!("group {} got a command for another kind of group", cx.replica.id.0),
        }
    }

    pub fn apply(&mut self, cx: &mut Context, entry: &DurableEntry) {
        cx.replica.trail.applied(entry);
        match self {
            Self::Controller(host) => host.apply(entry),
            Self::Shard(host) => host.apply(cx, entry),
            Self::Partition(host) => host.apply(cx, entry),
        }
    }

    pub fn lead(&mut self, cx: &mut Context) {
        on_host!(self, host => host.lead(cx));
    }

    /// From now on it proposes nothing.
    pub fn follow(&mut self, cx: &mut Context) {
        match self {
            Self::Controller(host) => host.follow(),
            Self::Shard(host) => host.follow(cx),
            Self::Partition(host) => host.follow(cx),
        }
    }

    pub fn next_deadline(&self) -> Option<i64> {
        match self {
            Self::Controller(_) => None,
            Self::Shard(host) => host.next_deadline(),
            Self::Partition(host) => host.next_deadline(),
        }
    }

    pub fn meet_deadlines(&mut self, cx: &mut Context) {
        match self {
            Self::Controller(_) => {}
            Self::Shard(host) => host.meet_deadlines(cx),
            Self::Partition(host) => host.meet_deadlines(cx),
        }
    }

    pub fn checkpoint(&self, Replica { trail, consensus, .. }: &mut Replica) -> Sequel {
        on_host!(self, host => trail.hand_over(consensus.me(), consensus.standing(), host.committed()))
    }

    pub fn snapshot(&self) -> Bytes {
        on_host!(self, host => encode_state(host.committed()))
    }

    pub fn install(&mut self, state: &[u8]) -> postcard::Result<()> {
        on_host!(self, host => host.install(state))
    }

    pub fn partition(&self) -> Option<&PartitionHost> {
        if let Self::Partition(partition) = self { Some(partition) } else { None }
    }

    pub fn partition_mut(&mut self) -> Option<&mut PartitionHost> {
        if let Self::Partition(partition) = self { Some(partition) } else { None }
    }

    pub fn needs_repair(&self) -> bool {
        self.partition().is_some_and(PartitionHost::needs_repair)
    }
}
