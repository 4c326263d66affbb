//! Adds ACLs. Its versions are those of DescribeAcls.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    CreateAcls = 30, versions 1..=3, flexible from 2;
    CreateAclsRequest -> CreateAclsResponse
}

structs! {
    CreateAclsRequest {
        creations: Vec<AclCreation>,
    };

    AclCreation {
        resource_type: i8,
        resource_name: String,
        resource_pattern_type: i8 = 3,
        principal: String,
        host: String,
        operation: i8,
        permission_type: i8,
    };

    CreateAclsResponse {
        throttle_time_ms: i32,
        results: Vec<AclCreationResult>,
    };

    AclCreationResult {
        error_code: ErrorCode,
        error_message: Option<String>,
    };
}
