//! A process's links to its peers. Each carries packets one way, and loses, delays and repeats them.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    future::poll_fn,
    rc::Rc,
    task::{Poll, Waker},
};

use fastrand::Rng;
use node::{
    Dispatch, Packet,
    handshake::{Answer, Cause, Purpose},
};
use rules::{NodeId, controller::ReplicaId};
use store::Room;

use super::{Process, boot::Stop, hellos};
use crate::scenario::LONGEST_DELAY_MS;

const LATENCY_MS: i64 = 2;

struct Outgoing {
    number: u64,
    /// Packets keep their order, but for the late ones.
    last_arrival_ms: i64,
}

struct Arrival {
    from: NodeId,
    link: u64,
    /// None closes the link.
    packet: Option<Packet>,
}

pub struct Links {
    random: RefCell<Rng>,
    outgoing: RefCell<BTreeMap<NodeId, Outgoing>>,
    dialling: RefCell<BTreeSet<NodeId>>,
    /// Each peer's current link: whose it is, and its number.
    incoming: RefCell<BTreeMap<NodeId, (ReplicaId, u64)>>,
    /// By their time.
    arrivals: RefCell<BTreeMap<i64, Vec<Arrival>>>,
    receiver: RefCell<Waker>,
}

impl Links {
    pub fn new(random: Rng) -> Self {
        Self {
            random: random.into(),
            outgoing: RefCell::default(),
            dialling: RefCell::default(),
            incoming: RefCell::default(),
            arrivals: RefCell::default(),
            receiver: Waker::noop().clone().into(),
        }
    }

    pub fn accept(&self, from: ReplicaId, link: u64) {
        self.incoming.borrow_mut().insert(from.node(), (from, link));
    }

    pub fn guest(&self, node: NodeId) -> Option<ReplicaId> {
        self.incoming.borrow().get(&node).map(|(directory, _)| *directory)
    }

    pub fn linked(&self) -> Vec<NodeId> {
        self.outgoing.borrow().keys().copied().collect()
    }

    fn is_current(&self, from: NodeId, link: u64) -> bool {
        self.incoming.borrow().get(&from).is_some_and(|(_, current)| *current == link)
    }
}

impl Process {
    pub fn dispatch(&self, Dispatch { packets, events }: Dispatch) {
        packets.into_iter().for_each(|(to, packet)| self.send(to, packet));
        events.into_iter().for_each(|(worker, event)| self.post(worker, event));
    }

    pub(super) fn send(&self, to: NodeId, mut packet: Packet) {
        let (world, random) = (&self.world, &mut *self.links.random.borrow_mut());
        let (hazards, now_ms) = (world.hazards.get(), world.runtime.now_ms());
        let mut outgoing = self.links.outgoing.borrow_mut();
        let Some(link) = outgoing.get_mut(&to).filter(|_| random.f32() >= hazards.packet_loss) else { return };
        if world.scenario.encodes_packets {
            let mut bytes = Vec::new();
            let records = packet.encode(&mut bytes);
            records.iter().for_each(|records| bytes.extend_from_slice(records));
            packet = Packet::decode(bytes.into()).expect("a packet decodes as it was encoded");
        }
        if random.f32() < hazards.packet_repetition {
            self.carry(to, link.number, now_ms + random.i64(0..LONGEST_DELAY_MS / 10), Some(packet.clone()));
        }
        link.last_arrival_ms =
            if link.last_arrival_ms > now_ms { link.last_arrival_ms } else { now_ms + random.i64(0..=LATENCY_MS) };
        let is_late = random.f32() < hazards.packet_lateness;
        let lateness_ms = if is_late { random.i64(0..LONGEST_DELAY_MS) >> random.u8(..8) } else { 0 };
        self.carry(to, link.number, link.last_arrival_ms + lateness_ms, Some(packet));
    }

    fn carry(&self, to: NodeId, link: u64, arrival_ms: i64, packet: Option<Packet>) {
        let (world, from) = (&self.world, self.node_id());
        let Some(peer) = world.machine(to).process().filter(|_| !world.is_cut(from, to)) else { return };
        let mut arrivals = peer.links.arrivals.borrow_mut();
        let together = arrivals.entry(arrival_ms).or_insert_with(|| {
            world.runtime.wake_at(arrival_ms, &peer.links.receiver.borrow());
            Vec::new()
        });
        together.push(Arrival { from, link, packet });
    }

    pub fn close_link(&self, to: NodeId) {
        if let Some(link) = self.links.outgoing.borrow_mut().remove(&to) {
            self.carry(to, link.number, link.last_arrival_ms.max(self.world.runtime.now_ms()), None);
        }
    }

    pub(super) fn dismiss(&self, guest: NodeId) {
        self.links.incoming.borrow_mut().remove(&guest);
        self.dispatch(self.cluster.disconnected(guest));
    }

    pub(super) fn close_links(&self) {
        self.links.linked().into_iter().for_each(|to| self.close_link(to));
    }

    /// Makes the link anew if there is none, or if the other end has let go of it.
    pub(super) fn keep_link(self: &Rc<Self>, to: NodeId) {
        let (world, links, from) = (&self.world, &self.links, self.node_id());
        let is_held = |link: &Outgoing| {
            world.is_cut(to, from)
                || world.machine(to).process().is_some_and(|peer| peer.links.is_current(from, link.number))
        };
        if !links.outgoing.borrow().get(&to).is_some_and(is_held) && links.dialling.borrow_mut().insert(to) {
            self.close_link(to);
            self.spawn(self.clone().dial(to));
        }
    }

    async fn dial(self: Rc<Self>, to: NodeId) {
        let (world, number) = (&self.world, self.world.runtime.next_number());
        let doorkeeper = self.doorkeeper.as_ref().expect("only a node with peers dials");
        let hello = doorkeeper.hello(to, world.runtime.now_ms() - self.started_ms);
        let answer = world.runtime.timeout(Purpose::Link.patience_ms(), hellos::greet(world, to, &hello, number)).await;
        self.links.dialling.borrow_mut().remove(&to);
        match answer.flatten() {
            Some(Answer::Welcome { by, .. }) if !self.view().catalog.is_retired(by) => {
                self.links.outgoing.borrow_mut().insert(to, Outgoing { number, last_arrival_ms: 0 });
                self.dispatch(self.cluster.connected(to));
            }
            Some(Answer::Refused(cause @ (Cause::Removed { .. } | Cause::Replaced { .. }))) => {
                self.fail(Stop::Refused(cause))
            }
            _ => {}
        }
    }
}

pub async fn receive(process: Rc<Process>) {
    let (links, runtime) = (&process.links, &process.world.runtime);
    poll_fn(|context| {
        links.receiver.borrow_mut().clone_from(context.waker());
        let next = || {
            let mut arrivals = links.arrivals.borrow_mut();
            Some(arrivals.first_entry().filter(|first| *first.key() <= runtime.now_ms())?.remove())
        };
        let arrived = std::iter::from_fn(next).flatten().filter(|arrival| links.is_current(arrival.from, arrival.link));
        let mut out = Dispatch::default();
        for Arrival { from, packet, .. } in arrived {
            match packet {
                Some(packet) => process.cluster.receive(from, packet, process.files.room() != Room::DiskFull, &mut out),
                None => process.dismiss(from),
            }
        }
        process.dispatch(out);
        Poll::Pending
    })
    .await
}
