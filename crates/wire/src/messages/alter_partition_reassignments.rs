//! Moves partitions to other nodes, or with null replicas cancels that.
//!
//! v1 lets the client forbid a change of replication factor.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    AlterPartitionReassignments = 45, versions 0..=1, flexible from 0;
    AlterPartitionReassignmentsRequest -> AlterPartitionReassignmentsResponse
}

structs! {
    AlterPartitionReassignmentsRequest {
        timeout_ms: i32 = 60_000,
        allow_replication_factor_change: bool [1..] = true,
        topics: Vec<ReassignableTopic>,
    };

    ReassignableTopic {
        name: String,
        partitions: Vec<ReassignablePartition>,
    };

    ReassignablePartition {
        partition_index: i32,
        replicas: Option<Vec<i32>>,
    };

    AlterPartitionReassignmentsResponse {
        throttle_time_ms: i32,
        allow_replication_factor_change: bool [1..] = true,
        error_code: ErrorCode,
        error_message: Option<String> = Some(String::new()),
        responses: Vec<ReassignableTopicResponse>,
    };

    ReassignableTopicResponse {
        name: String,
        partitions: Vec<ReassignablePartitionResponse>,
    };

    ReassignablePartitionResponse {
        partition_index: i32,
        error_code: ErrorCode,
        error_message: Option<String> = Some(String::new()),
    };
}
