//! Hosts one partition: its rules' state, and where its records lie.

mod compaction;
mod damage;
mod ids;
mod reads;
mod screening;
mod writes;

use std::{
    ops::Range,
    sync::{Arc, Weak},
};

pub use reads::{Fetched, Isolation, PartitionState, Watcher};
use rules::{
    Refusal,
    dedup::Timekeeper,
    partition::{Partition, PartitionFact, PartitionLeader, Succession, retention},
    settings::CleanupPolicy,
    transactions::Participant,
};
use screening::Screening;
use store::{GroupId, Log, LogName, ReadFailure, SegmentSummary};
pub use writes::{Produce, Written};

use crate::{
    Finding, Question, Reply, TopicView,
    checkpoint::decode_state,
    consensus::DurableEntry,
    context::{Context, Surroundings},
    note::Note,
    replica::{Restored, fact_of},
    vouching::Vouching,
};

pub enum PartitionCommand {
    Produce(Produce),
    /// Looks at what has committed.
    Inspect(Box<dyn FnOnce(PartitionState<'_>) + Send>),
    /// Answered once a majority has confirmed that this node still leads. Do it before a look whose answer must not be stale.
    Confirm(Reply<()>),
    /// Up to the offset, or else the high watermark. The reply is the start that results.
    DeleteRecords(Option<i64>, Reply<Result<i64, Refusal>>),
    /// The reply is `Ok` if the plan was merely stale, and a new one is worth making.
    ReadFailed(Box<ReadFailure>, Reply<Result<(), Refusal>>),
}

pub struct PartitionHost {
    topic: Arc<TopicView>,
    index: i32,
    committed: Partition,
    pub log: Log,
    leader: Option<PartitionLeader>,
    succession: Option<Succession>,
    vouching: Vouching<Produce>,
    screening: Screening,
    timekeeper: Option<Timekeeper>,
    tick_due_ms: Option<i64>,
    watchers: Vec<Weak<dyn Watcher>>,
    /// Records below this offset were found damaged, and no other replica has them.
    damaged_below: i64,
    /// The same, where another replica has.
    repairs_below: i64,
    /// Another replica can replace damaged message ids.
    repairs_ids: bool,
    compaction_paused_until_ms: i64,
    is_pass_called_off: bool,
}

impl PartitionHost {
    pub fn new(group: GroupId, topic: Arc<TopicView>, index: i32, restored: Restored<Partition>, random: u64) -> Self {
        let topic_id = topic.topic.id;
        let mut log = Log::new(group, LogName { topic_id, partition: index }, restored.log);
        log.ids.number_files_from(random);
        for entry in &restored.covered {
            locate(&mut log, entry, fact_of(entry).as_ref());
        }
        let vouching = Vouching::new(Participant::Partition { topic: topic_id, index });
        let committed = restored.state;
        Self {
            topic,
            index,
            committed,
            log,
            leader: None,
            succession: None,
            vouching,
            screening: Screening::default(),
            timekeeper: None,
            tick_due_ms: None,
            watchers: Vec::new(),
            damaged_below: 0,
            repairs_below: 0,
            repairs_ids: false,
            compaction_paused_until_ms: 0,
            is_pass_called_off: false,
        }
    }

    pub fn topic_id(&self) -> uuid::Uuid {
        self.topic.topic.id
    }

    pub fn committed(&self) -> &Partition {
        &self.committed
    }

    /// After each change of the catalog.
    pub fn refresh(&mut self, topic: &Arc<TopicView>, node: &mut Surroundings) {
        self.topic = topic.clone();
        self.drop_old_segments(node);
        self.schedule_tick(node);
    }

    /// The log is the caller's to replace.
    pub fn install(&mut self, state: &[u8]) -> postcard::Result<()> {
        self.committed = decode_state(state)?;
        (self.damaged_below, self.repairs_below, self.compaction_paused_until_ms) = (0, 0, 0);
        Ok(())
    }

    pub fn stored_offsets(&self) -> Option<Range<i64>> {
        Some(self.log.segments().next()?.base_offset..self.log.segments().next_back()?.end_offset)
    }

    pub fn apply(&mut self, cx: &mut Context, entry: &DurableEntry) {
        let fact = fact_of(entry);
        locate(&mut self.log, entry, fact.as_ref());
        if entry.payload.fact().is_none() {
            self.committed.begin_epoch(entry.term as i32);
        }
        let Some(fact) = fact else { return };
        let batch = entry.payload.batch_header();
        let id_change = self.committed.apply(&fact, batch.as_ref());
        if let Some(leader) = &mut self.leader {
            leader.settle_fact(&fact, batch.as_ref());
        }
        match fact {
            PartitionFact::StartAdvanced(_) => self.drop_old_segments(cx.node),
            PartitionFact::ProducersExpired { .. } => cx.replica.trail.break_off(),
            PartitionFact::Ticked(_) => {
                self.timekeeper.iter_mut().for_each(Timekeeper::settle);
                self.schedule_tick(cx.node);
            }
            _ => {}
        }
        if let Some(change) = id_change {
            self.change_ids(cx.node, change);
            self.schedule_tick(cx.node);
        }
        self.wake_watchers();
    }

    pub fn lead(&mut self, cx: &mut Context) {
        self.leader = Some(PartitionLeader::new(&self.committed, cx.leader_epoch()));
        self.succession = (cx.leader_epoch() > 1 && cx.has_other_voters()).then(|| Succession::new(cx.node.now_ms));
        self.timekeeper = Some(Timekeeper::new(self.committed.window(), cx.node.steady_ms));
        self.schedule_tick(cx.node);
    }

    pub fn follow(&mut self, cx: &mut Context) {
        (self.leader, self.succession, self.timekeeper, self.tick_due_ms) = (None, None, None, None);
        let waiting = self.screening.take_all().chain(self.vouching.take_all());
        waiting.for_each(|produce| produce.refuse_as_follower(cx.node, cx.replica.id));
        self.log.ids.drop_filters();
        self.wake_watchers();
    }

    fn drop_old_segments(&mut self, node: &mut Surroundings) {
        node.effects.delete(self.log.drop_below(self.committed.start_offset()));
    }

    fn wake_watchers(&mut self) {
        self.watchers.drain(..).filter_map(|watcher| watcher.upgrade()).for_each(|watcher| watcher.wake());
    }

    pub fn handle(&mut self, cx: &mut Context, command: PartitionCommand) {
        match command {
            PartitionCommand::Produce(produce) => self.produce(cx, produce),
            PartitionCommand::Inspect(look) => look(PartitionState::new(self, cx.leader_epoch())),
            // Nobody else can lead, and on a full disk the writes ahead of it may never finish.
            PartitionCommand::Confirm(reply) if !cx.has_other_voters() => cx.reply_at_once(reply, ()),
            PartitionCommand::Confirm(reply) => cx.reply(reply, ()),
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
            PartitionCommand::ReadFailed(failure, reply) => {
                let outcome = self.read_failed(&failure, cx.has_other_voters());
                cx.reply_at_once(reply, outcome);
            }
        }
    }

    pub fn note(&mut self, cx: &mut Context, note: Note) {
        match note {
            Note::Vouched(vouched) => self.vouched(cx, vouched),
            Note::Marker(marker, receipt) => {
                self.mark(cx, &marker);
                receipt.send_after_commit(cx);
            }
            Note::Question(Question::Producers, asker) => {
                let producers = self.committed.producers().iter().map(|(id, producer)| producer.summary(*id));
                let told = asker.told(Finding::Producers(producers.collect()));
                // As for `Confirm`.
                if cx.has_other_voters() { cx.send_after_commit(told) } else { cx.node.outbox.push(told) }
            }
            _ => {}
        }
    }

    pub fn next_deadline(&self) -> Option<i64> {
        [self.vouching.next_deadline(), self.screening.next_deadline(), self.tick_due_ms].into_iter().flatten().min()
    }

    pub fn meet_deadlines(&mut self, cx: &mut Context) {
        for vouched in self.vouching.timed_out(cx.node.now_ms) {
            self.vouched(cx, vouched);
        }
        self.review_claims(cx);
        self.keep_time(cx);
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
fn locate(log: &mut Log, entry: &DurableEntry, fact: Option<&PartitionFact>) {
    let stored = entry.payload.batch_header();
    let Some(((append, taken), batch)) = fact.and_then(|fact| fact.append(stored.as_ref())).zip(stored) else {
        return log.append(entry.index, entry.place, None);
    };
    if append.starts_segment {
        log.start_segment(taken.base_offset);
    }
    log.append(entry.index, entry.place, Some((&batch, append.at_ms)));
}
