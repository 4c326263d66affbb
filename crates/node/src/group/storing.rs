//! A group's dealings with the journal, the mover and its errands.

use store::{GroupHandover, Place, StoredLog};

use super::Group;
use crate::{
    checkpoint::Sequel,
    context::{Context, Surroundings},
    errand::{Done, Outcome},
    partition::PartitionHost,
};

impl Group {
    pub fn persisted(&mut self, place: Place) {
        self.replica.footprint.persisted(place);
        self.replica.consensus.persisted(place);
    }

    /// Whether moving these files now would mean carrying entries that may well commit in a moment.
    pub fn is_about_to_apply(&self, through_journal_file: u64) -> bool {
        let first = self.replica.consensus.unapplied_through(through_journal_file).next();
        first.is_some_and(|(index, _)| !self.replica.footprint.carries(index))
    }

    /// Whether the next move or a later one will need its checkpoint.
    pub fn concerns_mover(&self) -> bool {
        self.needs_handover(u64::MAX, u64::MAX)
    }

    fn needs_handover(&self, through_journal_file: u64, applied_index: u64) -> bool {
        self.replica.footprint.needs_handover(through_journal_file, applied_index)
            || self.host.partition().is_some_and(|partition| partition.log.has_replaced())
            || self.receiving.awaits_checkpoint()
    }

    /// None if the manifest has all that it needs.
    pub fn hand_over(&mut self, through_journal_file: u64) -> Option<GroupHandover> {
        self.needs_handover(through_journal_file, self.replica.consensus.applied_index()).then_some(())?;
        let (replica, log) = (&mut self.replica, self.host.partition_mut().map(|partition| &mut partition.log));
        let unapplied: Vec<_> = replica.consensus.unapplied_through(through_journal_file).collect();
        replica.footprint.hand_over(&unapplied);
        self.receiving.hand_over();
        let log = log.map(|log| log.hand_over(through_journal_file));
        let Sequel { kept_bytes, added } = self.host.checkpoint(replica);
        Some(GroupHandover {
            group: replica.id,
            log,
            state: added,
            kept_bytes,
            unapplied,
            void_through: replica.footprint.void_through,
        })
    }

    pub fn moved(&mut self, node: &mut Surroundings, through_journal_file: u64, stored: Option<&StoredLog>) {
        self.replica.footprint.moved(through_journal_file);
        self.replica.trail.moved();
        let is_sending_snapshot = self.is_sending_snapshot();
        if let (Some(partition), Some(stored)) = (self.host.partition_mut(), stored) {
            partition.log.moved(through_journal_file, stored);
            node.effects.delete(partition.log.release_replaced(stored));
            // The follower still pulls the files that it was offered.
            if !is_sending_snapshot {
                node.effects.delete(partition.log.ids.release_replaced(&stored.ids));
            }
            partition.review_runs(node, self.replica.id);
        }
        self.checkpoint_is_durable(node);
    }

    pub fn done(&mut self, node: &mut Surroundings, Done { ticket, outcome }: Done) {
        match outcome {
            Outcome::ReadFor(follower, read) => self.was_read(node, (ticket, follower), read),
            Outcome::Received(log, written) => self.was_received(node, ticket, log, written),
            Outcome::ReadIdsFor(follower, read) => self.ids_were_read(node, (ticket, follower), read),
            Outcome::Searched(found) => self.on_partition(node, |partition, cx| partition.searched(cx, ticket, found)),
            Outcome::Thinned(batch) => self.on_partition(node, |partition, cx| partition.thinned(cx, ticket, batch)),
            Outcome::Merged(merged) => self.on_partition(node, |partition, cx| partition.merged(cx, merged)),
        }
    }

    pub(super) fn on_partition(&mut self, node: &mut Surroundings, act: impl FnOnce(&mut PartitionHost, &mut Context)) {
        self.act(node, |host, cx| host.partition_mut().map(|partition| act(partition, cx)));
    }

    /// Until it has recovered, it may still list segments that were deleted before the node stopped.
    pub fn may_compact(&self) -> bool {
        self.replica.consensus.has_recovered() && self.receiving.is_idle() && !self.is_sending_snapshot()
    }
}
