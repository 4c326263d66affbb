//! Finds the node that coordinates a group (key type 0) or a transactional id (1).
//!
//! v1 adds the key type, v4 asks for many keys at once, and v6 allows share groups (2).

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    FindCoordinator = 10, versions 0..=6, flexible from 3;
    FindCoordinatorRequest -> FindCoordinatorResponse
}

structs! {
    FindCoordinatorRequest {
        key: String [0..=3],
        key_type: i8 [1..],
        coordinator_keys: Vec<String> [4..],
    };

    FindCoordinatorResponse {
        throttle_time_ms: i32 [1..],
        error_code: ErrorCode [0..=3],
        error_message: Option<String> [1..=3] = Some(String::new()),
        node_id: i32 [0..=3],
        host: String [0..=3],
        port: i32 [0..=3],
        coordinators: Vec<Coordinator> [4..],
    };

    Coordinator {
        key: String,
        node_id: i32,
        host: String,
        port: i32,
        error_code: ErrorCode,
        error_message: Option<String> = Some(String::new()),
    };
}
