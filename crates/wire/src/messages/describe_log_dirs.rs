//! Lists a node's data directories, and the sizes of the partitions in them. Null topics mean all.
//!
//! v3 adds an error for the whole request, v4 the size of the disk, and v5 whether it takes no new replicas.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    DescribeLogDirs = 35, versions 1..=5, flexible from 2;
    DescribeLogDirsRequest -> DescribeLogDirsResponse
}

structs! {
    DescribeLogDirsRequest {
        topics: Option<Vec<DescribableLogDirTopic>> = Some(Vec::new()),
    };

    DescribableLogDirTopic {
        topic: String,
        partitions: Vec<i32>,
    };

    DescribeLogDirsResponse {
        throttle_time_ms: i32,
        error_code: ErrorCode [3..],
        results: Vec<DescribeLogDirsResult>,
    };

    DescribeLogDirsResult {
        error_code: ErrorCode,
        log_dir: String,
        topics: Vec<DescribeLogDirsTopic>,
        total_bytes: i64 [4..] = -1,
        usable_bytes: i64 [4..] = -1,
        is_cordoned: bool [5..],
    };

    DescribeLogDirsTopic {
        name: String,
        partitions: Vec<DescribeLogDirsPartition>,
    };

    DescribeLogDirsPartition {
        partition_index: i32,
        partition_size: i64,
        offset_lag: i64,
        is_future_key: bool,
    };
}
