//! Deletes empty groups, with their positions.
//!
//! v3 adds error messages.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    DeleteGroups = 42, versions 0..=3, flexible from 2;
    DeleteGroupsRequest -> DeleteGroupsResponse
}

structs! {
    DeleteGroupsRequest {
        groups_names: Vec<String>,
    };

    DeleteGroupsResponse {
        throttle_time_ms: i32,
        results: Vec<DeletableGroupResult>,
    };

    DeletableGroupResult {
        group_id: String,
        error_code: ErrorCode,
        error_message: Option<String> [3..],
    };
}
