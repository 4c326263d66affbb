//! Joins a classic group, and waits for its next generation.
//!
//! v1 separates the rebalance timeout from the session timeout; from v4 a new member is first sent
//! back with MEMBER_ID_REQUIRED; v5 adds static members, v8 a reason, and v9 lets a returning
//! static leader skip assignment.

use bytes::Bytes;

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    JoinGroup = 11, versions 0..=9, flexible from 6;
    JoinGroupRequest -> JoinGroupResponse
}

structs! {
    JoinGroupRequest {
        group_id: String,
        session_timeout_ms: i32,
        rebalance_timeout_ms: i32 [1..] = -1,
        member_id: String,
        group_instance_id: Option<String> [5..],
        protocol_type: String,
        protocols: Vec<JoinGroupRequestProtocol>,
        reason: Option<String> [8..],
    };

    JoinGroupRequestProtocol {
        name: String,
        metadata: Bytes,
    };

    JoinGroupResponse {
        throttle_time_ms: i32 [2..],
        error_code: ErrorCode,
        generation_id: i32 = -1,
        protocol_type: Option<String> [7..],
        protocol_name: Option<String> [0.., null from 7] = Some(String::new()),
        leader: String,
        skip_assignment: bool [9..],
        member_id: String,
        members: Vec<JoinGroupResponseMember>,
    };

    JoinGroupResponseMember {
        member_id: String,
        group_instance_id: Option<String> [5..],
        metadata: Bytes,
    };
}
