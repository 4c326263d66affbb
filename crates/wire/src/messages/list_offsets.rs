//! Finds an offset by time, or an end of the log.
//!
//! v0 answers with a list of offsets, later versions with one. v2 adds the isolation level and v4
//! leader epochs. Negative times are questions: -1 latest, -2 earliest, -3 largest timestamp (v7),
//! and for tiered storage -4 (v8), -5 (v9) and -6 (v11).

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    ListOffsets = 2, versions 0..=11, flexible from 6;
    ListOffsetsRequest -> ListOffsetsResponse
}

structs! {
    ListOffsetsRequest {
        replica_id: i32,
        isolation_level: i8 [2..],
        topics: Vec<ListOffsetsTopic>,
        timeout_ms: i32 [10..],
    };

    ListOffsetsTopic {
        name: String,
        partitions: Vec<ListOffsetsPartition>,
    };

    ListOffsetsPartition {
        partition_index: i32,
        current_leader_epoch: i32 [4..] = -1,
        timestamp: i64,
        max_num_offsets: i32 [0] = 1,
    };

    ListOffsetsResponse {
        throttle_time_ms: i32 [2..],
        topics: Vec<ListOffsetsTopicResponse>,
    };

    ListOffsetsTopicResponse {
        name: String,
        partitions: Vec<ListOffsetsPartitionResponse>,
    };

    ListOffsetsPartitionResponse {
        partition_index: i32,
        error_code: ErrorCode,
        old_style_offsets: Vec<i64> [0],
        timestamp: i64 [1..] = -1,
        offset: i64 [1..] = -1,
        leader_epoch: i32 [4..] = -1,
    };
}
