//! Hosts one partition: its rules' state, and where its records lie.

mod compaction;
mod reads;
mod writes;

use std::sync::{Arc, Weak};

pub use reads::{Fetched, Isolation, PartitionState, Watcher};
use rules::{
    Refusal,
    partition::{Partition, PartitionFact, PartitionLeader, retention},
    settings::CleanupPolicy,
    transactions::Participant,
};
use store::{GroupId, Log, LogName, ReadFailure, SegmentSummary};
use wire::ErrorCode;
pub use writes::Produce;

use crate::{
    Reply, TopicView,
    consensus::DurableEntry,
    context::Context,
    replica::{Restored, fact_of},
    vouching::{FromCoordinator, Vouching},
};

pub enum PartitionCommand {
    Produce(Produce),
    /// Looks at what has committed.
    Inspect(Box<dyn FnOnce(PartitionState<'_>) + Send>),
    /// Up to the offset, or else the high watermark. The reply is the start that results.
    DeleteRecords(Option<i64>, Reply<Result<i64, Refusal>>),
    /// The reply is `Ok` if the plan was merely stale, and a new one is worth making.
    ReadFailed(Box<ReadFailure>, Reply<Result<(), Refusal>>),
    FromCoordinator(FromCoordinator),
}

pub struct PartitionHost {
    topic: Arc<TopicView>,
    index: i32,
    committed: Partition,
    pub log: Log,
    leader: Option<PartitionLeader>,
    vouching: Vouching<Produce>,
    watchers: Vec<Weak<dyn Watcher>>,
    /// Records below this offset were found damaged.
    damaged_below: i64,
    compaction_paused_until_ms: i64,
}

impl PartitionHost {
    pub fn new(group: GroupId, topic: Arc<TopicView>, index: i32, restored: Restored<Partition>) -> Self {
        let topic_id = topic.topic.id;
        let mut log = Log::new(group, LogName { topic_id, partition: index }, restored.log);
        for entry in &restored.covered {
            locate(&mut log, entry, fact_of(entry));
        }
        let vouching = Vouching::new(Participant::Partition { topic: topic_id, index });
        let committed = restored.state;
        Self {
            topic,
            index,
            committed,
            log,
            leader: None,
            vouching,
            watchers: Vec::new(),
            damaged_below: 0,
            compaction_paused_until_ms: 0,
        }
    }

    pub fn committed(&self) -> &Partition {
        &self.committed
    }

    pub fn apply(&mut self, cx: &mut Context, entry: &DurableEntry) {
        let fact = fact_of(entry);
        locate(&mut self.log, entry, fact);
        let Some(fact) = fact else { return self.committed.begin_epoch(entry.term as i32) };
        let batch = entry.payload.batch_header();
        self.committed.apply(&fact, batch.as_ref());
        if let (Some(leader), Some(batch)) = (&mut self.leader, &batch) {
            leader.settle(batch);
        }
        if let PartitionFact::StartAdvanced(_) = fact {
            self.drop_old_segments(cx);
        }
        self.wake_watchers();
    }

    pub fn lead(&mut self, cx: &mut Context) {
        self.drop_old_segments(cx);
        self.leader = Some(PartitionLeader::new(&self.committed, cx.leader_epoch()));
        self.topic.elected(self.index, cx.leader_epoch());
    }

    fn drop_old_segments(&mut self, cx: &mut Context) {
        cx.node.effects.deletions.extend(self.log.drop_below(self.committed.start_offset()));
    }

    pub fn wake_watchers(&mut self) {
        self.watchers.drain(..).filter_map(|watcher| watcher.upgrade()).for_each(|watcher| watcher.wake());
    }

    pub fn handle(&mut self, cx: &mut Context, command: PartitionCommand) {
        match command {
            PartitionCommand::Produce(produce) => self.produce(cx, produce),
            PartitionCommand::Inspect(look) => look(PartitionState::new(self, cx.leader_epoch())),
            PartitionCommand::DeleteRecords(offset, reply) => {
                // It is the cure for damage, on compacted topics too.
                let is_cure = offset.is_some_and(|offset| offset <= self.damaged_below) && self.damaged_below > 0;
                let policy = self.topic.settings.cleanup_policy;
                let policy = CleanupPolicy { delete: policy.delete || is_cure, ..policy };
                let outcome = leading(&mut self.leader).delete_records(&self.committed, offset, policy);
                if let Ok((Some(fact), _)) = &outcome {
                    cx.propose(fact, None);
                }
                cx.reply(reply, outcome.map(|(_, start)| start));
            }
            PartitionCommand::ReadFailed(failure, reply) => cx.reply(reply, self.read_failed(&failure)),
            PartitionCommand::FromCoordinator(FromCoordinator::Vouched(vouched)) => self.vouched(cx, vouched),
            PartitionCommand::FromCoordinator(FromCoordinator::Marker(marker, receipt)) => {
                self.mark(cx, &marker);
                receipt.send_after_commit(cx);
            }
        }
    }

    fn read_failed(&mut self, ReadFailure { source, resume_offset, error }: &ReadFailure) -> Result<(), Refusal> {
        if !self.log.holds(*source) {
            return Ok(());
        }
        let (topic, partition) = (&self.topic.topic.name, self.index);
        let store::Error::Damaged(damage) = error else {
            tracing::error!(topic, partition, "{error}");
            return Err(Refusal::new(ErrorCode::KAFKA_STORAGE_ERROR, "the broker could not read its disk"));
        };
        if *resume_offset > self.damaged_below {
            self.damaged_below = *resume_offset;
            tracing::error!(
                topic,
                partition,
                "{damage}. The partition refuses writes, and reads of the damaged records. Restore the file from a \
                 backup and restart, or give those records up with DeleteRecords to offset {resume_offset}"
            );
        }
        Err(Refusal::new(ErrorCode::CORRUPT_MESSAGE, "stored records are damaged: see the broker's log"))
    }

    pub fn next_deadline(&self) -> Option<i64> {
        self.vouching.next_deadline()
    }

    pub fn tick(&mut self, cx: &mut Context) {
        for vouched in self.vouching.timed_out(cx.node.now_ms) {
            self.vouched(cx, vouched);
        }
    }

    pub fn apply_retention(&mut self, cx: &mut Context) {
        let segments = self.log.segments().map(for_rules);
        let expired = retention::expired_through(segments, &self.topic.settings, cx.node.now_ms);
        if let Some(fact) = expired.and_then(|offset| self.leader.as_mut()?.advance_start(offset)) {
            cx.propose(&fact, None);
        }
    }

    pub fn expire_producers(&mut self, cx: &mut Context) {
        let expire =
            |leader: &PartitionLeader| leader.expire_producers(&self.committed, &self.topic.settings, cx.node.now_ms);
        if let Some(fact) = self.leader.as_ref().and_then(expire) {
            cx.propose(&fact, None);
        }
    }
}

pub fn for_rules(segment: SegmentSummary) -> retention::Segment {
    let SegmentSummary { end_offset, batch_bytes, max_timestamp, first_append_ms, last_append_ms, .. } = segment;
    retention::Segment { end_offset, bytes: batch_bytes, max_timestamp, first_append_ms, last_append_ms }
}

fn leading(leader: &mut Option<PartitionLeader>) -> &mut PartitionLeader {
    leader.as_mut().expect("commands wait for a leader")
}

/// Notes where an applied entry lies.
fn locate(log: &mut Log, entry: &DurableEntry, fact: Option<PartitionFact>) {
    let (Some(PartitionFact::Appended(append)), Some(batch)) = (fact, entry.payload.batch_header()) else {
        return log.append(entry.index, entry.place, None);
    };
    if append.starts_segment {
        log.start_segment(batch.base_offset);
    }
    log.append(entry.index, entry.place, Some((&batch, append.at_ms)));
}
