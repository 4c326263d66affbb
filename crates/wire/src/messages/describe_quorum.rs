//! Describes the controller's Raft group, which Kafka calls partition 0 of [`METADATA_TOPIC`].
//!
//! v1 adds when each member was last heard from; v2 error messages, directory ids and the nodes' addresses.

use uuid::Uuid;

use crate::ErrorCode;
use crate::codec::{api, structs};

pub const METADATA_TOPIC: &str = "__cluster_metadata";

api! {
    DescribeQuorum = 55, versions 0..=2, flexible from 0;
    DescribeQuorumRequest -> DescribeQuorumResponse
}

structs! {
    DescribeQuorumRequest {
        topics: Vec<AskedTopic>,
    };

    AskedTopic {
        topic_name: String,
        partitions: Vec<AskedPartition>,
    };

    AskedPartition {
        partition_index: i32,
    };

    DescribeQuorumResponse {
        error_code: ErrorCode,
        error_message: Option<String> [2..] = Some(String::new()),
        topics: Vec<TopicData>,
        nodes: Vec<Node> [2..],
    };

    TopicData {
        topic_name: String,
        partitions: Vec<PartitionData>,
    };

    PartitionData {
        partition_index: i32,
        error_code: ErrorCode,
        error_message: Option<String> [2..] = Some(String::new()),
        leader_id: i32,
        leader_epoch: i32,
        high_watermark: i64,
        current_voters: Vec<ReplicaState>,
        observers: Vec<ReplicaState>,
    };

    ReplicaState {
        replica_id: i32,
        replica_directory_id: Uuid [2..],
        log_end_offset: i64,
        last_fetch_timestamp: i64 [1..] = -1,
        last_caught_up_timestamp: i64 [1..] = -1,
    };

    Node {
        node_id: i32,
        listeners: Vec<Listener>,
    };

    Listener {
        name: String,
        host: String,
        port: u16,
    };
}
