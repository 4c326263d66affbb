//! Groups' offsets: committing them, plainly or in a transaction, and reading and deleting them.

use std::sync::Arc;

use node::{Command, InTransaction, ShardCommand, StageOffsets};
use rules::shard::Staging;
use wire::{
    ErrorCode,
    messages::{offset_commit::*, offset_delete::*, offset_fetch::*, txn_offset_commit::*},
};

use super::{Call, Close, Serve, distinct, groups::gather, transactions::WriteVersions};

const FIRST_WITH_GROUP_ERROR: i16 = 2;
const FIRST_WITH_MANY_GROUPS: i16 = 8;
const VERSIONS: WriteVersions =
    WriteVersions { abortable: 4, adds_itself: 5, retry: ErrorCode::COORDINATOR_LOAD_IN_PROGRESS };

impl Serve for OffsetCommitRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<OffsetCommitResponse, Close> {
        let request = Arc::new(self);
        let error_code = if call.engine().room().await.is_ok() {
            let (shard, request) = (call.shard_of(&request.group_id), request.clone());
            match call.ask_shard(shard, move |groups, cx| groups.offset_commit(cx, &request)).await {
                Ok(response) => return Ok(response),
                Err(_) => ErrorCode::NOT_COORDINATOR,
            }
        } else {
            ErrorCode::COORDINATOR_NOT_AVAILABLE
        };
        let topics = request.topics.iter().map(|OffsetCommitRequestTopic { name, topic_id, partitions }| {
            let refused = partitions
                .iter()
                .map(|asked| OffsetCommitResponsePartition { partition_index: asked.partition_index, error_code });
            OffsetCommitResponseTopic { name: name.clone(), topic_id: *topic_id, partitions: refused.collect() }
        });
        Ok(OffsetCommitResponse { topics: topics.collect(), throttle_time_ms: 0 })
    }
}

impl Serve for TxnOffsetCommitRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<TxnOffsetCommitResponse, Close> {
        // The shard takes the request, so what a refusal must repeat of it is kept here.
        let mut topics = Vec::from_iter(self.topics.iter().map(unanswered));
        let (shard, adds_itself) = (call.shard_of(&self.group_id), call.version() >= VERSIONS.adds_itself);
        let stage = |reply| {
            Command::Shard(ShardCommand::StageOffsets(Box::new(StageOffsets {
                client: call.client(),
                transaction: InTransaction { id: self.transactional_id.as_str().into(), adds_itself },
                request: self,
                connection: call.peer.connection.clone(),
                reply,
            })))
        };
        let error_code = match call.engine().room().await {
            Err(_) => VERSIONS.retry,
            Ok(()) => match call.engine().ask(shard, stage).await {
                Ok(Ok(Staging::Answered(response))) => return Ok(response),
                Ok(Ok(Staging::FromOlderConnection)) => return Err(Close::LateOffsets),
                Ok(Err(refusal)) => VERSIONS.code_for(refusal.code, call.version()),
                Err(_) => ErrorCode::NOT_COORDINATOR,
            },
        };
        topics.iter_mut().flat_map(|topic| &mut topic.partitions).for_each(|refused| refused.error_code = error_code);
        Ok(TxnOffsetCommitResponse { topics, throttle_time_ms: 0 })
    }
}

fn unanswered(topic: &TxnOffsetCommitRequestTopic) -> TxnOffsetCommitResponseTopic {
    let partitions = topic
        .partitions
        .iter()
        .map(|asked| TxnOffsetCommitResponsePartition { partition_index: asked.partition_index, ..Default::default() });
    TxnOffsetCommitResponseTopic {
        name: topic.name.clone(),
        topic_id: topic.topic_id,
        partitions: partitions.collect(),
    }
}

impl Serve for OffsetFetchRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<OffsetFetchResponse, Close> {
        if call.version() < FIRST_WITH_MANY_GROUPS {
            let (shard, request) = (call.shard_of(&self.group_id), Arc::new(self));
            let shared = request.clone();
            let asked = call.ask_shard(shard, move |groups, cx| groups.offset_fetch_single(cx, &shared));
            return Ok(asked.await.unwrap_or_else(|_| fetched_elsewhere(&request, call.version())));
        }
        let asked = distinct(self.groups, |group| group.group_id.clone()).map(|group| {
            let (id, shard) = (group.group_id.clone(), call.shard_of(&group.group_id));
            (id, call.ask_shard(shard, move |groups, cx| groups.offset_fetch(cx, &group, self.require_stable)))
        });
        let elsewhere = |group_id| OffsetFetchResponseGroup {
            group_id,
            error_code: ErrorCode::NOT_COORDINATOR,
            ..Default::default()
        };
        Ok(OffsetFetchResponse { groups: gather(asked.collect(), elsewhere).await, ..Default::default() })
    }
}

fn fetched_elsewhere(request: &OffsetFetchRequest, version: i16) -> OffsetFetchResponse {
    let error_code = ErrorCode::NOT_COORDINATOR;
    let named = request.topics.iter().flatten().filter(|_| version < FIRST_WITH_GROUP_ERROR);
    let topics = named.map(|OffsetFetchRequestTopic { name, partition_indexes }| {
        let refused = partition_indexes.iter().map(|&partition_index| OffsetFetchResponsePartition {
            partition_index,
            committed_offset: -1,
            error_code,
            ..Default::default()
        });
        OffsetFetchResponseTopic { name: name.clone(), partitions: refused.collect() }
    });
    OffsetFetchResponse { topics: topics.collect(), error_code, ..Default::default() }
}

impl Serve for OffsetDeleteRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<OffsetDeleteResponse, Close> {
        let asked = call.ask_shard(call.shard_of(&self.group_id), move |groups, cx| groups.offset_delete(cx, &self));
        Ok(asked.await.unwrap_or(OffsetDeleteResponse { error_code: ErrorCode::NOT_COORDINATOR, ..Default::default() }))
    }
}
