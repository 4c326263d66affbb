//! Describes classic groups and their members.
//!
//! v3 adds authorized operations and v4 static members. From v6 an unknown group is
//! GROUP_ID_NOT_FOUND instead of a dead group.

use bytes::Bytes;

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    DescribeGroups = 15, versions 0..=6, flexible from 5;
    DescribeGroupsRequest -> DescribeGroupsResponse
}

structs! {
    DescribeGroupsRequest {
        groups: Vec<String>,
        include_authorized_operations: bool [3..],
    };

    DescribeGroupsResponse {
        throttle_time_ms: i32 [1..],
        groups: Vec<DescribedGroup>,
    };

    DescribedGroup {
        error_code: ErrorCode,
        error_message: Option<String> [6..],
        group_id: String,
        group_state: String,
        protocol_type: String,
        protocol_data: String,
        members: Vec<DescribedGroupMember>,
        authorized_operations: i32 [3..] = i32::MIN,
    };

    DescribedGroupMember {
        member_id: String,
        group_instance_id: Option<String> [4..],
        client_id: String,
        client_host: String,
        member_metadata: Bytes,
        member_assignment: Bytes,
    };
}
