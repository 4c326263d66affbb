//! Changes some settings of each resource, and leaves its others alone.

use super::alter_configs::AlterConfigsResourceResponse;
use crate::codec::{api, structs};

pub const SET: i8 = 0;
pub const DELETE: i8 = 1;
pub const APPEND: i8 = 2;
pub const SUBTRACT: i8 = 3;

api! {
    IncrementalAlterConfigs = 44, versions 0..=1, flexible from 1;
    IncrementalAlterConfigsRequest -> IncrementalAlterConfigsResponse
}

structs! {
    IncrementalAlterConfigsRequest {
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
        config_operation: i8,
        value: Option<String> = Some(String::new()),
    };

    IncrementalAlterConfigsResponse {
        throttle_time_ms: i32,
        responses: Vec<AlterConfigsResourceResponse>,
    };
}
