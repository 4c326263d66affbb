//! Leaves a classic group.
//!
//! v3 removes many members at once, static ones included; v5 gives a reason.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    LeaveGroup = 13, versions 0..=5, flexible from 4;
    LeaveGroupRequest -> LeaveGroupResponse
}

structs! {
    LeaveGroupRequest {
        group_id: String,
        member_id: String [0..=2],
        members: Vec<MemberIdentity> [3..],
    };

    MemberIdentity {
        member_id: String,
        group_instance_id: Option<String>,
        reason: Option<String> [5..],
    };

    LeaveGroupResponse {
        throttle_time_ms: i32 [1..],
        error_code: ErrorCode,
        members: Vec<MemberResponse> [3..],
    };

    MemberResponse {
        member_id: String,
        group_instance_id: Option<String> = Some(String::new()),
        error_code: ErrorCode,
    };
}
