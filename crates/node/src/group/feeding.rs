//! A leader's help for a follower that is behind the entries in memory.
//!
//! A partition's segments are its Raft log, so the follower gets entries from the disk, a run at a
//! time. Where retention or compaction has been, and for the groups that keep no log, it gets a snapshot.

use bytes::Bytes;
use rules::controller::ReplicaId;
use store::{Frame, ReadFailure, RunFailure, RunPlace, SegmentEntries};

use super::Group;
use crate::{
    Errand,
    budget::Charge,
    consensus::{RaftMessage, SentEntry},
    context::Surroundings,
    errand::Work,
    packet::{Message, Offer, Position, Pull},
};

const RUN_BYTES: usize = 2 << 20;
/// What even a short run costs the budget.
const LEAST_RUN_BYTES: usize = 32 << 10;
const RUN_PATIENCE_TICKS: u64 = 10;
const SNAPSHOT_PATIENCE_TICKS: u64 = 30;

pub struct Feed {
    ticket: u64,
    meal: Meal,
    is_reading: bool,
    since_tick: u64,
    charge: Charge,
}

#[derive(Clone, Copy)]
enum Meal {
    Entries(Position),
    /// With the last part that was asked for.
    Snapshot {
        transfer: u64,
        index: u64,
        pull: Option<Pull>,
    },
}

fn sent(Frame { term, index, payload, .. }: Frame) -> SentEntry {
    SentEntry::new(term, index, payload)
}

fn append_after(position: Position, entries: Vec<SentEntry>) -> Message {
    Message::Raft(RaftMessage::append(position.index, position.term, entries))
}

impl Group {
    pub(super) fn tick_feeds(&mut self, node: &mut Surroundings) {
        let Some(reign) = &mut self.reign else { return };
        reign.feeds.retain(|follower, feed| {
            let patience =
                if matches!(feed.meal, Meal::Entries(_)) { RUN_PATIENCE_TICKS } else { SNAPSHOT_PATIENCE_TICKS };
            node.is_up(*follower) && (feed.is_reading || node.ticks < feed.since_tick + patience)
        });
        for follower in self.replica.consensus.followers() {
            if self.replica.consensus.is_behind(follower) && !reign.feeds.contains_key(&follower) {
                self.replica.send(node, follower, Message::AskPosition);
            }
        }
    }

    pub fn is_sending_snapshot(&self) -> bool {
        self.reign.iter().flat_map(|reign| reign.feeds.values()).any(|feed| matches!(feed.meal, Meal::Snapshot { .. }))
    }

    /// Their states describe segments that are no more.
    pub fn cancel_snapshots(&mut self) {
        self.reign.iter_mut().for_each(|reign| reign.feeds.retain(|_, feed| matches!(feed.meal, Meal::Entries(_))));
    }

    pub(super) fn feed(&mut self, node: &mut Surroundings, follower: ReplicaId, position: Position) {
        self.wake();
        let Some(reign) = &mut self.reign else { return };
        let is_answered = reign.feeds.get(&follower).is_some_and(|feed| match (feed.meal, position.wants_snapshot) {
            (Meal::Snapshot { index, .. }, Some(lowest)) => lowest <= index,
            (Meal::Snapshot { index, .. }, None) => position.index < index,
            (Meal::Entries(earlier), wants_snapshot) => wants_snapshot.is_none() && position.index <= earlier.index,
        });
        if is_answered {
            return;
        }
        reign.feeds.remove(&follower);
        let applied_index = self.replica.consensus.applied_index();
        match position.wants_snapshot {
            Some(lowest) if lowest <= applied_index => self.offer_snapshot(node, follower),
            Some(_) => {}
            // Its answer to this tells Raft where it is.
            None if self.replica.consensus.can_send_from(position.index + 1) => {
                self.replica.send(node, follower, append_after(position, Vec::new()));
            }
            None if self.host.partition().is_none() => self.offer_snapshot(node, follower),
            None if node.feeding.is_spent() => {}
            None => self.read_for(
                node,
                follower,
                Meal::Entries(position),
                (position.index, position.end_offset),
                applied_index,
            ),
        }
    }

    /// Also before this leader serves, since it may need this very follower to commit its first entry.
    fn offer_snapshot(&mut self, node: &mut Surroundings, follower: ReplicaId) {
        if node.feeding.is_spent() {
            return;
        }
        let (transfer, standing) = (node.random.u64(..), self.replica.consensus.standing().clone());
        let meal = Meal::Snapshot { transfer, index: standing.applied_index, pull: None };
        let offsets = self.host.partition().and_then(|partition| partition.stored_offsets());
        let ids = self.host.partition().map(|partition| partition.log.ids.snapshot()).unwrap_or_default();
        let offer = Offer { transfer, standing, state: self.host.snapshot(), offsets, ids };
        self.start_feed(node, follower, meal, offer.bytes());
        self.replica.send(node, follower, Message::Offer(Box::new(offer)));
    }

    fn start_feed(
        &mut self,
        node: &mut Surroundings,
        follower: ReplicaId,
        meal: Meal,
        bytes: usize,
    ) -> Option<&mut Feed> {
        let charge = node.feeding.charge(bytes.max(LEAST_RUN_BYTES));
        let feed = Feed { ticket: node.random.u64(..), meal, is_reading: false, since_tick: node.ticks, charge };
        Some(self.reign.as_mut()?.feeds.entry(follower).insert_entry(feed).into_mut())
    }

    pub(super) fn pulled(&mut self, node: &mut Surroundings, follower: ReplicaId, pull: Pull) {
        let Some(feed) = self.reign.as_mut().and_then(|reign| reign.feeds.get_mut(&follower)) else { return };
        let Meal::Snapshot { transfer, index, .. } = feed.meal else { return };
        if transfer != pull.transfer || feed.is_reading {
            return;
        }
        // The follower asks again, and keeps its place meanwhile.
        feed.since_tick = node.ticks;
        feed.charge.set(0);
        if !node.feeding.is_spent() {
            let meal = Meal::Snapshot { transfer, index, pull: Some(pull) };
            match pull.ids {
                Some(place) => self.read_ids_for(node, follower, meal, place),
                None => self.read_for(node, follower, meal, (pull.after_index, pull.end_offset), index),
            }
        }
    }

    fn read_for(&mut self, node: &mut Surroundings, follower: ReplicaId, meal: Meal, after: (u64, i64), through: u64) {
        let (Some(partition), Some(reign)) = (self.host.partition(), &mut self.reign) else { return };
        let mut plan = partition.log.plan_entries(after.0, after.1, through, RUN_BYTES);
        let now_bytes = partition.log.appended_bytes;
        let then_bytes = reign.fed_at_bytes.insert(follower, now_bytes).unwrap_or(now_bytes);
        plan.grown_bytes = now_bytes.saturating_sub(then_bytes) as usize;
        self.start_read(node, follower, meal, plan.bytes, Work::ReadFor(follower, plan));
    }

    fn read_ids_for(&mut self, node: &mut Surroundings, follower: ReplicaId, meal: Meal, place: RunPlace) {
        if let Some(part) = self.host.partition().and_then(|partition| partition.log.ids.plan_copy(place)) {
            self.start_read(node, follower, meal, part.bytes(), Work::ReadIdsFor(follower, part));
        }
    }

    fn start_read(&mut self, node: &mut Surroundings, follower: ReplicaId, meal: Meal, bytes: usize, work: Work) {
        let group = self.replica.id;
        if let Some(feed) = self.start_feed(node, follower, meal, bytes) {
            feed.is_reading = true;
            node.effects.errands.push(Errand { group, ticket: feed.ticket, work });
        }
    }

    /// None if the feed has been given up.
    fn end_read(&mut self, node: &Surroundings, (ticket, follower): (u64, ReplicaId)) -> Option<Meal> {
        let feed = self.reign.as_mut()?.feeds.get_mut(&follower).filter(|feed| feed.ticket == ticket)?;
        (feed.is_reading, feed.since_tick) = (false, node.ticks);
        Some(feed.meal)
    }

    pub(super) fn ids_were_read(
        &mut self,
        node: &mut Surroundings,
        (ticket, follower): (u64, ReplicaId),
        read: Result<Bytes, RunFailure>,
    ) {
        let Some(Meal::Snapshot { pull: Some(pull), .. }) = self.end_read(node, (ticket, follower)) else { return };
        match read {
            Ok(blocks) => self.replica.send(node, follower, Message::IdPiece(pull, blocks)),
            Err(failure) => self.on_partition(node, |partition, cx| drop(partition.run_failed(cx, &failure))),
        }
    }

    pub(super) fn was_read(
        &mut self,
        node: &mut Surroundings,
        (ticket, follower): (u64, ReplicaId),
        read: Result<Option<SegmentEntries>, ReadFailure>,
    ) {
        let (Some(meal), Some(reign)) = (self.end_read(node, (ticket, follower)), &mut self.reign) else { return };
        match (meal, read) {
            (meal, Err(failure)) => {
                let has_others = self.replica.consensus.has_other_voters();
                let is_stale =
                    self.host.partition_mut().is_some_and(|host| host.read_failed(&failure, has_others).is_ok());
                match meal {
                    Meal::Snapshot { pull: Some(pull), .. } if is_stale => self.pulled(node, follower, pull),
                    Meal::Entries(position) if is_stale => {
                        reign.feeds.remove(&follower);
                        self.feed(node, follower, position);
                    }
                    _ => {}
                }
            }
            (Meal::Snapshot { pull, .. }, Ok(read)) => {
                let piece = read.map(|read| (read.outline, read.frames.into_iter().map(sent).collect()));
                self.replica.send(node, follower, Message::Piece(pull.expect("a pull was read"), piece));
            }
            (Meal::Entries(position), Ok(read)) => {
                let frames = read.map(|read| read.frames).unwrap_or_default();
                // Compaction leaves holes, and takes the fact from a batch that it rewrites.
                let is_as_written =
                    |(index, frame): &(u64, Frame)| frame.index == *index && frame.payload.fact() != Some(&[]);
                let run = (position.index + 1..).zip(frames).take_while(is_as_written);
                let entries: Vec<_> = run.map(|(_, frame)| sent(frame)).collect();
                if entries.is_empty() {
                    reign.feeds.remove(&follower);
                    return self.offer_snapshot(node, follower);
                }
                self.replica.send(node, follower, append_after(position, entries));
                self.replica.send(node, follower, Message::AskPosition);
            }
        }
    }
}
