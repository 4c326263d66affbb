//! OffsetCommit, TxnOffsetCommit, and the end of a transaction.

use wire::ErrorCode;
use wire::messages::offset_commit::{
    OffsetCommitRequest, OffsetCommitResponse, OffsetCommitResponsePartition, OffsetCommitResponseTopic,
};
use wire::messages::txn_offset_commit::{
    TxnOffsetCommitRequest, TxnOffsetCommitResponse, TxnOffsetCommitResponsePartition, TxnOffsetCommitResponseTopic,
};

use super::TopicRef;
use super::fencing::Committer;
use super::ledger::{Commit, Position};
use crate::groups::state::Change;
use crate::groups::{GroupCoordinator, GroupFact, Partition, RequestContext, TopicInfo};

const FIRST_VERSION_WITH_MEMBER_EPOCHS: i16 = 9;
const FIRST_VERSION_WITH_TOPIC_IDS: i16 = 10;
/// KIP-1319 brought both topic ids and the errors of KIP-848 to TxnOffsetCommit.
const FIRST_TXN_VERSION_WITH_TOPIC_IDS: i16 = 6;

/// One request's partitions, sorted into those to store and those to refuse.
struct Draft {
    max_metadata_units: usize,
    positions: Vec<(Partition, Position)>,
    /// One for each partition, in the request's order.
    errors: Vec<ErrorCode>,
}

impl Draft {
    fn add(
        &mut self,
        topic: Result<TopicInfo, ErrorCode>,
        index: i32,
        offset: i64,
        leader_epoch: i32,
        metadata: Option<&str>,
    ) {
        let metadata = metadata.unwrap_or_default();
        self.errors.push(match topic.map(|topic| topic.partition(index)) {
            Err(error) => error,
            Ok(None) => ErrorCode::UNKNOWN_TOPIC_OR_PARTITION,
            Ok(Some(_)) if metadata.encode_utf16().count() > self.max_metadata_units => {
                ErrorCode::OFFSET_METADATA_TOO_LARGE
            }
            Ok(Some(partition)) => {
                let metadata = metadata.to_owned();
                self.positions.push((partition, Position { offset, leader_epoch, metadata }));
                ErrorCode::NONE
            }
        });
    }

    /// A missing partition keeps its own error, as Kafka finds it before it asks the group.
    fn refuse(mut self, refusal: ErrorCode) -> Vec<ErrorCode> {
        for error in &mut self.errors {
            if matches!(*error, ErrorCode::NONE | ErrorCode::OFFSET_METADATA_TOO_LARGE) {
                *error = refusal;
            }
        }
        self.errors
    }
}

impl GroupCoordinator {
    pub fn offset_commit(&mut self, cx: &RequestContext, request: &OffsetCommitRequest) -> OffsetCommitResponse {
        let mut draft = self.draft();
        let by_id = cx.version >= FIRST_VERSION_WITH_TOPIC_IDS;
        for topic in &request.topics {
            let found = TopicRef::new(by_id, &topic.name, topic.topic_id).find(cx.topics);
            for p in &topic.partitions {
                let metadata = p.committed_metadata.as_deref();
                draft.add(found, p.partition_index, p.committed_offset, p.committed_leader_epoch, metadata);
            }
        }
        let committer = Committer {
            member_id: &request.member_id,
            instance_id: request.group_instance_id.as_deref(),
            epoch: request.generation_id_or_member_epoch,
            producer_id: None,
            knows_member_epochs: cx.version >= FIRST_VERSION_WITH_MEMBER_EPOCHS,
        };
        let retention_ms = (request.retention_time_ms != -1).then_some(request.retention_time_ms);
        let mut errors = self.commit(cx, &request.group_id, &committer, retention_ms, draft).into_iter();

        let topics = request.topics.iter().map(|topic| {
            let partitions = topic.partitions.iter().zip(&mut errors).map(|(p, error_code)| {
                OffsetCommitResponsePartition { partition_index: p.partition_index, error_code }
            });
            OffsetCommitResponseTopic {
                name: topic.name.clone(),
                topic_id: topic.topic_id,
                partitions: partitions.collect(),
            }
        });
        OffsetCommitResponse { topics: topics.collect(), ..Default::default() }
    }

    /// Stages offsets until [`end_transaction`](Self::end_transaction). The host has already made
    /// sure that the producer is not fenced, and that its open transaction includes this shard.
    pub fn txn_offset_commit(
        &mut self,
        cx: &RequestContext,
        request: &TxnOffsetCommitRequest,
    ) -> TxnOffsetCommitResponse {
        let mut draft = self.draft();
        let by_id = cx.version >= FIRST_TXN_VERSION_WITH_TOPIC_IDS;
        for topic in &request.topics {
            let found = TopicRef::new(by_id, &topic.name, topic.topic_id).find(cx.topics);
            for p in &topic.partitions {
                let metadata = p.committed_metadata.as_deref();
                draft.add(found, p.partition_index, p.committed_offset, p.committed_leader_epoch, metadata);
            }
        }
        let committer = Committer {
            member_id: &request.member_id,
            instance_id: request.group_instance_id.as_deref(),
            epoch: request.generation_id_or_member_epoch,
            producer_id: Some(request.producer_id),
            knows_member_epochs: by_id,
        };
        // Only a plain commit may use the empty group id, for the sake of old clients.
        let errors = match request.group_id.as_str() {
            "" => draft.refuse(ErrorCode::INVALID_GROUP_ID),
            group_id => self.commit(cx, group_id, &committer, None, draft),
        };

        let mut errors = errors.into_iter();
        let topics = request.topics.iter().map(|topic| {
            let partitions = topic.partitions.iter().zip(&mut errors).map(|(p, error_code)| {
                TxnOffsetCommitResponsePartition { partition_index: p.partition_index, error_code }
            });
            TxnOffsetCommitResponseTopic {
                name: topic.name.clone(),
                topic_id: topic.topic_id,
                partitions: partitions.collect(),
            }
        });
        TxnOffsetCommitResponse { topics: topics.collect(), ..Default::default() }
    }

    /// Applies or discards all that this producer has staged in the shard. Repeats do nothing.
    pub fn end_transaction(&mut self, producer_id: i64, commit: bool) {
        if self.has_staged(producer_id) {
            self.record(GroupFact::TransactionEnded { producer_id, committed: commit });
        }
    }

    pub fn has_staged(&self, producer_id: i64) -> bool {
        self.state.has_staged(producer_id)
    }

    fn draft(&self) -> Draft {
        let max_metadata_units = self.settings.offset_metadata_max_bytes;
        Draft { max_metadata_units, positions: Vec::new(), errors: Vec::new() }
    }

    fn commit(
        &mut self,
        cx: &RequestContext,
        group_id: &str,
        committer: &Committer,
        retention_ms: Option<i64>,
        draft: Draft,
    ) -> Vec<ErrorCode> {
        self.now_ms = cx.now_ms;
        let membership = self.state.get(group_id).map(|group| &group.membership);
        if let Err(refusal) = committer.check(membership, draft.positions.iter().map(|(p, _)| p)) {
            return draft.refuse(refusal);
        }
        // A transaction's commit comes from the producer, and says nothing of the consumer's health.
        if committer.producer_id.is_none() {
            self.renew_classic_session(group_id, committer.member_id);
        }
        if !draft.positions.is_empty() {
            if let Err(full) = self.check_room_for(group_id) {
                return draft.refuse(full.code);
            }
            let commit = Commit {
                staged_by: committer.producer_id,
                at_ms: cx.now_ms,
                retention_ms,
                catalog_version: cx.topics.version(),
                positions: draft.positions,
            };
            self.change(group_id, Change::OffsetsWritten(commit));
        }
        draft.errors
    }
}
