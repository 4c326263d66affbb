//! Lists what has settings.
//!
//! v0 lists only subscriptions to clients' metrics; v1 takes the types of resource to list.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    ListConfigResources = 74, versions 0..=1, flexible from 0;
    ListConfigResourcesRequest -> ListConfigResourcesResponse
}

structs! {
    ListConfigResourcesRequest {
        resource_types: Vec<i8> [1..],
    };

    ListConfigResourcesResponse {
        throttle_time_ms: i32,
        error_code: ErrorCode,
        config_resources: Vec<ConfigResource>,
    };

    ConfigResource {
        resource_name: String,
        resource_type: i8 [1..] = 16,
    };
}
