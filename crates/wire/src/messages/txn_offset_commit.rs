//! Stores a group's positions as part of a transaction.
//!
//! v2 adds leader epochs, v3 the member and generation, v5 adds the group to the transaction by
//! itself, and v6 names topics by id.

use uuid::Uuid;

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    TxnOffsetCommit = 28, versions 0..=6, flexible from 3;
    TxnOffsetCommitRequest -> TxnOffsetCommitResponse
}

structs! {
    TxnOffsetCommitRequest {
        transactional_id: String,
        group_id: String,
        producer_id: i64,
        producer_epoch: i16,
        generation_id_or_member_epoch: i32 [3..] = -1,
        member_id: String [3..],
        group_instance_id: Option<String> [3..],
        topics: Vec<TxnOffsetCommitRequestTopic>,
    };

    TxnOffsetCommitRequestTopic {
        name: String [0..=5],
        topic_id: Uuid [6..],
        partitions: Vec<TxnOffsetCommitRequestPartition>,
    };

    TxnOffsetCommitRequestPartition {
        partition_index: i32,
        committed_offset: i64,
        committed_leader_epoch: i32 [2..] = -1,
        committed_metadata: Option<String> = Some(String::new()),
    };

    TxnOffsetCommitResponse {
        throttle_time_ms: i32,
        topics: Vec<TxnOffsetCommitResponseTopic>,
    };

    TxnOffsetCommitResponseTopic {
        name: String [0..=5],
        topic_id: Uuid [6..],
        partitions: Vec<TxnOffsetCommitResponsePartition>,
    };

    TxnOffsetCommitResponsePartition {
        partition_index: i32,
        error_code: ErrorCode,
    };
}
