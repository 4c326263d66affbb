//! Moves replicas between the data directories of one node.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    AlterReplicaLogDirs = 34, versions 1..=2, flexible from 2;
    AlterReplicaLogDirsRequest -> AlterReplicaLogDirsResponse
}

structs! {
    AlterReplicaLogDirsRequest {
        dirs: Vec<AlterReplicaLogDir>,
    };

    AlterReplicaLogDir {
        path: String,
        topics: Vec<AlterReplicaLogDirTopic>,
    };

    AlterReplicaLogDirTopic {
        name: String,
        partitions: Vec<i32>,
    };

    AlterReplicaLogDirsResponse {
        throttle_time_ms: i32,
        results: Vec<AlterReplicaLogDirTopicResult>,
    };

    AlterReplicaLogDirTopicResult {
        topic_name: String,
        partitions: Vec<AlterReplicaLogDirPartitionResult>,
    };

    AlterReplicaLogDirPartitionResult {
        partition_index: i32,
        error_code: ErrorCode,
    };
}
