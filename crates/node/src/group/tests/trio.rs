//! Three members of one partition, on nodes whose journals and links a test controls.

use std::{
    collections::VecDeque,
    mem,
    sync::{Arc, mpsc},
};

use rules::{
    NodeId, Refusal,
    controller::{Placement, ReplicaId, Topic},
    settings::Settings,
};
use store::{Frame, GroupId, Identity, Kind, Place, RecoveredEntry, RecoveredGroup};
use uuid::Uuid;
use wire::batch::{BatchBuilder, BatchHeader, HEADER_BYTES, ValidBatch};

use crate::{
    Cluster, Command, Dispatch, Event, Packet, PartitionCommand, Produce, TopicView, Written,
    consensus::Recording,
    context::Surroundings,
    group::Group,
    host::Host,
    partition::PartitionHost,
    replica::{Origin, Replica},
    seat::Seat,
};

pub const GROUP: GroupId = GroupId(1);
const NODES: [NodeId; 3] = [1, 2, 3];

pub fn member_on(node: NodeId) -> ReplicaId {
    ReplicaId::new(node, Uuid::nil())
}

pub struct Member {
    pub group: Group,
    pub node: Surroundings,
    /// Its journal stops before the first frame that this holds for.
    pub stalls_at: fn(&Frame) -> bool,
    pub takes_records: bool,
    journal: Vec<Frame>,
    unwritten: VecDeque<Frame>,
}

impl Member {
    fn start(node_id: NodeId, recording: Recording, stored: RecoveredGroup) -> Self {
        let settings = Arc::new(Settings::default());
        let identity =
            Identity { cluster_id: Uuid::nil(), node_id, directory_id: Uuid::nil(), salt: 0, has_joined: false };
        let cluster = Cluster::alone(&identity, 1, &settings);
        let mut node = Surroundings::new(cluster, settings, 0, fastrand::Rng::with_seed(node_id as u64));
        let voters = Vec::from(NODES.map(member_on));
        let partitions = vec![Placement { group: GROUP.0, replicas: voters.clone() }];
        let topic = Arc::new(Topic { name: "topic".into(), id: Uuid::nil(), settings: Default::default(), partitions });
        let topic = Arc::new(TopicView::new(&topic, &node.settings).unwrap());
        let (me, seat) = (member_on(node_id), Seat::of(&node.view.catalog, &topic.topic.partitions[0]));
        let origin = Origin { id: GROUP, me, first_voters: Some(voters), seat, recording };
        let (replica, restored) = Replica::restore(origin, stored).unwrap();
        let host = Host::Partition(Box::new(PartitionHost::new(GROUP, topic, 0, restored, 0)));
        let (group, unwritten) = (Group::new(replica, host, &mut node), VecDeque::new());
        let mut member =
            Self { group, node, stalls_at: |_| false, takes_records: true, journal: Vec::new(), unwritten };
        member.flush();
        member
    }

    /// With what its journal holds, and with neither peers nor ticks.
    pub fn restarted_alone(&self) -> Self {
        let mut stored = RecoveredGroup::default();
        for (position, Frame { kind, term, index, payload, .. }) in (0..).zip(self.journal.clone()) {
            match kind {
                Kind::Vote => stored.vote = Some((term, index)),
                Kind::Commit => stored.commit = index,
                _ => stored.entries.push(RecoveredEntry { term, index, place: place_at(position), payload }),
            }
        }
        Self::start(self.node.id(), self.group.replica.consensus.recording(), stored)
    }

    pub fn handle(&mut self, command: PartitionCommand) {
        self.group.handle(&mut self.node, Command::Partition(command));
    }

    pub fn produce(&mut self) -> mpsc::Receiver<Result<Written, Refusal>> {
        let bytes = BatchBuilder::new().push(0, None, Some(b"value"), &[]).finish();
        let batch = ValidBatch { header: BatchHeader::parse(&bytes).unwrap(), body: bytes.slice(HEADER_BYTES..) };
        let (sender, outcome) = mpsc::channel();
        let (connection, reply) = (self.node.cluster.new_connection(), Box::new(move |it| drop(sender.send(it))));
        let produce =
            Produce { batch, identified: None, transaction: None, wants_all_replicas: true, connection, reply };
        self.handle(PartitionCommand::Produce(produce));
        outcome
    }

    /// Returns the packets that are to leave.
    fn take(&mut self, Dispatch { packets, events }: Dispatch) -> Vec<(NodeId, Packet)> {
        for (_, event) in events {
            match event {
                Event::Letter(letter) => self.group.receive(&mut self.node, letter),
                // The flush sees to it, so that all peers come up at once.
                Event::PeersChanged => {}
                Event::Tick => {
                    self.node.ticks += 1;
                    if self.group.wants_ticks(&self.node) {
                        self.group.tick(&mut self.node);
                    }
                }
                _ => unreachable!("a lone group gets no other event"),
            }
        }
        packets
    }

    pub fn flush(&mut self) -> Vec<(NodeId, Packet)> {
        let former = mem::replace(&mut self.node.peers, self.node.cluster.peers());
        self.group.peers_changed(&mut self.node, &former);
        loop {
            self.group.advance(&mut self.node);
            self.unwritten.extend(self.node.effects.frames.drain(..));
            self.node.effects.answers.drain(..).for_each(|answer| answer());
            let Some(frame) = self.unwritten.pop_front_if(|frame| !(self.stalls_at)(frame)) else {
                return mem::take(&mut self.node.effects.packets);
            };
            self.group.persisted(place_at(self.journal.len() as u32));
            self.journal.push(frame);
        }
    }
}

fn place_at(position: u32) -> Place {
    Place { file: 1, position, length: 1 }
}

/// The first leads, once they have run for a tick.
pub struct Trio(pub [Member; 3]);

impl Trio {
    pub fn new(recording: Recording) -> Self {
        Self(NODES.map(|node| Member::start(node, recording, RecoveredGroup::default())))
    }

    pub fn serving(recording: Recording) -> Self {
        let mut trio = Self::new(recording);
        trio.run(1);
        assert!(trio.0[0].group.is_serving());
        trio
    }

    pub fn run(&mut self, ticks: u64) {
        for _ in 0..ticks {
            self.exchange(|member| {
                let others = NODES.into_iter().filter(|node| *node != member.node.id());
                let tick = member.node.cluster.tick(others);
                member.take(tick)
            });
            while self.exchange(Member::flush) {}
        }
    }

    /// Delivers what each sends, and the heartbeats that answer it. Returns whether any sent something.
    fn exchange(&mut self, send: impl Fn(&mut Member) -> Vec<(NodeId, Packet)>) -> bool {
        let mut travelling = VecDeque::new();
        for (from, member) in NODES.into_iter().zip(&mut self.0) {
            travelling.extend(send(member).into_iter().map(|packet| (from, packet)));
        }
        let has_sent = !travelling.is_empty();
        while let Some((from, (to, packet))) = travelling.pop_front() {
            let (member, mut dispatch) = (&mut self.0[to as usize - 1], Dispatch::default());
            member.node.cluster.receive(from, packet, member.takes_records, &mut dispatch);
            travelling.extend(member.take(dispatch).into_iter().map(|packet| (to, packet)));
        }
        has_sent
    }
}
