//! Lists the partitions that are moving. Null topics mean all.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    ListPartitionReassignments = 46, versions 0..=0, flexible from 0;
    ListPartitionReassignmentsRequest -> ListPartitionReassignmentsResponse
}

structs! {
    ListPartitionReassignmentsRequest {
        timeout_ms: i32 = 60_000,
        topics: Option<Vec<ListPartitionReassignmentsTopics>>,
    };

    ListPartitionReassignmentsTopics {
        name: String,
        partition_indexes: Vec<i32>,
    };

    ListPartitionReassignmentsResponse {
        throttle_time_ms: i32,
        error_code: ErrorCode,
        error_message: Option<String> = Some(String::new()),
        topics: Vec<OngoingTopicReassignment>,
    };

    OngoingTopicReassignment {
        name: String,
        partitions: Vec<OngoingPartitionReassignment>,
    };

    OngoingPartitionReassignment {
        partition_index: i32,
        replicas: Vec<i32>,
        adding_replicas: Vec<i32>,
        removing_replicas: Vec<i32>,
    };
}
