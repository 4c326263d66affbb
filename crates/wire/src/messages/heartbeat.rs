//! Keeps a member of a classic group alive, and tells it of a rebalance.
//!
//! v3 adds static members.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    Heartbeat = 12, versions 0..=4, flexible from 4;
    HeartbeatRequest -> HeartbeatResponse
}

structs! {
    HeartbeatRequest {
        group_id: String,
        generation_id: i32,
        member_id: String,
        group_instance_id: Option<String> [3..],
    };

    HeartbeatResponse {
        throttle_time_ms: i32 [1..],
        error_code: ErrorCode,
    };
}
