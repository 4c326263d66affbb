//! Reads the settings of topics (resource type 2) and brokers (4).
//!
//! v1 replaces `is_default` with the value's source and adds synonyms; v3 adds types and
//! documentation.

use crate::ErrorCode;
use crate::codec::{api, structs};

/// Semel's own: among the brokers' shared defaults, the ids of the nodes that are being removed.
pub const DRAINING_NODES: &str = "semel.draining.nodes";

api! {
    DescribeConfigs = 32, versions 0..=4, flexible from 4;
    DescribeConfigsRequest -> DescribeConfigsResponse
}

structs! {
    DescribeConfigsRequest {
        resources: Vec<DescribeConfigsResource>,
        include_synonyms: bool [1..],
        include_documentation: bool [3..],
    };

    DescribeConfigsResource {
        resource_type: i8,
        resource_name: String,
        configuration_keys: Option<Vec<String>> = Some(Vec::new()),
    };

    DescribeConfigsResponse {
        throttle_time_ms: i32,
        results: Vec<DescribeConfigsResult>,
    };

    DescribeConfigsResult {
        error_code: ErrorCode,
        error_message: Option<String> = Some(String::new()),
        resource_type: i8,
        resource_name: String,
        configs: Vec<DescribeConfigsResourceResult>,
    };

    DescribeConfigsResourceResult {
        name: String,
        value: Option<String> = Some(String::new()),
        read_only: bool,
        is_default: bool [0],
        config_source: i8 [1..] = -1,
        is_sensitive: bool,
        synonyms: Vec<DescribeConfigsSynonym> [1..],
        config_type: i8 [3..],
        documentation: Option<String> [3..] = Some(String::new()),
    };

    DescribeConfigsSynonym {
        name: String,
        value: Option<String> = Some(String::new()),
        source: i8,
    };
}
