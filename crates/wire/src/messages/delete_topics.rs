//! Deletes topics.
//!
//! v5 adds error messages, and v6 names each topic by either name or id.

use uuid::Uuid;

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    DeleteTopics = 20, versions 0..=6, flexible from 4;
    DeleteTopicsRequest -> DeleteTopicsResponse
}

structs! {
    DeleteTopicsRequest {
        topics: Vec<DeleteTopicState> [6..],
        topic_names: Vec<String> [0..=5],
        timeout_ms: i32,
    };

    DeleteTopicState {
        name: Option<String>,
        topic_id: Uuid,
    };

    DeleteTopicsResponse {
        throttle_time_ms: i32 [1..],
        responses: Vec<DeletableTopicResult>,
    };

    DeletableTopicResult {
        name: Option<String> [0.., null from 6] = Some(String::new()),
        topic_id: Uuid [6..],
        error_code: ErrorCode,
        error_message: Option<String> [5..],
    };
}
