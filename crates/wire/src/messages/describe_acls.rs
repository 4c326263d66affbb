//! Lists the ACLs that a filter matches.
//!
//! Version 3 knows users as resources. Kafka 4 dropped version 0, which had no prefixes.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    DescribeAcls = 29, versions 1..=3, flexible from 2;
    DescribeAclsRequest -> DescribeAclsResponse
}

/// In a filter, for each of the four numbers.
pub const ANY: i8 = 1;
/// As a filter's pattern type: whatever covers the name.
pub const MATCH: i8 = 2;

structs! {
    DescribeAclsRequest {
        resource_type_filter: i8,
        resource_name_filter: Option<String>,
        pattern_type_filter: i8 = 3,
        principal_filter: Option<String>,
        host_filter: Option<String>,
        operation: i8,
        permission_type: i8,
    };

    DescribeAclsResponse {
        throttle_time_ms: i32,
        error_code: ErrorCode,
        error_message: Option<String>,
        resources: Vec<DescribeAclsResource>,
    };

    DescribeAclsResource {
        resource_type: i8,
        resource_name: String,
        pattern_type: i8 = 3,
        acls: Vec<AclDescription>,
    };

    AclDescription {
        principal: String,
        host: String,
        operation: i8,
        permission_type: i8,
    };
}
