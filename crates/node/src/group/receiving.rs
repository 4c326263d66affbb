//! A follower's side of catching up: telling where it is, and pulling and installing a snapshot.
//!
//! The snapshot's files are written beside the old ones. Then the member freezes, so that it
//! acknowledges nothing, marks the end of its old life in the journal, swaps in the new state, and
//! thaws when a checkpoint of that is durable. A crash before then leaves the old state whole.

use std::mem;

use bytes::Bytes;
use rules::controller::ReplicaId;
use store::{Frame, Kind, Payload, Place, ReceivedLog, SegmentEntries, SegmentOutline};

use super::Group;
use crate::{
    Errand,
    consensus::{Consensus, SentEntry, Standing},
    context::Surroundings,
    errand::Work,
    packet::{Message, Offer, Position, Pull},
};

/// The kind and index of the frame that ends a member's old life. No real commit has index zero.
pub const SNAPSHOT_MARK: (Kind, u64) = (Kind::Commit, 0);
const PULL_AGAIN_TICKS: u64 = 5;
const PATIENCE_TICKS: u64 = 40;
/// A damaged member takes no entries while it asks for a snapshot, so it asks only now and then.
const REPAIR_ASKS_TICKS: u64 = 10;
const REPAIR_PERIOD_TICKS: u64 = 100;

#[derive(Default)]
pub struct Receiving {
    pub owes_position: bool,
    phase: Phase,
    repair_since_tick: Option<u64>,
}

#[derive(Default)]
enum Phase {
    #[default]
    Idle,
    Pulling(Box<Download>),
    Pulled(Box<Download>),
    AwaitsMark(Box<Download>),
    /// With whether a handover has taken the new state.
    AwaitsCheckpoint(ReplicaId, bool),
}

struct Download {
    leader: ReplicaId,
    offer: Offer,
    pull: Pull,
    /// None while an errand has it, and for a group that keeps no log.
    log: Option<ReceivedLog>,
    segment_base: Option<i64>,
    since_tick: u64,
}

impl Receiving {
    pub fn is_idle(&self) -> bool {
        matches!(self.phase, Phase::Idle)
    }

    pub fn is_frozen(&self) -> bool {
        matches!(self.phase, Phase::AwaitsMark(_) | Phase::AwaitsCheckpoint(..))
    }

    /// A snapshot that repairs a log must cover all of it, since nothing that was acknowledged may go.
    pub fn refuses_entries(&self, node: &Surroundings) -> bool {
        self.repair_since_tick.is_some_and(|since| node.ticks < since + REPAIR_ASKS_TICKS || !self.is_idle())
    }

    pub fn abandon(&mut self, node: &mut Surroundings) {
        if let Phase::Pulling(download) | Phase::Pulled(download) | Phase::AwaitsMark(download) =
            mem::take(&mut self.phase)
        {
            node.effects.delete(download.log.iter().flat_map(ReceivedLog::file_ids));
        }
    }

    pub fn hand_over(&mut self) {
        if let Phase::AwaitsCheckpoint(_, is_handed) = &mut self.phase {
            *is_handed = true;
        }
    }

    pub fn awaits_checkpoint(&self) -> bool {
        matches!(self.phase, Phase::AwaitsCheckpoint(..))
    }
}

impl Group {
    fn position(&self, wants_snapshot: Option<u64>) -> Message {
        let Standing { applied_index: index, applied_term: term, .. } = *self.replica.consensus.standing();
        let end_offset = self.host.partition().map_or(0, |partition| partition.committed().high_watermark());
        Message::Position(Position { index, term, end_offset, wants_snapshot })
    }

    pub(super) fn ask_for_snapshot(&mut self, node: &mut Surroundings, leader: ReplicaId, term: u64) {
        if self.receiving.is_idle() {
            let position = self.position(Some(self.replica.consensus.last_index()));
            node.send_letter(self.replica.id, self.replica.me(), leader, term, position);
        }
    }

    pub(super) fn tick_receiving(&mut self, node: &mut Surroundings) {
        let (receiving, consensus) = (&mut self.receiving, &self.replica.consensus);
        if let Phase::Pulling(download) = &receiving.phase
            && download.log.is_some()
        {
            match node.ticks - download.since_tick {
                PATIENCE_TICKS.. => receiving.abandon(node),
                waited if waited % PULL_AGAIN_TICKS == PULL_AGAIN_TICKS - 1 => {
                    self.replica.send(node, download.leader, Message::Pull(download.pull));
                }
                _ => {}
            }
        }
        let Some(leader) = consensus.leader().filter(|_| self.host.needs_repair() && !consensus.is_leader()) else {
            return;
        };
        if receiving.is_idle()
            && receiving.repair_since_tick.is_none_or(|since| node.ticks >= since + REPAIR_PERIOD_TICKS)
        {
            receiving.repair_since_tick = Some(node.ticks);
        }
        if receiving.refuses_entries(node) {
            self.ask_for_snapshot(node, leader, consensus.term());
        }
    }

    /// Whether the log can go. Whatever it holds after a matching entry may have been counted towards a commit.
    fn may_install(&mut self, Standing { applied_index, applied_term, members, .. }: &Standing) -> bool {
        let consensus = &mut self.replica.consensus;
        let repairs = self.host.needs_repair() && *applied_index >= consensus.last_index();
        members.contains(consensus.me())
            && !consensus.is_leader()
            && (consensus.is_blank() || repairs || !consensus.learn_commit(*applied_index, *applied_term))
    }

    pub(super) fn offered(&mut self, node: &mut Surroundings, leader: ReplicaId, mut offer: Offer) {
        if matches!(&self.receiving.phase, Phase::Pulling(download) if download.offer.transfer == offer.transfer) {
            return;
        }
        if !self.may_install(&offer.standing) {
            return self.receiving.owes_position = true;
        }
        self.receiving.abandon(node);
        let (id, revision) = (self.replica.id, node.random.u32(1 << 31..));
        let ids = mem::take(&mut offer.ids);
        let log = self.host.partition().map(|partition| ReceivedLog::new(id, partition.log.name(), revision, ids));
        let first_offset = offer.offsets.as_ref().map(|offsets| offsets.start);
        let pull = Pull { transfer: offer.transfer, after_index: 0, end_offset: first_offset.unwrap_or(0), ids: None };
        let download = Box::new(Download { leader, offer, pull, log, segment_base: None, since_tick: node.ticks });
        self.receiving.phase = Phase::Pulling(download);
        match first_offset {
            Some(_) => self.replica.send(node, leader, Message::Pull(pull)),
            None => self.pull_ids(node),
        }
    }

    /// Call when the segments are whole, and after each piece of the message ids.
    fn pull_ids(&mut self, node: &mut Surroundings) {
        let Phase::Pulling(mut download) = mem::take(&mut self.receiving.phase) else { unreachable!("it is pulling") };
        download.pull.ids = download.log.as_ref().and_then(ReceivedLog::next_ids);
        self.receiving.phase = if download.pull.ids.is_some() {
            self.replica.send(node, download.leader, Message::Pull(download.pull));
            Phase::Pulling(download)
        } else {
            Phase::Pulled(download)
        };
    }

    pub(super) fn ids_came(&mut self, node: &mut Surroundings, pull: Pull, blocks: Bytes) {
        if let Phase::Pulling(download) = &mut self.receiving.phase
            && let Some(log) = download.log.take_if(|_| download.pull == pull)
        {
            let work = Work::ReceiveIds(log, blocks);
            node.effects.errands.push(Errand { group: self.replica.id, ticket: pull.transfer, work });
        }
    }

    pub(super) fn piece_came(
        &mut self,
        node: &mut Surroundings,
        pull: Pull,
        piece: Option<(SegmentOutline, Vec<SentEntry>)>,
    ) {
        let Phase::Pulling(download) = &mut self.receiving.phase else { return };
        if download.pull != pull || download.log.is_none() {
            return;
        }
        match piece {
            Some((outline, entries))
                if [download.segment_base, Some(pull.end_offset)].contains(&Some(outline.base_offset)) =>
            {
                download.segment_base = Some(outline.base_offset);
                download.pull.after_index = entries.last().map_or(pull.after_index, |last| last.index);
                let group = self.replica.id;
                let frame = |sent: SentEntry| Frame {
                    kind: Kind::Entry,
                    group,
                    term: sent.term,
                    index: sent.index,
                    payload: sent.into_payload(),
                };
                let entries = SegmentEntries { outline, frames: entries.into_iter().map(frame).collect() };
                let work = Work::Receive(download.log.take().expect("no errand has it"), entries);
                node.effects.errands.push(Errand { group, ticket: pull.transfer, work });
            }
            None if download.offer.offsets.as_ref().is_some_and(|offsets| offsets.end == pull.end_offset) => {
                self.pull_ids(node);
            }
            // Retention has overtaken the transfer.
            _ => self.receiving.abandon(node),
        }
    }

    pub(super) fn was_received(
        &mut self,
        node: &mut Surroundings,
        ticket: u64,
        log: ReceivedLog,
        written: Result<(), store::Error>,
    ) {
        match (&mut self.receiving.phase, written) {
            (Phase::Pulling(download), Ok(())) if download.pull.transfer == ticket && download.log.is_none() => {
                download.pull.end_offset = log.end_offset().unwrap_or(download.pull.end_offset);
                (download.log, download.since_tick) = (Some(log), node.ticks);
                match download.pull.ids {
                    Some(_) => self.pull_ids(node),
                    None => self.replica.send(node, download.leader, Message::Pull(download.pull)),
                }
            }
            (phase, written) => {
                node.effects.delete(log.file_ids());
                if matches!(phase, Phase::Pulling(download) if download.pull.transfer == ticket) {
                    self.receiving.abandon(node);
                }
                if let Err(error) = written {
                    tracing::error!("a snapshot could not be stored: {error}");
                }
            }
        }
    }

    /// Call after the group's frames are queued.
    pub(super) fn go_on_receiving(&mut self, node: &mut Surroundings) {
        if let Phase::Pulled(download) = &self.receiving.phase
            && self.replica.consensus.is_durable()
        {
            if !self.may_install(&download.offer.standing.clone()) {
                self.receiving.owes_position = true;
                self.receiving.abandon(node);
            } else if let Phase::Pulled(download) = mem::take(&mut self.receiving.phase) {
                self.receiving.phase = Phase::AwaitsMark(download);
                let ((kind, index), group) = (SNAPSHOT_MARK, self.replica.id);
                node.effects.frames.push(Frame { kind, group, term: 0, index, payload: Payload::default() });
            }
        }
        let consensus = &self.replica.consensus;
        if self.receiving.owes_position && consensus.is_durable() && self.receiving.is_idle() {
            self.receiving.owes_position = false;
            consensus.leader().into_iter().for_each(|leader| self.replica.send(node, leader, self.position(None)));
        }
    }

    /// The mark is durable at `place`. Returns whether a snapshot now stands in for all before it.
    pub fn marked(&mut self, node: &mut Surroundings, place: Place) -> bool {
        let download = match mem::take(&mut self.receiving.phase) {
            Phase::AwaitsMark(download) => download,
            other => {
                self.receiving.phase = other;
                return false;
            }
        };
        let Download { leader, offer: Offer { standing, state, .. }, log, .. } = *download;
        self.host.install(&state).expect("a peer of the same version sends a state that decodes");
        self.replica.trail.break_off();
        if let (Some(partition), Some(log)) = (self.host.partition_mut(), log) {
            partition.log.replace_all(log);
        }
        let former = &self.replica.consensus;
        let (term, vote) = (former.term(), former.vote()).max((standing.term, 0));
        let standing = Standing { term, vote, ..standing };
        self.replica.consensus = Consensus::new(former.me(), standing, Vec::new(), 0, former.recording());
        self.replica.footprint.void_through = Some(place);
        self.receiving = Receiving { phase: Phase::AwaitsCheckpoint(leader, false), ..Receiving::default() };
        node.effects.wants_checkpoint = true;
        true
    }

    pub(super) fn checkpoint_is_durable(&mut self, node: &mut Surroundings) {
        if let Phase::AwaitsCheckpoint(leader, true) = self.receiving.phase {
            self.receiving.phase = Phase::Idle;
            self.replica.send(node, leader, self.position(None));
        }
    }
}
