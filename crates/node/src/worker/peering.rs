//! A worker among other nodes: its ticks, its notes, and what it tells them of the groups that it leads.

use std::{mem, ops::Bound};

use rules::controller::Request;

use super::Worker;
use crate::{
    CONTROLLER, Command,
    host::Host,
    note::{Addressed, Note},
    packet::{Contents, Letter},
};

/// Looked at each tick, and told again if they are led here, so that a lost status is made good.
const RETOLD_GROUPS: usize = 64;

impl Worker {
    pub(super) fn tick(&mut self) {
        self.node.ticks += 1;
        for id in self.ticking.iter().copied().collect::<Vec<_>>() {
            self.touch(id, |group, node| group.tick(node));
        }
        self.act(CONTROLLER, |host, cx| {
            if let Host::Controller(controller) = host {
                controller.tick(cx);
            }
        });
        let next = self.groups.range((Bound::Excluded(self.last_retold), Bound::Unbounded)).take(RETOLD_GROUPS);
        let last = next.clone().nth(RETOLD_GROUPS - 1).map(|(id, _)| *id);
        let wrapped = self.groups.get(&CONTROLLER).filter(|_| last.is_none());
        self.node.statuses.extend(next.map(|(_, group)| group).chain(wrapped).filter_map(|group| group.status()));
        self.last_retold = last.unwrap_or(CONTROLLER);
    }

    pub(super) fn peers_changed(&mut self) {
        let peers = self.node.cluster.peers();
        let former = mem::replace(&mut self.node.peers, peers.clone());
        for (&peer, presence) in &peers.up {
            if former.up.get(&peer).is_none_or(|known| known.session != presence.session) {
                let statuses = self.groups.values().filter_map(|group| group.status()).collect();
                self.node.send_packet(peer, Contents::Statuses(statuses));
            }
        }
        let concerned = self
            .groups
            .iter_mut()
            .filter_map(|(id, group)| group.peers_changed(&mut self.node, &former).then_some(*id));
        for id in concerned.collect::<Vec<_>>() {
            self.touch(id, |_, _| ());
        }
    }

    pub(super) fn letter(&mut self, letter: Letter) {
        if !(self.in_journal.is_backed_up() && letter.message.has_records()) {
            self.touch(letter.group, |group, node| group.receive(node, letter));
        }
    }

    pub(super) fn deliver(&mut self, Addressed { group, node, relayed }: Addressed) {
        let is_local = relayed.rests_on_journal || self.node.peers.up.is_empty();
        match node.or_else(|| if is_local { None } else { self.node.cluster.leader_of(group) }) {
            Some(node) if node != self.node.id() => self.node.send_packet(node, Contents::Note(group, relayed)),
            _ if self.owns(group) => self.command(group, Command::Note(relayed)),
            _ => self.node.effects.messages.push((group, Command::Note(relayed))),
        }
    }

    pub(super) fn report_settled(&mut self) {
        if !self.node.settled.is_empty() {
            let request = Request::Settled(mem::take(&mut self.node.settled));
            self.node.outbox.push(Note::Decide(Box::new(request), None).for_leader(CONTROLLER));
        }
    }

    /// Before any answer leaves, so that a refusal can name the new leader.
    pub(super) fn announce_statuses(&mut self) {
        if self.node.statuses.is_empty() {
            return;
        }
        let statuses = mem::take(&mut self.node.statuses);
        for &peer in self.node.peers.clone().up.keys() {
            self.node.send_packet(peer, Contents::Statuses(statuses.clone()));
        }
        self.node.cluster.note_statuses(statuses);
    }
}
