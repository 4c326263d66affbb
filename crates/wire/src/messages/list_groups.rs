//! Lists the groups that one node coordinates.
//!
//! v4 adds each group's state and v5 its type, each with a filter.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    ListGroups = 16, versions 0..=5, flexible from 3;
    ListGroupsRequest -> ListGroupsResponse
}

structs! {
    ListGroupsRequest {
        states_filter: Vec<String> [4..],
        types_filter: Vec<String> [5..],
    };

    ListGroupsResponse {
        throttle_time_ms: i32 [1..],
        error_code: ErrorCode,
        groups: Vec<ListedGroup>,
    };

    ListedGroup {
        group_id: String,
        protocol_type: String,
        group_state: String [4..],
        group_type: String [5..],
    };
}
