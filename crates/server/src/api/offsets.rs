//! Groups' offsets: committing them, plainly or in a transaction, and reading and deleting them.
//!
//! A shard never sees the topics that are denied. Their refusals follow its answers.

use std::sync::Arc;

use node::{Command, InTransaction, ShardCommand, StageOffsets};
use rules::{
    shard::Staging,
    transactions::{ProducerIdentity, TransactionalId},
};
use uuid::Uuid;
use wire::{
    ErrorCode,
    messages::{offset_commit::*, offset_delete::*, offset_fetch::*, txn_offset_commit::*},
};

use super::{
    Call, Close, Serve,
    access::{Operation, Resource},
    distinct,
    transactions::WriteVersions,
};

const FIRST_WITH_GROUP_ERROR: i16 = 2;
const FIRST_WITH_MANY_GROUPS: i16 = 8;
const VERSIONS: WriteVersions =
    WriteVersions { abortable: 4, adds_itself: 5, retry: ErrorCode::COORDINATOR_LOAD_IN_PROGRESS };

impl Serve for OffsetCommitRequest {
    async fn serve(mut self, call: &mut Call<'_>) -> Result<OffsetCommitResponse, Close> {
        let all_refused = |request: &Self, code| request.topics.iter().map(|topic| uncommitted(topic, code)).collect();
        if let Err(code) = call.authorize_group(Operation::Read, &self.group_id) {
            return Ok(OffsetCommitResponse { topics: all_refused(&self, code), throttle_time_ms: 0 });
        }
        let denied = call.peer.take_denied(Operation::Read, &mut self.topics, |topic| (&topic.name, topic.topic_id));
        let request = Arc::new(self);
        let mut topics = if call.engine().room().await.is_ok() {
            let (shard, shared) = (call.shard_of(&request.group_id), request.clone());
            let asked = call.ask_shard(shard, move |groups, cx| groups.offset_commit(cx, &shared).topics);
            asked.await.unwrap_or_else(|_| all_refused(&request, ErrorCode::NOT_COORDINATOR))
        } else {
            all_refused(&request, ErrorCode::COORDINATOR_NOT_AVAILABLE)
        };
        topics.extend(denied.iter().map(|(topic, code)| uncommitted(topic, *code)));
        Ok(OffsetCommitResponse { topics, throttle_time_ms: 0 })
    }
}

fn uncommitted(topic: &OffsetCommitRequestTopic, error_code: ErrorCode) -> OffsetCommitResponseTopic {
    let partitions = topic
        .partitions
        .iter()
        .map(|asked| OffsetCommitResponsePartition { partition_index: asked.partition_index, error_code });
    OffsetCommitResponseTopic { name: topic.name.clone(), topic_id: topic.topic_id, partitions: partitions.collect() }
}

impl Serve for TxnOffsetCommitRequest {
    async fn serve(mut self, call: &mut Call<'_>) -> Result<TxnOffsetCommitResponse, Close> {
        let allowed = call.authorize_transaction(&self.transactional_id);
        if let Err(code) = allowed.and_then(|()| call.authorize_group(Operation::Read, &self.group_id)) {
            let topics = self.topics.iter().map(|topic| unstaged(topic, code)).collect();
            return Ok(TxnOffsetCommitResponse { topics, throttle_time_ms: 0 });
        }
        let denied = call.peer.take_denied(Operation::Read, &mut self.topics, |topic| (&topic.name, topic.topic_id));
        let mut topics = stage(call, self).await?;
        topics.extend(denied.iter().map(|(topic, code)| unstaged(topic, *code)));
        Ok(TxnOffsetCommitResponse { topics, throttle_time_ms: 0 })
    }
}

async fn stage(call: &Call<'_>, request: TxnOffsetCommitRequest) -> Result<Vec<TxnOffsetCommitResponseTopic>, Close> {
    // The shard takes the request, so what a refusal must repeat of it is kept here.
    let mut topics = Vec::from_iter(request.topics.iter().map(|topic| unstaged(topic, ErrorCode::NONE)));
    let (shard, adds_itself) = (call.shard_of(&request.group_id), call.version() >= VERSIONS.adds_itself);
    let id = TransactionalId::from(request.transactional_id.as_str());
    let producer = ProducerIdentity { id: request.producer_id, epoch: request.producer_epoch };
    let stage = |reply| {
        Command::Shard(ShardCommand::StageOffsets(Box::new(StageOffsets {
            client: call.client(),
            transaction: InTransaction { id: id.clone(), adds_itself },
            request,
            connection: call.peer.connection.clone(),
            reply,
        })))
    };
    let error_code = match call.engine().room().await {
        Err(_) => VERSIONS.retry,
        Ok(()) => match call.engine().ask(shard, stage).await {
            Ok(Ok(Staging::Answered(response))) => return Ok(response.topics),
            Ok(Ok(Staging::FromOlderConnection)) => return Err(Close::LateOffsets),
            Ok(Err(refusal)) => VERSIONS.code_for(refusal.code, call.version()),
            Err(_) => ErrorCode::NOT_COORDINATOR,
        },
    };
    call.caller().witness().answered(&id, producer, error_code);
    topics.iter_mut().flat_map(|topic| &mut topic.partitions).for_each(|refused| refused.error_code = error_code);
    Ok(topics)
}

fn unstaged(topic: &TxnOffsetCommitRequestTopic, error_code: ErrorCode) -> TxnOffsetCommitResponseTopic {
    let partitions = topic
        .partitions
        .iter()
        .map(|asked| TxnOffsetCommitResponsePartition { partition_index: asked.partition_index, error_code });
    TxnOffsetCommitResponseTopic {
        name: topic.name.clone(),
        topic_id: topic.topic_id,
        partitions: partitions.collect(),
    }
}

impl Serve for OffsetFetchRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<OffsetFetchResponse, Close> {
        if call.version() < FIRST_WITH_MANY_GROUPS {
            return Ok(fetch_single(call, self).await);
        }
        let groups = distinct(self.groups, |group| group.group_id.clone());
        let asked = Vec::from_iter(groups.map(|group| fetch(call, group, self.require_stable)));
        let mut groups = Vec::new();
        for answer in asked {
            groups.push(answer.await);
        }
        Ok(OffsetFetchResponse { groups, ..Default::default() })
    }
}

/// Asks at once, so that the groups of a request are read together.
fn fetch(
    call: &Call,
    mut group: OffsetFetchRequestGroup,
    require_stable: bool,
) -> impl Future<Output = OffsetFetchResponseGroup> {
    let (group_id, shard) = (group.group_id.clone(), call.shard_of(&group.group_id));
    let asked = call.authorize_group(Operation::Describe, &group_id).map(|()| {
        let denied = (group.topics.as_mut())
            .map(|named| call.peer.take_denied(Operation::Describe, named, |topic| (&topic.name, topic.topic_id)));
        (denied, call.ask_shard(shard, move |groups, cx| groups.offset_fetch(cx, &group, require_stable)))
    });
    let answer = async move {
        let (denied, pending) = asked?;
        let mut answer = pending.await.map_err(|_| ErrorCode::NOT_COORDINATOR)?;
        match denied {
            _ if answer.error_code != ErrorCode::NONE => {}
            None => answer.topics.retain(|topic| call.peer.may(Operation::Describe, Resource::Topic(&topic.name))),
            Some(denied) => answer.topics.extend(denied.into_iter().map(|(topic, code)| unfetched(topic, code))),
        }
        Ok(answer)
    };
    async {
        answer.await.unwrap_or_else(|error_code| OffsetFetchResponseGroup { group_id, error_code, topics: Vec::new() })
    }
}

fn unfetched(topic: OffsetFetchRequestTopics, error_code: ErrorCode) -> OffsetFetchResponseTopics {
    let refused = topic.partition_indexes.into_iter().map(|partition_index| OffsetFetchResponsePartitions {
        partition_index,
        committed_offset: -1,
        error_code,
        ..Default::default()
    });
    OffsetFetchResponseTopics { name: topic.name, topic_id: topic.topic_id, partitions: refused.collect() }
}

async fn fetch_single(call: &Call<'_>, mut request: OffsetFetchRequest) -> OffsetFetchResponse {
    let all_refused = |request: &OffsetFetchRequest, error_code| {
        let named = request.topics.iter().flatten().filter(|_| call.version() < FIRST_WITH_GROUP_ERROR);
        let topics = named.map(|topic| unfetched_single(topic, error_code)).collect();
        OffsetFetchResponse { topics, error_code, ..Default::default() }
    };
    if let Err(code) = call.authorize_group(Operation::Describe, &request.group_id) {
        return all_refused(&request, code);
    }
    let denied = (request.topics.as_mut())
        .map(|named| call.peer.take_denied(Operation::Describe, named, |topic| (&topic.name, Uuid::nil())));
    let (shard, request) = (call.shard_of(&request.group_id), Arc::new(request));
    let shared = request.clone();
    let asked = call.ask_shard(shard, move |groups, cx| groups.offset_fetch_single(cx, &shared));
    let mut answer = asked.await.unwrap_or_else(|_| all_refused(&request, ErrorCode::NOT_COORDINATOR));
    match denied {
        None => answer.topics.retain(|topic| call.peer.may(Operation::Describe, Resource::Topic(&topic.name))),
        Some(denied) => answer.topics.extend(denied.iter().map(|(topic, code)| unfetched_single(topic, *code))),
    }
    answer
}

fn unfetched_single(topic: &OffsetFetchRequestTopic, error_code: ErrorCode) -> OffsetFetchResponseTopic {
    let refused = topic.partition_indexes.iter().map(|&partition_index| OffsetFetchResponsePartition {
        partition_index,
        committed_offset: -1,
        error_code,
        ..Default::default()
    });
    OffsetFetchResponseTopic { name: topic.name.clone(), partitions: refused.collect() }
}

impl Serve for OffsetDeleteRequest {
    async fn serve(mut self, call: &mut Call<'_>) -> Result<OffsetDeleteResponse, Close> {
        let refused = |error_code| OffsetDeleteResponse { error_code, ..Default::default() };
        if let Err(code) = call.authorize_group(Operation::Delete, &self.group_id) {
            return Ok(refused(code));
        }
        let denied = call.peer.take_denied(Operation::Read, &mut self.topics, |topic| (&topic.name, Uuid::nil()));
        let asked = call.ask_shard(call.shard_of(&self.group_id), move |groups, cx| groups.offset_delete(cx, &self));
        let mut answer = asked.await.unwrap_or(refused(ErrorCode::NOT_COORDINATOR));
        if answer.error_code == ErrorCode::NONE {
            answer.topics.extend(denied.into_iter().map(
                |(OffsetDeleteRequestTopic { name, partitions }, error_code)| {
                    let refused = partitions.iter().map(|asked| OffsetDeleteResponsePartition {
                        partition_index: asked.partition_index,
                        error_code,
                    });
                    OffsetDeleteResponseTopic { name, partitions: refused.collect() }
                },
            ));
        }
        Ok(answer)
    }
}
