//! Reads a group's stored positions.
//!
//! From v2 a null list means every topic, and the group has an error of its own. v5 adds leader
//! epochs, v7 can insist that no transaction is pending, v8 asks about many groups, v9 adds member
//! epochs, and v10 names topics by id.

use uuid::Uuid;

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    OffsetFetch = 9, versions 0..=10, flexible from 6;
    OffsetFetchRequest -> OffsetFetchResponse
}

structs! {
    OffsetFetchRequest {
        group_id: String [0..=7],
        topics: Option<Vec<OffsetFetchRequestTopic>> [0..=7, null from 2] = Some(Vec::new()),
        groups: Vec<OffsetFetchRequestGroup> [8..],
        require_stable: bool [7..],
    };

    OffsetFetchRequestTopic {
        name: String,
        partition_indexes: Vec<i32>,
    };

    OffsetFetchRequestGroup {
        group_id: String,
        member_id: Option<String> [9..],
        member_epoch: i32 [9..] = -1,
        topics: Option<Vec<OffsetFetchRequestTopics>> = Some(Vec::new()),
    };

    OffsetFetchRequestTopics {
        name: String [8..=9],
        topic_id: Uuid [10..],
        partition_indexes: Vec<i32>,
    };

    OffsetFetchResponse {
        throttle_time_ms: i32 [3..],
        topics: Vec<OffsetFetchResponseTopic> [0..=7],
        error_code: ErrorCode [2..=7],
        groups: Vec<OffsetFetchResponseGroup> [8..],
    };

    OffsetFetchResponseTopic {
        name: String,
        partitions: Vec<OffsetFetchResponsePartition>,
    };

    OffsetFetchResponsePartition {
        partition_index: i32,
        committed_offset: i64,
        committed_leader_epoch: i32 [5..] = -1,
        metadata: Option<String> = Some(String::new()),
        error_code: ErrorCode,
    };

    OffsetFetchResponseGroup {
        group_id: String,
        topics: Vec<OffsetFetchResponseTopics>,
        error_code: ErrorCode,
    };

    OffsetFetchResponseTopics {
        name: String [8..=9],
        topic_id: Uuid [10..],
        partitions: Vec<OffsetFetchResponsePartitions>,
    };

    OffsetFetchResponsePartitions {
        partition_index: i32,
        committed_offset: i64,
        committed_leader_epoch: i32 = -1,
        metadata: Option<String> = Some(String::new()),
        error_code: ErrorCode,
    };
}
