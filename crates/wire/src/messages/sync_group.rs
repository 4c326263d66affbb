//! Hands the leader's assignment to each member of a classic group.
//!
//! v3 adds static members, and v5 repeats the protocol so that both sides can check it.

use bytes::Bytes;

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    SyncGroup = 14, versions 0..=5, flexible from 4;
    SyncGroupRequest -> SyncGroupResponse
}

structs! {
    SyncGroupRequest {
        group_id: String,
        generation_id: i32,
        member_id: String,
        group_instance_id: Option<String> [3..],
        protocol_type: Option<String> [5..],
        protocol_name: Option<String> [5..],
        assignments: Vec<SyncGroupRequestAssignment>,
    };

    SyncGroupRequestAssignment {
        member_id: String,
        assignment: Bytes,
    };

    SyncGroupResponse {
        throttle_time_ms: i32 [1..],
        error_code: ErrorCode,
        protocol_type: Option<String> [5..],
        protocol_name: Option<String> [5..],
        assignment: Bytes,
    };
}
