//! Lists brokers, topics and partition leaders.
//!
//! In v0 an empty list means every topic; from v1 null does, and empty means none. v4 lets the
//! client forbid creating topics; v7 adds leader epochs, v10 topic ids, v12 lookup by id, and v13
//! an error for the whole request.

use uuid::Uuid;

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    Metadata = 3, versions 0..=13, flexible from 9;
    MetadataRequest -> MetadataResponse
}

structs! {
    MetadataRequest {
        topics: Option<Vec<MetadataRequestTopic>> [0.., null from 1] = Some(Vec::new()),
        allow_auto_topic_creation: bool [4..] = true,
        include_cluster_authorized_operations: bool [8..=10],
        include_topic_authorized_operations: bool [8..],
    };

    MetadataRequestTopic {
        topic_id: Uuid [10..],
        name: Option<String> [0.., null from 10] = Some(String::new()),
    };

    MetadataResponse {
        throttle_time_ms: i32 [3..],
        brokers: Vec<MetadataResponseBroker>,
        cluster_id: Option<String> [2..],
        controller_id: i32 [1..] = -1,
        topics: Vec<MetadataResponseTopic>,
        cluster_authorized_operations: i32 [8..=10] = i32::MIN,
        error_code: ErrorCode [13..],
    };

    MetadataResponseBroker {
        node_id: i32,
        host: String,
        port: i32,
        rack: Option<String> [1..],
    };

    MetadataResponseTopic {
        error_code: ErrorCode,
        name: Option<String> [0.., null from 12] = Some(String::new()),
        topic_id: Uuid [10..],
        is_internal: bool [1..],
        partitions: Vec<MetadataResponsePartition>,
        topic_authorized_operations: i32 [8..] = i32::MIN,
    };

    MetadataResponsePartition {
        error_code: ErrorCode,
        partition_index: i32,
        leader_id: i32,
        leader_epoch: i32 [7..] = -1,
        replica_nodes: Vec<i32>,
        isr_nodes: Vec<i32>,
        offline_replicas: Vec<i32> [5..],
    };
}
