//! Takes a batch from a client, or a marker from a coordinator, to its proposal.

use std::sync::Arc;

use rules::{
    Refusal,
    dedup::{Identified, Policy},
    partition::{Appended, Decision, Dropped, Marker, Screened},
    transactions::ProducerIdentity,
};
use store::GroupId;
use wire::{ErrorCode, batch::ValidBatch};

use super::{
    PartitionHost, leading,
    screening::{Attempt, Obstacle},
};
use crate::{
    Connection, InTransaction, Reply,
    context::{Context, Surroundings},
    errand::Work,
    vouching::{Released, Vouched},
};

pub struct Produce {
    pub batch: ValidBatch,
    /// Set exactly if the topic deduplicates.
    pub identified: Option<Identified>,
    /// Set exactly if the batch is transactional.
    pub transaction: Option<InTransaction>,
    /// acks=all, for which `min.insync.replicas` holds on top of the majority.
    pub wants_all_replicas: bool,
    pub connection: Arc<Connection>,
    pub reply: Reply<Result<Written, Refusal>>,
}

#[derive(Debug)]
pub struct Written {
    pub appended: Appended,
    /// Its sequence shows that the batch was stored before.
    pub is_retry: bool,
    /// The records whose message ids were stored before.
    pub dropped: Vec<Dropped>,
}

impl Produce {
    /// Says nothing of what the log holds, so it need not wait for a commit that may never come.
    pub(super) fn refuse_for_now(self, node: &mut Surroundings, group: GroupId, refusal: Refusal) {
        self.connection.gaps().refused(group.0, &self.batch.header, &refusal, node.now_ms);
        self.refuse_at_once(node, refusal);
    }

    fn refuse_for_good(self, node: &mut Surroundings, group: GroupId, refusal: Refusal) {
        self.note_given_up(node, group);
        self.refuse_at_once(node, refusal);
    }

    /// The client gives the batch up, so the gap is its own. librdkafka keeps its epoch until it is told of that.
    fn note_given_up(&self, node: &Surroundings, group: GroupId) {
        let gap =
            Refusal::new(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER, "an earlier batch of this producer was refused");
        self.connection.gaps().refused(group.0, &self.batch.header, &gap, node.now_ms);
    }

    fn refuse_at_once(self, node: &mut Surroundings, refusal: Refusal) {
        node.effects.answers.push(Box::new(|| (self.reply)(Err(refusal))));
    }

    pub(crate) fn refuse_as_follower(self, node: &mut Surroundings, group: GroupId) {
        let refusal = Refusal::new(ErrorCode::NOT_LEADER_OR_FOLLOWER, "this node does not lead the partition");
        self.refuse_for_now(node, group, refusal);
    }

    fn answer(self, cx: &mut Context, outcome: Result<Written, Refusal>, replicas: usize) {
        if outcome.is_ok() {
            self.connection.gaps().stored(cx.replica.id.0, &self.batch.header);
        }
        let reply = self.reply;
        if outcome.is_err() || replicas == cx.replica.consensus.members().majority() {
            return cx.reply(reply, outcome);
        }
        let message = "a majority holds the records, but fewer replicas than min.insync.replicas";
        let too_few = Err(Refusal::new(ErrorCode::NOT_ENOUGH_REPLICAS_AFTER_APPEND, message));
        cx.answer_when_copied(replicas, Box::new(|is_copied| reply(if is_copied { outcome } else { too_few })));
    }
}

impl PartitionHost {
    pub(super) fn produce(&mut self, cx: &mut Context, produce: Produce) {
        let producer_id = produce.batch.header.producer_id;
        match self.screening.queue_of(&produce).or_else(|| self.vouching.queue_of(producer_id)) {
            Some(queue) => queue.push_back(produce),
            None => self.decide(cx, Attempt::new(produce, None)),
        }
    }

    /// Returns how many replicas must hold the write.
    fn check_fitness(&self, cx: &Context, produce: &Produce) -> Result<usize, Refusal> {
        if self.damaged_below > self.committed.start_offset() {
            let message = "the partition holds damaged records: see the broker's log";
            return Err(Refusal::new(ErrorCode::KAFKA_STORAGE_ERROR, message));
        }
        let policy = Policy::of(&self.topic.settings);
        if produce.identified.as_ref().map(|identified| &identified.policy) != policy.as_ref()
            || self.committed.window().is_ahead_of(&policy, cx.node.view.catalog.generation())
        {
            return Err(Refusal::new(ErrorCode::NOT_ENOUGH_REPLICAS, "the settings for deduplication are changing"));
        }
        let (majority, in_sync) = (cx.replica.consensus.members().majority(), cx.replica.in_sync.len());
        let least_in_sync = (self.topic.settings.min_in_sync_replicas as usize).min(cx.replica.seat.voters.len());
        let needed = if produce.wants_all_replicas { majority.max(least_in_sync) } else { majority };
        if in_sync < needed {
            let message = format!("{in_sync} of the partition's replicas are in sync, and {needed} are needed");
            return Err(Refusal::new(ErrorCode::NOT_ENOUGH_REPLICAS, message));
        }
        Ok(needed)
    }

    pub(super) fn decide(&mut self, cx: &mut Context, mut attempt: Attempt) {
        let (group, now_ms) = (cx.replica.id, cx.node.now_ms);
        let needed = match self.check_fitness(cx, &attempt.produce) {
            Ok(needed) => needed,
            Err(refusal) => return attempt.produce.refuse_for_now(cx.node, group, refusal),
        };
        let header = attempt.produce.batch.header;
        self.succession.take_if(|succession| succession.is_over(now_ms));
        let behind = attempt.produce.connection.gaps().behind(group.0, &header, now_ms);
        let excuse =
            self.succession.as_ref().filter(|_| behind.is_none()).and_then(|succession| succession.excuse(&header));
        let screened = match self.screen(&mut attempt, behind.or_else(|| excuse.clone()), now_ms) {
            Ok(screened) => screened,
            Err(search) => return self.screening.wait(cx, attempt, Obstacle::Errand(Box::new(Work::Search(search)))),
        };
        let written = |appended, is_retry, dropped| Ok(Written { appended, is_retry, dropped });
        let outcome = match screened {
            Screened::Stored { fact, batch, appended, dropped } => {
                cx.propose(&fact, Some((&batch.header, batch.body)));
                written(appended, false, dropped)
            }
            Screened::NeedsThinning(positions) => {
                let work = Work::Thin(attempt.produce.batch.clone(), positions);
                return self.screening.wait(cx, attempt, Obstacle::Errand(Box::new(work)));
            }
            Screened::Claimed(refusal) => return self.screening.wait(cx, attempt, Obstacle::Claim(refusal)),
            Screened::MustAbort(refusal) => return attempt.produce.refuse_for_good(cx.node, group, refusal),
            Screened::Otherwise(Decision::Append(fact, header, appended)) => {
                cx.propose(&fact, Some((&header, attempt.produce.batch.body.clone())));
                written(appended, false, Vec::new())
            }
            Screened::Otherwise(Decision::Duplicate(appended)) => written(appended, true, Vec::new()),
            Screened::Otherwise(Decision::Refused(refusal)) if excuse.as_ref() == Some(&refusal) => {
                self.succession.iter_mut().for_each(|succession| succession.excused(&header));
                return attempt.produce.refuse_for_now(cx.node, group, refusal);
            }
            Screened::Otherwise(Decision::Refused(refusal)) => Err(refusal),
            // Not at once: a leader that has been replaced may not know that the batch is stored.
            Screened::Otherwise(Decision::PastLimit(refusal)) => {
                let (topic, index, steady_ms) = (&self.topic.topic.name, self.index, cx.node.steady_ms);
                cx.node.warnings.past_limit(format_args!("writes to {topic}-{index}"), &refusal, steady_ms);
                attempt.produce.note_given_up(cx.node, group);
                Err(refusal)
            }
            Screened::Otherwise(Decision::NeedsVouching) => return self.ask_coordinator(cx, attempt.produce),
        };
        attempt.produce.answer(cx, outcome, needed);
    }

    fn ask_coordinator(&mut self, cx: &mut Context, produce: Produce) {
        let header = &produce.batch.header;
        let transaction = produce.transaction.clone().expect("a transactional batch names its transaction");
        let producer = ProducerIdentity { id: header.producer_id, epoch: header.producer_epoch };
        // Another connection may have asked while this write was being screened.
        match self.vouching.queue_of(producer.id) {
            Some(queue) => queue.push_back(produce),
            None => self.vouching.ask(cx, transaction, producer, produce),
        }
    }

    pub(super) fn vouched(&mut self, cx: &mut Context, vouched: Vouched) {
        let Some(Released { outcome, first, behind }) = self.vouching.release(vouched) else { return };
        match outcome {
            Ok(serial) => self.decide(cx, Attempt::new(first, Some(serial))),
            Err(refusal)
                if matches!(
                    refusal.code,
                    ErrorCode::CONCURRENT_TRANSACTIONS | ErrorCode::COORDINATOR_NOT_AVAILABLE
                ) =>
            {
                return [first]
                    .into_iter()
                    .chain(behind)
                    .for_each(|produce| produce.refuse_for_now(cx.node, cx.replica.id, refusal.clone()));
            }
            Err(refusal) => cx.reply(first.reply, Err(refusal)),
        }
        behind.into_iter().for_each(|produce| self.produce(cx, produce));
    }

    pub(super) fn mark(&mut self, cx: &mut Context, marker: &Marker) {
        let leader = leading(&mut self.leader);
        if let Some((fact, batch)) = leader.mark(&self.committed, marker, &self.topic.settings, cx.node.now_ms) {
            cx.propose(&fact, Some((&batch.header, batch.body)));
        }
    }
}
