//! Numbers a producer's batches, and sends several at a time until each has its answer.

use std::{collections::BTreeMap, rc::Rc};

use fastrand::Rng;
use node::{InTransaction, Written};
use rules::{groups::Partition, transactions::ProducerIdentity};
use wire::{ErrorCode, batch::ValidBatch};

use super::link::{Answer, Link, Load, is_retriable};
use crate::{
    Milestone,
    history::{BatchId, SentBatch, SentRecord, TransactionId},
    invariant::{Checked, require},
    world::World,
};

pub const MAX_IN_FLIGHT: usize = 5;
const KEYS: u8 = 24;

pub struct Pipeline {
    world: Rc<World>,
    pub may_give_up: bool,
    random: Rng,
    link: Link,
    producer: ProducerIdentity,
    next_sequences: BTreeMap<Partition, i32>,
}

impl Pipeline {
    pub fn new(world: &Rc<World>, producer: ProducerIdentity) -> Self {
        let (random, link) = (world.runtime.fork_random(), Link::new(world));
        Self { world: world.clone(), may_give_up: true, random, link, producer, next_sequences: BTreeMap::new() }
    }

    pub fn producer(&self) -> ProducerIdentity {
        self.producer
    }

    pub fn go_on_as(&mut self, producer: ProducerIdentity) {
        if producer != self.producer {
            self.producer = producer;
            self.next_sequences.clear();
        }
    }

    fn next_record(&mut self, partition: Partition) -> SentRecord {
        let (random, history) = (&mut self.random, self.world.history.borrow());
        let is_tombstone = random.u8(..5) == 0;
        let id = (history.deduplicates && !is_tombstone && random.u8(..8) > 0).then(|| random.u32(..));
        let repeated = (id.is_some() && random.u8(..4) == 0).then(|| history.any_identified(partition, random));
        repeated.flatten().unwrap_or_else(|| SentRecord { key: random.u8(..KEYS), is_tombstone, id })
    }

    fn next_batch(&mut self, partition: Partition, transaction: Option<TransactionId>) -> (BatchId, ValidBatch) {
        let records: Vec<_> = (0..self.random.usize(1..4)).map(|_| self.next_record(partition)).collect();
        let random = &mut self.random;
        let next_sequence = self.next_sequences.entry(partition).or_default();
        let sequence = std::mem::replace(next_sequence, *next_sequence + records.len() as i32);
        self.world.history.borrow_mut().add_batch(SentBatch {
            partition,
            producer: self.producer,
            sequence,
            transaction,
            timestamp: self.world.runtime.now_ms(),
            records,
            value_words: random.usize(..self.world.scenario.largest_value_bytes / 8),
            base_offset: None,
            seen_ms: BTreeMap::new(),
        })
    }

    /// Sends a new batch to each of `partitions`. After an error, the producer needs a new epoch.
    pub async fn send(
        &mut self,
        partitions: &[Partition],
        transaction: Option<(TransactionId, InTransaction)>,
    ) -> Checked<Answer<()>> {
        let (id, transaction) = transaction.unzip();
        let mut unanswered: Vec<_> = partitions.iter().map(|&to| (to, self.next_batch(to, id))).collect();
        let mut milestone = Milestone::BatchAcknowledged;
        loop {
            let send = |(to, (_, batch)): &(Partition, (BatchId, ValidBatch))| {
                let (to, batch, transaction) = (*to, batch.clone(), transaction.clone());
                let group = self.world.history.borrow().group_of(to);
                self.link.send(group, Load::AddsRecords, async move |front| {
                    front.produce(to, batch.clone(), transaction.clone()).await
                })
            };
            let answers: Vec<_> = unanswered.iter().map(send).collect();
            let mut last_error = None;
            for (request, awaited) in std::mem::take(&mut unanswered).into_iter().zip(answers) {
                let (to, (id, _)) = request;
                let answer = self.link.receive(awaited).await;
                let mut history = self.world.history.borrow_mut();
                self.world.trace(format_args!("batch {id} gets {answer:?}: {:?}", history.batch(id)));
                match answer {
                    Ok(Written { appended, is_retry, dropped }) => {
                        history.batch_seen(id, appended.base_offset).map(|()| self.world.reach(milestone))?;
                        for index in (0..history.batch(id).records.len()).filter(|_| !is_retry) {
                            match dropped.iter().any(|dropped| dropped.position == index as i32) {
                                true => self.world.reach(Milestone::DuplicateDropped),
                                false => history.record_seen(id, index, self.world.runtime.now_ms()),
                            }
                        }
                    }
                    Err(code) if is_retriable(code) => {
                        last_error = Some(code);
                        unanswered.push(request);
                    }
                    Err(code) => {
                        require!(NoFalseGap, code != ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER, "batch {id} got {code}");
                        if transaction.is_none() || code == ErrorCode::UNKNOWN_TOPIC_ID {
                            history.topic_refused(to.topic, code)?;
                        }
                        return Ok(Err(code));
                    }
                }
            }
            match last_error {
                None => return Ok(Ok(())),
                // As when a real client's delivery timeout is up.
                Some(code) if self.may_give_up && self.random.u8(..20) == 0 => return Ok(Err(code)),
                Some(_) => self.link.back_off().await,
            }
            milestone = Milestone::ResendAcknowledged;
        }
    }
}
