//! Moves the start of a partition's log forward; offset -1 means the high watermark.
//!
//! The versions differ only in encoding.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    DeleteRecords = 21, versions 0..=2, flexible from 2;
    DeleteRecordsRequest -> DeleteRecordsResponse
}

structs! {
    DeleteRecordsRequest {
        topics: Vec<DeleteRecordsTopic>,
        timeout_ms: i32,
    };

    DeleteRecordsTopic {
        name: String,
        partitions: Vec<DeleteRecordsPartition>,
    };

    DeleteRecordsPartition {
        partition_index: i32,
        offset: i64,
    };

    DeleteRecordsResponse {
        throttle_time_ms: i32,
        topics: Vec<DeleteRecordsTopicResult>,
    };

    DeleteRecordsTopicResult {
        name: String,
        partitions: Vec<DeleteRecordsPartitionResult>,
    };

    DeleteRecordsPartitionResult {
        partition_index: i32,
        low_watermark: i64,
        error_code: ErrorCode,
    };
}
