//! Stores a group's positions.
//!
//! v1 adds the member and generation. Only v1 has a commit time, and only v2 to v4 a retention
//! time. v6 adds leader epochs, v7 static members, v9 member epochs, and v10 names topics by id.

use uuid::Uuid;

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    OffsetCommit = 8, versions 0..=10, flexible from 8;
    OffsetCommitRequest -> OffsetCommitResponse
}

structs! {
    OffsetCommitRequest {
        group_id: String,
        generation_id_or_member_epoch: i32 [1..] = -1,
        member_id: String [1..],
        group_instance_id: Option<String> [7..],
        retention_time_ms: i64 [2..=4] = -1,
        topics: Vec<OffsetCommitRequestTopic>,
    };

    OffsetCommitRequestTopic {
        name: String [0..=9],
        topic_id: Uuid [10..],
        partitions: Vec<OffsetCommitRequestPartition>,
    };

    OffsetCommitRequestPartition {
        partition_index: i32,
        committed_offset: i64,
        committed_leader_epoch: i32 [6..] = -1,
        commit_timestamp: i64 [1] = -1,
        committed_metadata: Option<String> = Some(String::new()),
    };

    OffsetCommitResponse {
        throttle_time_ms: i32 [3..],
        topics: Vec<OffsetCommitResponseTopic>,
    };

    OffsetCommitResponseTopic {
        name: String [0..=9],
        topic_id: Uuid [10..],
        partitions: Vec<OffsetCommitResponsePartition>,
    };

    OffsetCommitResponsePartition {
        partition_index: i32,
        error_code: ErrorCode,
    };
}
