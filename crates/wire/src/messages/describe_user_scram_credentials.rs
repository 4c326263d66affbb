//! Lists users and their mechanisms. With no names, all of them.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    DescribeUserScramCredentials = 50, versions 0..=0, flexible from 0;
    DescribeUserScramCredentialsRequest -> DescribeUserScramCredentialsResponse
}

structs! {
    DescribeUserScramCredentialsRequest {
        users: Option<Vec<UserName>> = Some(Vec::new()),
    };

    UserName {
        name: String,
    };

    DescribeUserScramCredentialsResponse {
        throttle_time_ms: i32,
        error_code: ErrorCode,
        error_message: Option<String> = Some(String::new()),
        results: Vec<DescribeUserScramCredentialsResult>,
    };

    DescribeUserScramCredentialsResult {
        user: String,
        error_code: ErrorCode,
        error_message: Option<String> = Some(String::new()),
        credential_infos: Vec<CredentialInfo>,
    };

    CredentialInfo {
        mechanism: i8,
        iterations: i32,
    };
}
