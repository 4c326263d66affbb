//! Reads batches, waiting for them if asked to.
//!
//! v4 is the first with message format 2 and isolation levels. v5 adds the log start, v7 sessions,
//! v9 the leader epoch, v10 zstd, v11 racks and v12 divergence checks. v13 names topics by id, and
//! v16 gives the new leader's address. v15, v17 and v18 concern only Kafka's followers.

use uuid::Uuid;

use crate::codec::{api, structs};
use crate::{ErrorCode, Records};

api! {
    Fetch = 1, versions 4..=18, flexible from 12;
    FetchRequest -> FetchResponse
}

structs! {
    FetchRequest {
        replica_id: i32 [4..=14] = -1,
        max_wait_ms: i32,
        min_bytes: i32,
        max_bytes: i32 = i32::MAX,
        isolation_level: i8,
        session_id: i32 [7..],
        session_epoch: i32 [7..] = -1,
        topics: Vec<FetchTopic>,
        forgotten_topics_data: Vec<ForgottenTopic> [7..],
        rack_id: String [11..],
    } tagged {
        0 => cluster_id: Option<String> [12..],
        1 => replica_state: ReplicaState [15..],
    };

    ReplicaState {
        replica_id: i32 = -1,
        replica_epoch: i64 = -1,
    };

    FetchTopic {
        topic: String [4..=12],
        topic_id: Uuid [13..],
        partitions: Vec<FetchPartition>,
    };

    FetchPartition {
        partition: i32,
        current_leader_epoch: i32 [9..] = -1,
        fetch_offset: i64,
        last_fetched_epoch: i32 [12..] = -1,
        log_start_offset: i64 [5..] = -1,
        partition_max_bytes: i32,
    } tagged {
        0 => replica_directory_id: Uuid [17..],
        1 => high_watermark: i64 [18..] = i64::MAX,
    };

    ForgottenTopic {
        topic: String [7..=12],
        topic_id: Uuid [13..],
        partitions: Vec<i32>,
    };

    FetchResponse {
        throttle_time_ms: i32,
        error_code: ErrorCode [7..],
        session_id: i32 [7..],
        responses: Vec<FetchableTopicResponse>,
    } tagged {
        0 => node_endpoints: Vec<NodeEndpoint> [16..],
    };

    FetchableTopicResponse {
        topic: String [4..=12],
        topic_id: Uuid [13..],
        partitions: Vec<PartitionData>,
    };

    PartitionData {
        partition_index: i32,
        error_code: ErrorCode,
        high_watermark: i64,
        last_stable_offset: i64 = -1,
        log_start_offset: i64 [5..] = -1,
        aborted_transactions: Option<Vec<AbortedTransaction>> = Some(Vec::new()),
        preferred_read_replica: i32 [11..] = -1,
        records: Records,
    } tagged {
        0 => diverging_epoch: EpochEndOffset [12..],
        1 => current_leader: LeaderIdAndEpoch [12..],
        2 => snapshot_id: SnapshotId [12..],
    };

    EpochEndOffset {
        epoch: i32 = -1,
        end_offset: i64 = -1,
    };

    LeaderIdAndEpoch {
        leader_id: i32 = -1,
        leader_epoch: i32 = -1,
    };

    SnapshotId {
        end_offset: i64 = -1,
        epoch: i32 = -1,
    };

    AbortedTransaction {
        producer_id: i64,
        first_offset: i64,
    };

    NodeEndpoint {
        node_id: i32,
        host: String,
        port: i32,
        rack: Option<String>,
    };
}
