//! Groups' offsets: committing them, plainly or in a transaction, and reading and deleting them.

use node::{Command, InTransaction, ShardCommand, StageOffsets};
use rules::shard::Staging;
use wire::{
    ErrorCode,
    messages::{offset_commit::*, offset_delete::*, offset_fetch::*, txn_offset_commit::*},
};

use super::{Call, Close, Serve, distinct, groups::gather, transactions::WriteVersions};

const FIRST_WITH_MANY_GROUPS: i16 = 8;
const VERSIONS: WriteVersions =
    WriteVersions { abortable: 4, adds_itself: 5, retry: ErrorCode::COORDINATOR_LOAD_IN_PROGRESS };

impl Serve for OffsetCommitRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<OffsetCommitResponse, Close> {
        if call.engine().room().await.is_ok() {
            let shard = call.shard_of(&self.group_id);
            return Ok(call.ask_shard(shard, move |groups, cx| groups.offset_commit(cx, &self)).await?);
        }
        let error_code = ErrorCode::COORDINATOR_NOT_AVAILABLE;
        let topics = self.topics.into_iter().map(|OffsetCommitRequestTopic { name, topic_id, partitions }| {
            let refused = partitions
                .iter()
                .map(|asked| OffsetCommitResponsePartition { partition_index: asked.partition_index, error_code });
            OffsetCommitResponseTopic { name, topic_id, partitions: refused.collect() }
        });
        Ok(OffsetCommitResponse { topics: topics.collect(), throttle_time_ms: 0 })
    }
}

impl Serve for TxnOffsetCommitRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<TxnOffsetCommitResponse, Close> {
        let stage = |reply| {
            let adds_itself = call.version() >= VERSIONS.adds_itself;
            Command::Shard(ShardCommand::StageOffsets(Box::new(StageOffsets {
                client: call.client(),
                request: self.clone(),
                transaction: InTransaction { id: self.transactional_id.as_str().into(), adds_itself },
                connection: call.peer.connection.clone(),
                reply,
            })))
        };
        let error_code = match call.engine().room().await {
            Err(_) => VERSIONS.retry,
            Ok(()) => match call.engine().ask(call.shard_of(&self.group_id), stage).await? {
                Ok(Staging::Answered(response)) => return Ok(response),
                Ok(Staging::FromOlderConnection) => return Err(Close::LateOffsets),
                Err(refusal) => VERSIONS.code_for(refusal.code, call.version()),
            },
        };
        let topics = self.topics.into_iter().map(|TxnOffsetCommitRequestTopic { name, topic_id, partitions }| {
            let refused = partitions
                .iter()
                .map(|asked| TxnOffsetCommitResponsePartition { partition_index: asked.partition_index, error_code });
            TxnOffsetCommitResponseTopic { name, topic_id, partitions: refused.collect() }
        });
        Ok(TxnOffsetCommitResponse { topics: topics.collect(), throttle_time_ms: 0 })
    }
}

impl Serve for OffsetFetchRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<OffsetFetchResponse, Close> {
        if call.version() < FIRST_WITH_MANY_GROUPS {
            let shard = call.shard_of(&self.group_id);
            return Ok(call.ask_shard(shard, move |groups, cx| groups.offset_fetch_single(cx, &self)).await?);
        }
        let asked = distinct(self.groups, |group| group.group_id.clone()).map(|group| {
            let shard = call.shard_of(&group.group_id);
            call.ask_shard(shard, move |groups, cx| groups.offset_fetch(cx, &group, self.require_stable))
        });
        Ok(OffsetFetchResponse { groups: gather(asked.collect()).await?, ..Default::default() })
    }
}

impl Serve for OffsetDeleteRequest {
    async fn serve(self, call: &mut Call<'_>) -> Result<OffsetDeleteResponse, Close> {
        Ok(call.ask_shard(call.shard_of(&self.group_id), move |groups, cx| groups.offset_delete(cx, &self)).await?)
    }
}
