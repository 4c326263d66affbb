//! The packets on their way to each peer. Sending never waits.

use std::{collections::BTreeMap, io, sync::Arc};

use bytes::{Buf, Bytes};
use node::Packet;
use parking_lot::{Mutex, RwLock};
use rules::{NodeId, controller::ReplicaId};
use tokio::sync::Notify;
use wire::Output;

use super::{
    frames::{self, MAX_PACKET_BYTES},
    outlet::Outlet,
};

/// A queue this long takes no more records, and is given up if as much again of other packets comes.
const LONG_QUEUE_BYTES: usize = 32 << 20;
/// Up to this the sender writes to the socket itself. More would hold up its journal.
const BRIEF_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Links(pub(super) RwLock<BTreeMap<NodeId, Arc<Link>>>);

impl Links {
    /// Drops those for a node that cannot be reached.
    pub fn send(&self, mut packets: Vec<(NodeId, Packet)>) {
        if packets.is_empty() {
            return;
        }
        packets.sort_by_key(|(node, _)| *node);
        let links = self.0.read();
        for run in packets.chunk_by(|one, next| one.0 == next.0) {
            if let Some(link) = links.get(&run[0].0) {
                link.send(run.iter().map(|(_, packet)| packet));
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Link {
    /// None while there is no connection.
    pub outbox: Mutex<Option<Outbox>>,
    /// For the link's task: there is more to write, or the outbox is gone.
    pub changed: Notify,
    /// The peer has dialled this node, so it is worth dialling at once.
    pub called: Notify,
}

impl Link {
    fn send<'a>(&self, mut packets: impl Iterator<Item = &'a Packet>) {
        let mut slot = self.outbox.lock();
        let Some(outbox) = slot.as_mut() else { return };
        let is_sound = packets.all(|packet| outbox.queue.push(packet.bulk_bytes() > 0, |head| packet.encode(head)))
            && (outbox.queue.output.remaining() > BRIEF_BYTES || outbox.write().is_ok());
        if !is_sound {
            *slot = None;
        }
        if slot.as_ref().is_none_or(Outbox::has_more) {
            self.changed.notify_one();
        }
    }

    pub fn close_if(&self, is_unwanted: impl FnOnce(ReplicaId) -> bool) {
        if self.outbox.lock().take_if(|outbox| is_unwanted(outbox.directory)).is_some() {
            self.changed.notify_one();
        }
    }
}

pub(super) struct Outbox {
    pub outlet: Outlet,
    /// Of the node that answered.
    directory: ReplicaId,
    queue: Queue,
}

impl Outbox {
    pub fn new(outlet: Outlet, directory: ReplicaId) -> Self {
        Self { outlet, directory, queue: Queue::default() }
    }

    pub fn has_more(&self) -> bool {
        self.queue.output.has_remaining() || self.outlet.has_more()
    }

    /// One system call, at most.
    pub fn write(&mut self) -> io::Result<()> {
        self.outlet.write(&mut self.queue.output)
    }
}

#[derive(Default)]
struct Queue {
    output: Output,
    head: Vec<u8>,
    /// What was added since the queue became long.
    piled_bytes: usize,
}

impl Queue {
    /// Returns false if the link must be given up.
    fn push(&mut self, is_bulk: bool, encode: impl FnOnce(&mut Vec<u8>) -> Vec<Bytes>) -> bool {
        let is_long = self.output.remaining() > LONG_QUEUE_BYTES;
        if is_long && is_bulk {
            return true;
        }
        self.head.clear();
        self.head.shrink_to(BRIEF_BYTES);
        let bodies = encode(&mut self.head);
        let bytes = self.head.len() + bodies.iter().map(Bytes::len).sum::<usize>();
        if bytes > MAX_PACKET_BYTES {
            tracing::error!("a packet of {bytes} bytes is too large to send to a peer");
            return true;
        }
        self.piled_bytes = if is_long { self.piled_bytes + bytes } else { 0 };
        frames::append(&mut self.output, &self.head, &bodies);
        self.piled_bytes <= LONG_QUEUE_BYTES
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_queue_drops_records_and_is_given_up_if_the_rest_piles_up() {
        let (mut queue, mebibyte) = (Queue::default(), Bytes::from(vec![0; 1 << 20]));
        assert!((0..100).all(|_| queue.push(true, |_| vec![mebibyte.clone()])));
        assert_eq!(queue.output.remaining() >> 20, LONG_QUEUE_BYTES >> 20);
        let taken = (0..100).take_while(|_| queue.push(false, |_| vec![mebibyte.clone()])).count();
        assert_eq!(taken, LONG_QUEUE_BYTES >> 20);
    }
}
