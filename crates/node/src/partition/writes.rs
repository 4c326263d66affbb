//! Takes a batch from a client, or a marker from a coordinator, to its proposal.

use std::sync::Arc;

use rules::{
    Refusal,
    partition::{Appended, Decision, Marker, TransactionSerial, Write},
    transactions::ProducerIdentity,
};
use wire::{ErrorCode, batch::ValidBatch};

use super::{PartitionHost, leading};
use crate::{
    Connection, InTransaction, Reply,
    context::Context,
    vouching::{Released, Vouched},
};

pub struct Produce {
    pub batch: ValidBatch,
    /// Set exactly if the batch is transactional.
    pub transaction: Option<InTransaction>,
    pub connection: Arc<Connection>,
    pub reply: Reply<Result<Appended, Refusal>>,
}

impl Produce {
    fn refuse_for_now(self, cx: &mut Context, refusal: Refusal) {
        self.connection.gaps().refused(cx.replica.id.0, &self.batch.header, &refusal, cx.node.now_ms);
        cx.reply(self.reply, Err(refusal));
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
        if self.damaged_below > self.committed.start_offset() {
            let message = "the partition holds damaged records: see the broker's log";
            return produce.refuse_for_now(cx, Refusal::new(ErrorCode::KAFKA_STORAGE_ERROR, message));
        }
        let Produce { batch, transaction, connection, .. } = &produce;
        let (group, now_ms) = (cx.replica.id.0, cx.node.now_ms);
        let starts_at_zero = transaction.as_ref().is_some_and(|transaction| transaction.adds_itself);
        let write =
            Write { batch, starts_at_zero, vouched, behind: connection.gaps().behind(group, &batch.header, now_ms) };
        let outcome = match leading(&mut self.leader).write(&self.committed, write, &self.topic.settings, now_ms) {
            Decision::Append(fact, header, appended) => {
                cx.propose(&fact, Some((&header, batch.body.clone())));
                Ok(appended)
            }
            Decision::Duplicate(appended) => Ok(appended),
            Decision::Refused(refusal) => Err(refusal),
            Decision::NeedsVouching => {
                let transaction = transaction.clone().expect("a transactional batch names its transaction");
                let producer = ProducerIdentity { id: batch.header.producer_id, epoch: batch.header.producer_epoch };
                return self.vouching.ask(cx, transaction, producer, connection.clone(), produce);
            }
        };
        if outcome.is_ok() {
            connection.gaps().stored(group, &batch.header);
        }
        cx.reply(produce.reply, outcome);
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
                    .for_each(|produce| produce.refuse_for_now(cx, refusal.clone()));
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
