//! Finds where a leader epoch ends, so that a reader can detect truncation.
//!
//! v1 returns the epoch found, v2 fences by the current leader epoch, and v3 says who asks.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    OffsetForLeaderEpoch = 23, versions 0..=4, flexible from 4;
    OffsetForLeaderEpochRequest -> OffsetForLeaderEpochResponse
}

structs! {
    OffsetForLeaderEpochRequest {
        replica_id: i32 [3..] = -2,
        topics: Vec<OffsetForLeaderTopic>,
    };

    OffsetForLeaderTopic {
        topic: String,
        partitions: Vec<OffsetForLeaderPartition>,
    };

    OffsetForLeaderPartition {
        partition: i32,
        current_leader_epoch: i32 [2..] = -1,
        leader_epoch: i32,
    };

    OffsetForLeaderEpochResponse {
        throttle_time_ms: i32 [2..],
        topics: Vec<OffsetForLeaderTopicResult>,
    };

    OffsetForLeaderTopicResult {
        topic: String,
        partitions: Vec<EpochEndOffset>,
    };

    EpochEndOffset {
        error_code: ErrorCode,
        partition: i32,
        leader_epoch: i32 [1..] = -1,
        end_offset: i64 = -1,
    };
}
