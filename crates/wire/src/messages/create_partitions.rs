//! Adds partitions to topics.
//!
//! v3 allows a refusal for a quota, which changes no field.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    CreatePartitions = 37, versions 0..=3, flexible from 2;
    CreatePartitionsRequest -> CreatePartitionsResponse
}

structs! {
    CreatePartitionsRequest {
        topics: Vec<CreatePartitionsTopic>,
        timeout_ms: i32,
        validate_only: bool,
    };

    CreatePartitionsTopic {
        name: String,
        count: i32,
        assignments: Option<Vec<CreatePartitionsAssignment>> = Some(Vec::new()),
    };

    CreatePartitionsAssignment {
        broker_ids: Vec<i32>,
    };

    CreatePartitionsResponse {
        throttle_time_ms: i32,
        results: Vec<CreatePartitionsTopicResult>,
    };

    CreatePartitionsTopicResult {
        name: String,
        error_code: ErrorCode,
        error_message: Option<String>,
    };
}
