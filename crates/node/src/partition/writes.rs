//! Takes a batch from a client, or a marker from a coordinator, to its proposal.

use std::sync::Arc;

use rules::{
    Refusal,
    partition::{Appended, Decision, Marker, TransactionSerial, Write},
    transactions::ProducerIdentity,
};
use store::GroupId;
use wire::{ErrorCode, batch::ValidBatch};

use super::{PartitionHost, leading};
use crate::{
    Connection, InTransaction, Reply,
    context::{Context, Surroundings},
    vouching::{Released, Vouched},
};

pub struct Produce {
    pub batch: ValidBatch,
    /// Set exactly if the batch is transactional.
    pub transaction: Option<InTransaction>,
    /// acks=all, for which `min.insync.replicas` holds on top of the majority.
    pub wants_all_replicas: bool,
    pub connection: Arc<Connection>,
    pub reply: Reply<Result<Appended, Refusal>>,
}

impl Produce {
    /// Says nothing of what the log holds, so it need not wait for a commit that may never come.
    fn refuse_for_now(self, node: &mut Surroundings, group: GroupId, refusal: Refusal) {
        self.connection.gaps().refused(group.0, &self.batch.header, &refusal, node.now_ms);
        node.effects.answers.push(Box::new(|| (self.reply)(Err(refusal))));
    }

    pub(crate) fn refuse_as_follower(self, node: &mut Surroundings, group: GroupId) {
        let refusal = Refusal::new(ErrorCode::NOT_LEADER_OR_FOLLOWER, "this node does not lead the partition");
        self.refuse_for_now(node, group, refusal);
    }
}

impl PartitionHost {
    pub(super) fn produce(&mut self, cx: &mut Context, produce: Produce) {
        match self.vouching.queue_of(produce.batch.header.producer_id) {
            Some(queue) => queue.push_back(produce),
            None => self.decide(cx, produce, None),
        }
    }

    fn decide(&mut self, cx: &mut Context, produce: Produce, vouched: Option<TransactionSerial>) {
        let (group, now_ms) = (cx.replica.id, cx.node.now_ms);
        if self.damaged_below > self.committed.start_offset() {
            let message = "the partition holds damaged records: see the broker's log";
            return produce.refuse_for_now(cx.node, group, Refusal::new(ErrorCode::KAFKA_STORAGE_ERROR, message));
        }
        let (majority, in_sync) = (cx.replica.consensus.members().majority(), cx.replica.in_sync.len());
        let least_in_sync = (self.topic.settings.min_in_sync_replicas as usize).min(cx.replica.seat.voters.len());
        let needed = if produce.wants_all_replicas { majority.max(least_in_sync) } else { majority };
        if in_sync < needed {
            let message = format!("{in_sync} of the partition's replicas are in sync, and {needed} are needed");
            return produce.refuse_for_now(cx.node, group, Refusal::new(ErrorCode::NOT_ENOUGH_REPLICAS, message));
        }
        let Produce { batch, transaction, connection, .. } = &produce;
        let starts_at_zero = transaction.as_ref().is_some_and(|transaction| transaction.adds_itself);
        self.succession.take_if(|succession| succession.is_over(now_ms));
        let behind = connection.gaps().behind(group.0, &batch.header, now_ms);
        let excuse = self
            .succession
            .as_ref()
            .filter(|_| behind.is_none())
            .and_then(|succession| succession.excuse(&batch.header));
        let write = Write { batch, starts_at_zero, vouched, behind: behind.or_else(|| excuse.clone()) };
        let outcome = match leading(&mut self.leader).write(&self.committed, write, &self.topic.settings, now_ms) {
            Decision::Append(fact, header, appended) => {
                cx.propose(&fact, Some((&header, batch.body.clone())));
                Ok(appended)
            }
            Decision::Duplicate(appended) => Ok(appended),
            Decision::Refused(refusal) if excuse.as_ref() == Some(&refusal) => {
                self.succession.iter_mut().for_each(|succession| succession.excused(&batch.header));
                return produce.refuse_for_now(cx.node, group, refusal);
            }
            Decision::Refused(refusal) => Err(refusal),
            Decision::NeedsVouching => {
                let transaction = transaction.clone().expect("a transactional batch names its transaction");
                let producer = ProducerIdentity { id: batch.header.producer_id, epoch: batch.header.producer_epoch };
                return self.vouching.ask(cx, transaction, producer, produce);
            }
        };
        if outcome.is_ok() {
            connection.gaps().stored(group.0, &batch.header);
        }
        if outcome.is_err() || needed == majority {
            return cx.reply(produce.reply, outcome);
        }
        let message = "a majority holds the records, but fewer replicas than min.insync.replicas";
        let too_few = Err(Refusal::new(ErrorCode::NOT_ENOUGH_REPLICAS_AFTER_APPEND, message));
        cx.answer_when_copied(needed, Box::new(|is_copied| (produce.reply)(if is_copied { outcome } else { too_few })));
    }

    pub(super) fn vouched(&mut self, cx: &mut Context, vouched: Vouched) {
        let Some(Released { outcome, first, behind }) = self.vouching.release(vouched) else { return };
        match outcome {
            Ok(serial) => self.decide(cx, first, Some(serial)),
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
