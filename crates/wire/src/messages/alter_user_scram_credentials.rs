//! Sets and removes users' passwords. A salted password is enough to log in, so never print the request.

use bytes::Bytes;

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    AlterUserScramCredentials = 51, versions 0..=0, flexible from 0;
    AlterUserScramCredentialsRequest -> AlterUserScramCredentialsResponse
}

structs! {
    AlterUserScramCredentialsRequest {
        deletions: Vec<ScramCredentialDeletion>,
        upsertions: Vec<ScramCredentialUpsertion>,
    };

    ScramCredentialDeletion {
        name: String,
        mechanism: i8,
    };

    ScramCredentialUpsertion {
        name: String,
        mechanism: i8,
        iterations: i32,
        salt: Bytes,
        salted_password: Bytes,
    };

    AlterUserScramCredentialsResponse {
        throttle_time_ms: i32,
        results: Vec<AlterUserScramCredentialsResult>,
    };

    AlterUserScramCredentialsResult {
        user: String,
        error_code: ErrorCode,
        error_message: Option<String> = Some(String::new()),
    };
}
