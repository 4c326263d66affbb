//! Appends one batch to each of some partitions.
//!
//! v3 is the first with message format 2; brokers still advertise v0, or older librdkafka stops
//! compressing (KAFKA-18659). v5 returns the log start, v7 allows zstd, v8 explains refusals, v10
//! points to the new leader, v12 adds the partition to its transaction by itself, and v13 names
//! topics by id.

use bytes::Bytes;
use uuid::Uuid;

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    Produce = 0, versions 3..=13, flexible from 9;
    ProduceRequest -> ProduceResponse
}

structs! {
    ProduceRequest {
        transactional_id: Option<String>,
        acks: i16,
        timeout_ms: i32,
        topic_data: Vec<TopicProduceData>,
    };

    TopicProduceData {
        name: String [3..=12],
        topic_id: Uuid [13..],
        partition_data: Vec<PartitionProduceData>,
    };

    PartitionProduceData {
        index: i32,
        records: Option<Bytes>,
    };

    ProduceResponse {
        responses: Vec<TopicProduceResponse>,
        throttle_time_ms: i32,
    } tagged {
        0 => node_endpoints: Vec<NodeEndpoint> [10..],
    };

    TopicProduceResponse {
        name: String [3..=12],
        topic_id: Uuid [13..],
        partition_responses: Vec<PartitionProduceResponse>,
    };

    PartitionProduceResponse {
        index: i32,
        error_code: ErrorCode,
        base_offset: i64,
        log_append_time_ms: i64 = -1,
        log_start_offset: i64 [5..] = -1,
        record_errors: Vec<BatchIndexAndErrorMessage> [8..],
        error_message: Option<String> [8..],
    } tagged {
        0 => current_leader: LeaderIdAndEpoch [10..],
    };

    BatchIndexAndErrorMessage {
        batch_index: i32,
        batch_index_error_message: Option<String>,
    };

    LeaderIdAndEpoch {
        leader_id: i32 = -1,
        leader_epoch: i32 = -1,
    };

    NodeEndpoint {
        node_id: i32,
        host: String,
        port: i32,
        rack: Option<String>,
    };
}
