//! Creates topics.
//!
//! v1 adds dry runs and error messages; v4 allows -1 for the default partition and replica counts;
//! v5 returns the resulting settings, and v7 the topic id.

use uuid::Uuid;

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    CreateTopics = 19, versions 0..=7, flexible from 5;
    CreateTopicsRequest -> CreateTopicsResponse
}

structs! {
    CreateTopicsRequest {
        topics: Vec<CreatableTopic>,
        timeout_ms: i32 = 60_000,
        validate_only: bool [1..],
    };

    CreatableTopic {
        name: String,
        num_partitions: i32,
        replication_factor: i16,
        assignments: Vec<CreatableReplicaAssignment>,
        configs: Vec<CreatableTopicConfig>,
    };

    CreatableReplicaAssignment {
        partition_index: i32,
        broker_ids: Vec<i32>,
    };

    CreatableTopicConfig {
        name: String,
        value: Option<String> = Some(String::new()),
    };

    CreateTopicsResponse {
        throttle_time_ms: i32 [2..],
        topics: Vec<CreatableTopicResult>,
    };

    CreatableTopicResult {
        name: String,
        topic_id: Uuid [7..],
        error_code: ErrorCode,
        error_message: Option<String> [1..] = Some(String::new()),
        num_partitions: i32 [5..] = -1,
        replication_factor: i16 [5..] = -1,
        configs: Option<Vec<CreatableTopicConfigs>> [5..] = Some(Vec::new()),
    } tagged {
        0 => topic_config_error_code: ErrorCode [5..],
    };

    CreatableTopicConfigs {
        name: String,
        value: Option<String> = Some(String::new()),
        read_only: bool,
        config_source: i8 = -1,
        is_sensitive: bool,
    };
}
