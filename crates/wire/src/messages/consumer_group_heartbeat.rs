//! Joins, stays in or leaves a group whose partitions the broker assigns (KIP-848).
//!
//! A null field has not changed since the last heartbeat. v1 subscribes by regular expression, and
//! has the client choose its member id.

use uuid::Uuid;

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    ConsumerGroupHeartbeat = 68, versions 0..=1, flexible from 0;
    ConsumerGroupHeartbeatRequest -> ConsumerGroupHeartbeatResponse
}

structs! {
    ConsumerGroupHeartbeatRequest {
        group_id: String,
        member_id: String,
        member_epoch: i32,
        instance_id: Option<String>,
        rack_id: Option<String>,
        rebalance_timeout_ms: i32 = -1,
        subscribed_topic_names: Option<Vec<String>>,
        subscribed_topic_regex: Option<String> [1..],
        server_assignor: Option<String>,
        topic_partitions: Option<Vec<TopicPartitions>>,
    };

    TopicPartitions {
        topic_id: Uuid,
        partitions: Vec<i32>,
    };

    ConsumerGroupHeartbeatResponse {
        throttle_time_ms: i32,
        error_code: ErrorCode,
        error_message: Option<String>,
        member_id: Option<String>,
        member_epoch: i32,
        heartbeat_interval_ms: i32,
        assignment: Option<Assignment>,
    };

    Assignment {
        topic_partitions: Vec<TopicPartitions>,
    };
}
