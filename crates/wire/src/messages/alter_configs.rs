//! Replaces all the settings of each resource. Those that it does not name return to their defaults.
//!
//! v1 changes only when throttling happens.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    AlterConfigs = 33, versions 0..=2, flexible from 2;
    AlterConfigsRequest -> AlterConfigsResponse
}

structs! {
    AlterConfigsRequest {
        resources: Vec<AlterConfigsResource>,
        validate_only: bool,
    };

    AlterConfigsResource {
        resource_type: i8,
        resource_name: String,
        configs: Vec<AlterableConfig>,
    };

    AlterableConfig {
        name: String,
        value: Option<String> = Some(String::new()),
    };

    AlterConfigsResponse {
        throttle_time_ms: i32,
        responses: Vec<AlterConfigsResourceResponse>,
    };

    AlterConfigsResourceResponse {
        error_code: ErrorCode,
        error_message: Option<String> = Some(String::new()),
        resource_type: i8,
        resource_name: String,
    };
}
