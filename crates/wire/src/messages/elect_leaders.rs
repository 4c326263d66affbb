//! Hands partitions to their preferred leaders. Null topics mean all.
//!
//! v1 chooses between that (election type 0) and an unclean election (1).

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    ElectLeaders = 43, versions 0..=2, flexible from 2;
    ElectLeadersRequest -> ElectLeadersResponse
}

structs! {
    ElectLeadersRequest {
        election_type: i8 [1..],
        topic_partitions: Option<Vec<TopicPartitions>> = Some(Vec::new()),
        timeout_ms: i32 = 60_000,
    };

    TopicPartitions {
        topic: String,
        partitions: Vec<i32>,
    };

    ElectLeadersResponse {
        throttle_time_ms: i32,
        error_code: ErrorCode [1..],
        replica_election_results: Vec<ReplicaElectionResult>,
    };

    ReplicaElectionResult {
        topic: String,
        partition_result: Vec<PartitionResult>,
    };

    PartitionResult {
        partition_id: i32,
        error_code: ErrorCode,
        error_message: Option<String> = Some(String::new()),
    };
}
