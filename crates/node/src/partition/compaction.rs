//! A partition's side of compaction: saying what is due, and taking in the result.

use rules::partition::compaction::{self, Need, Pass};
use store::{GroupId, SegmentId, SegmentSummary};

use super::{PartitionHost, for_rules};
use crate::{
    checkpoint::Trail,
    cleaner::{Candidate, Failure, Plan, Swap},
    context::Context,
};

/// Each new attempt on a nearly full disk fills it for a moment, and so has writes refused.
const PAUSE_AFTER_FAILURE_MS: i64 = 60_000;

impl PartitionHost {
    fn need(&self, closed: impl Iterator<Item = SegmentSummary>, now_ms: i64) -> Option<Need> {
        if now_ms < self.compaction_paused_until_ms {
            return None;
        }
        compaction::need(&self.committed, closed.map(for_rules), &self.topic.settings, now_ms)
    }

    pub fn compaction_candidate(&self, group: GroupId, now_ms: i64) -> Option<Candidate> {
        let mut closed = self.log.segments();
        closed.next_back();
        let Need { until_offset, urgency } = self.need(closed, now_ms)?;
        let is_in_journal = !self.log.settled().any(|segment| segment.summary.end_offset >= until_offset);
        Some(Candidate { group, urgency, is_in_journal })
    }

    pub fn plan_compaction(&mut self, now_ms: i64) -> Option<Plan> {
        self.is_pass_called_off = false;
        let need = self.need(self.log.settled().map(|segment| segment.summary), now_ms)?;
        let segments = self.log.settled().take_while(|segment| segment.summary.base_offset < need.until_offset);
        let settings = self.topic.settings.clone();
        Some(Plan { pass: Pass::new(&self.committed, need, &settings), segments: segments.collect(), settings })
    }

    /// Changes segments and aborted list together, so that every read and every checkpoint has a
    /// matching pair. Fails with a file to delete if what it replaces is gone, or the topic is no longer compacted.
    pub fn swap(&mut self, Swap { replacement, milestone }: Swap, trail: &mut Trail) -> Result<(), SegmentId> {
        // The rest of the pass goes too, since each milestone vouches for all the swaps before it.
        self.is_pass_called_off |= !self.topic.settings.cleanup_policy.compact;
        if self.is_pass_called_off {
            return Err(replacement.id());
        }
        self.log.replace(replacement)?;
        self.committed.compacted(milestone);
        trail.compacted(milestone);
        Ok(())
    }

    pub fn compaction_failed(&mut self, cx: &Context, segment: SegmentId, failure: &Failure) {
        // Otherwise retention took the segment from under the cleaner, which is no fault.
        if self.log.holds(store::Source::Segment(segment)) {
            self.compaction_paused_until_ms = cx.node.now_ms + PAUSE_AFTER_FAILURE_MS;
            if matches!(failure, Failure::Store(store::Error::Damaged(_))) && cx.has_other_voters() {
                self.repairs_below = self.committed.high_watermark();
            }
            let (topic, partition) = (&self.topic.topic.name, self.index);
            tracing::error!(topic, partition, "compaction is put off for a minute: {failure}");
        }
    }
}
