//! The requests that a connection can make, each turned into the command that the server would send.
//!
//! A request takes effect before its first wait, so effects keep the order of requests.

use std::{rc::Rc, sync::Arc};

use node::{
    CONTROLLER, Client, Command, Connection, ControllerCommand, Fetched, InTransaction, Isolation, PartitionCommand,
    PartitionState, Produce, Reply, ShardCommand, StageOffsets, TransactionRequest, View, Written,
};
use rules::{
    Refusal,
    controller::{Outcome, Request},
    dedup::{MAX_IDS_PER_REQUEST, Policy},
    groups::Partition,
    shard::Staging,
    transactions::{Participant, ProducerIdentity, TransactionalId},
};
use store::{Batches, GroupId};
use wire::{
    ErrorCode,
    batch::ValidBatch,
    messages::{
        offset_fetch::{OffsetFetchRequestGroup, OffsetFetchRequestTopics},
        txn_offset_commit::{TxnOffsetCommitRequest, TxnOffsetCommitRequestPartition, TxnOffsetCommitRequestTopic},
    },
};

use super::Process;
use crate::{
    Milestone,
    clients::{Answer, UNANSWERED},
    history::Page,
};

const TXN_OFFSET_COMMIT_VERSION: i16 = 6;
const OFFSET_FETCH_VERSION: i16 = 9;

#[derive(Clone)]
pub struct Front {
    pub process: Rc<Process>,
    pub connection: Arc<Connection>,
}

impl Front {
    pub fn view(&self) -> Arc<View> {
        self.process.view()
    }

    fn group_of(&self, partition: Partition) -> Answer<GroupId> {
        let view = self.view();
        view.topic(partition.topic).and_then(|topic| topic.group(partition.index)).ok_or_else(|| {
            // A client retries until its metadata says that the topic is gone.
            let is_gone = self.process.world.history.borrow().group_of(partition).0 < view.catalog.next_group();
            if is_gone { ErrorCode::UNKNOWN_TOPIC_ID } else { ErrorCode::LEADER_NOT_AVAILABLE }
        })
    }

    async fn ask<T: Send + 'static>(&self, group: GroupId, command: impl FnOnce(Reply<T>) -> Command) -> Answer<T> {
        self.process.command(group, command).await.map_err(|_| ErrorCode::NOT_LEADER_OR_FOLLOWER)
    }

    async fn request<T: Send + 'static>(
        &self,
        group: GroupId,
        command: impl FnOnce(Reply<Result<T, Refusal>>) -> Command,
    ) -> Answer<T> {
        self.ask(group, command).await?.map_err(|refusal| refusal.code)
    }

    pub async fn decide(&self, request: Request) -> Answer<Outcome> {
        self.request(CONTROLLER, |reply| Command::Controller(ControllerCommand::Decide(request, reply))).await
    }

    pub async fn produce(
        &self,
        to: Partition,
        batch: ValidBatch,
        transaction: Option<InTransaction>,
    ) -> Answer<Written> {
        let group = self.group_of(to).inspect_err(|_| {
            if self.view().catalog.nodes().len() > 1 {
                self.connection.gaps().refused_as_unknown(&batch.header, self.process.now_ms());
            }
        })?;
        let topic = self.view().topic(to.topic).expect("it has the partition").clone();
        let place = (to.index as u32, topic.topic.partitions.len() as u32);
        let identify = |policy: Policy| policy.identify(&batch, place, &mut { MAX_IDS_PER_REQUEST });
        let identified = Policy::of(&topic.settings).map(|policy| identify(policy).expect("clients send safe ids"));
        let produce = |reply| Produce {
            batch,
            identified,
            transaction,
            wants_all_replicas: true,
            connection: self.connection.clone(),
            reply,
        };
        let command = |reply| Command::Partition(PartitionCommand::Produce(produce(reply)));
        let outcome = self.process.command(group, command).await.map_err(|_| ErrorCode::REQUEST_TIMED_OUT)?;
        outcome.map_err(|refusal| refusal.code)
    }

    pub async fn delete_records(&self, partition: Partition, below: i64) -> Answer<i64> {
        let command = |reply| Command::Partition(PartitionCommand::DeleteRecords(Some(below), reply));
        self.request(self.group_of(partition)?, command).await
    }

    pub async fn inspect<T: Send + 'static>(
        &self,
        partition: Partition,
        look: impl FnOnce(PartitionState<'_>) -> T + Send + 'static,
    ) -> Answer<T> {
        let command =
            |reply: Reply<_>| PartitionCommand::Inspect(Box::new(|state| reply((state.leader_epoch, look(state)))));
        let group = self.group_of(partition)?;
        let (epoch, seen) = self.ask(group, |reply| Command::Partition(command(reply))).await?;
        self.process.world.leader_seen(group, epoch, self.process.node_id());
        Ok(seen)
    }

    /// What is inspected after this is no older than the call.
    pub async fn confirm(&self, partition: Partition) -> Answer<()> {
        self.ask(self.group_of(partition)?, |reply| Command::Partition(PartitionCommand::Confirm(reply))).await
    }

    /// From `offset`, or the nearest one that the log has.
    pub async fn fetch(
        &self,
        partition: Partition,
        offset: i64,
        isolation: Isolation,
        max_bytes: usize,
    ) -> Answer<Page> {
        let world = &self.process.world;
        let mut random = world.runtime.fork_random();
        loop {
            let plan = move |state: PartitionState<'_>| {
                let from = offset.clamp(state.committed.start_offset(), state.committed.high_watermark());
                (
                    from,
                    state.leader_epoch,
                    state.fetch(from, isolation, max_bytes).expect("the offset is within the log"),
                )
            };
            let (from, leader_epoch, fetched) = self.inspect(partition, plan).await?;
            let Fetched { start_offset, high_watermark, last_stable_offset, plan, aborted } = fetched;
            world.take_turn(10, &mut random).await;
            let reader = &self.process.reader;
            let read = plan.map_or(Ok(Batches { end_offset: from, ..Batches::default() }), |plan| {
                reader.read_from_memory(&plan, max_bytes, true).map_or_else(|| reader.read(&plan, max_bytes, true), Ok)
            });
            match read {
                Ok(Batches { batches, end_offset, .. }) => {
                    let (offsets, aborted) = (from..end_offset, aborted.overlapping(from..end_offset));
                    return Ok(Page {
                        isolation,
                        leader_epoch,
                        start_offset,
                        high_watermark,
                        last_stable_offset,
                        offsets,
                        batches,
                        aborted,
                    });
                }

                Err(failure) => {
                    world.trace(format_args!("a read failed: {}", failure.error));
                    let command = |reply| Command::Partition(PartitionCommand::ReadFailed(failure.into(), reply));
                    self.request(self.group_of(partition)?, command).await?;
                    world.reach(Milestone::StalePlan);
                }
            }
        }
    }

    pub async fn coordinate<T: Send + 'static>(
        &self,
        id: &TransactionalId,
        request: impl FnOnce(Reply<Result<T, Refusal>>) -> TransactionRequest,
    ) -> Answer<T> {
        let connection = self.connection.clone();
        let command = |reply| ShardCommand::Transaction { id: id.clone(), connection, request: request(reply) };
        self.request(self.view().coordinator_of(id), |reply| Command::Shard(command(reply))).await
    }

    pub fn offsets_of(&self, group_id: &str) -> Participant {
        Participant::Offsets { shard: self.view().catalog.shard_of(group_id) }
    }

    pub async fn stage_offset(
        &self,
        transaction: InTransaction,
        producer: ProducerIdentity,
        group_id: &str,
        partition: Partition,
        offset: i64,
    ) -> Answer<()> {
        let position = TxnOffsetCommitRequestPartition {
            partition_index: partition.index,
            committed_offset: offset,
            ..Default::default()
        };
        let topic =
            TxnOffsetCommitRequestTopic { topic_id: partition.topic, partitions: vec![position], ..Default::default() };
        let request = TxnOffsetCommitRequest {
            group_id: group_id.to_owned(),
            producer_id: producer.id,
            producer_epoch: producer.epoch,
            topics: vec![topic],
            ..Default::default()
        };
        let client = Client { request_version: TXN_OFFSET_COMMIT_VERSION, ..Client::default() };
        let stage = |reply| StageOffsets { client, request, transaction, connection: self.connection.clone(), reply };
        let command = |reply| Command::Shard(ShardCommand::StageOffsets(stage(reply).into()));
        match self.request(self.view().coordinator_of(group_id), command).await? {
            Staging::Answered(response) => answer((), response.topics[0].partitions[0].error_code),
            Staging::FromOlderConnection => self.hang_up(Milestone::OffsetsFromOlderConnection),
        }
    }

    pub fn hang_up<T>(&self, reason: Milestone) -> Answer<T> {
        self.process.world.reach(reason);
        self.connection.close();
        Err(UNANSWERED)
    }

    /// Refused while a transaction has staged another.
    pub async fn stable_offset(&self, group_id: &str, topic: &str, partition: i32) -> Answer<i64> {
        let topic =
            OffsetFetchRequestTopics { name: topic.into(), partition_indexes: vec![partition], ..Default::default() };
        let request =
            OffsetFetchRequestGroup { group_id: group_id.into(), topics: Some(vec![topic]), ..Default::default() };
        let client = Client { request_version: OFFSET_FETCH_VERSION, ..Client::default() };
        let command = |reply: Reply<_>| {
            Command::Shard(ShardCommand::Group(
                client,
                Box::new(move |groups, context| {
                    let response = groups.offset_fetch(context, &request, true);
                    Box::new(|| reply(response))
                }),
            ))
        };
        let response = self.ask(self.view().coordinator_of(group_id), command).await?;
        let found = &response.topics[0].partitions[0];
        answer(found.committed_offset, found.error_code)
    }
}

fn answer<T>(value: T, code: ErrorCode) -> Answer<T> {
    if code == ErrorCode::NONE { Ok(value) } else { Err(code) }
}
