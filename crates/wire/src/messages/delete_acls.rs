//! Removes the ACLs that each filter matches. Its versions are those of DescribeAcls.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    DeleteAcls = 31, versions 1..=3, flexible from 2;
    DeleteAclsRequest -> DeleteAclsResponse
}

/// Has the same fields, in the same order.
pub use super::describe_acls::DescribeAclsRequest as DeleteAclsFilter;

structs! {
    DeleteAclsRequest {
        filters: Vec<DeleteAclsFilter>,
    };

    DeleteAclsResponse {
        throttle_time_ms: i32,
        filter_results: Vec<DeleteAclsFilterResult>,
    };

    DeleteAclsFilterResult {
        error_code: ErrorCode,
        error_message: Option<String>,
        matching_acls: Vec<DeleteAclsMatchingAcl>,
    };

    DeleteAclsMatchingAcl {
        error_code: ErrorCode,
        error_message: Option<String>,
        resource_type: i8,
        resource_name: String,
        pattern_type: i8 = 3,
        principal: String,
        host: String,
        operation: i8,
        permission_type: i8,
    };
}
