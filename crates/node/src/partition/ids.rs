//! The upkeep of a partition's message ids: applying, forgetting, merging, and damage.

use rules::{
    Refusal,
    dedup::{IdChange, Policy},
    partition::PartitionFact,
};
use store::{GroupId, Merged, RunFailure};
use wire::ErrorCode;

use super::PartitionHost;
use crate::context::{Context, Surroundings};

impl PartitionHost {
    pub(super) fn change_ids(&mut self, node: &mut Surroundings, change: IdChange) {
        let index = &mut self.log.ids;
        match change {
            IdChange::Added { ids, base_offset, claim } => {
                index.insert(ids.iter().map(|(digest, position)| (digest, base_offset + i64::from(position))), claim);
            }
            IdChange::ClaimEnded { claim, committed_at } => {
                index.resolve(claim, committed_at);
                node.effects.wants_checkpoint |= committed_at.is_none() && index.retire_spent_runs();
                self.screening.claim_ended(node.now_ms);
            }
            IdChange::ForgottenBelow(offset) => {
                index.forget_below(offset);
                node.effects.wants_checkpoint |= index.retire_spent_runs();
            }
        }
    }

    /// Call after anything that may bring the next tick nearer.
    pub(super) fn schedule_tick(&mut self, node: &Surroundings) {
        self.tick_due_ms = self.timekeeper.as_ref().and_then(|timekeeper| {
            let (policy, generation) = (Policy::of(&self.topic.settings), node.view.catalog.generation());
            Some(node.now_ms + timekeeper.wait_ms(self.committed.window(), &policy, generation, node.steady_ms)?)
        });
    }

    pub(super) fn keep_time(&mut self, cx: &mut Context) {
        let Some(timekeeper) = &mut self.timekeeper else { return };
        let (policy, generation) = (Policy::of(&self.topic.settings), cx.node.view.catalog.generation());
        if let Some(tick) = timekeeper.tick(self.committed.window(), policy, generation, cx.node.steady_ms) {
            cx.propose(&PartitionFact::Ticked(tick), None);
        }
        self.schedule_tick(cx.node);
    }

    /// Call when it may have gained a run, whose entries may have been forgotten while it was written.
    pub fn review_runs(&mut self, node: &mut Surroundings, group: GroupId) {
        node.effects.wants_checkpoint |= self.log.ids.retire_spent_runs();
        if self.leader.is_none() {
            self.log.ids.drop_filters();
        }
        node.merges.consider(group, &self.log.ids);
    }

    pub fn merged(&mut self, cx: &mut Context, outcome: Result<Merged, RunFailure>) {
        match outcome.map(|merged| self.log.ids.merged(merged)) {
            Ok(swapped) => {
                cx.node.effects.delete(swapped.err());
                self.review_runs(cx.node, cx.replica.id);
            }
            // The next run that it gains brings another attempt.
            Err(failure) if matches!(failure.error, store::Error::Damaged(_)) => drop(self.run_failed(cx, &failure)),
            Err(RunFailure { error, .. }) => {
                let (topic, partition) = (&self.topic.topic.name, self.index);
                tracing::error!(topic, partition, "message ids could not be merged: {error}");
            }
        }
    }

    /// `Ok` if the file had merely been replaced.
    pub fn run_failed(&mut self, cx: &Context, RunFailure { run, error }: &RunFailure) -> Result<(), Refusal> {
        if !self.log.ids.holds(*run) {
            return Ok(());
        }
        let (topic, partition) = (&self.topic.topic.name, self.index);
        match error {
            store::Error::Damaged(_) if !self.log.ids.note_damage(*run) => {}
            store::Error::Damaged(damage) if cx.has_other_voters() => {
                self.repairs_ids = true;
                tracing::error!(topic, partition, "{damage}. The partition is copied anew from another node");
            }
            store::Error::Damaged(damage) => tracing::error!(
                topic,
                partition,
                "{damage}. Until their window has passed, a write that may repeat its message ids is refused. \
                 Restore the file from a backup, or forget all ids by setting dedup.window.ms to 0 for a moment"
            ),
            _ => tracing::error!(topic, partition, "{error}"),
        }
        Err(Refusal::new(ErrorCode::KAFKA_STORAGE_ERROR, "stored message ids cannot be read: see the broker's log"))
    }
}
