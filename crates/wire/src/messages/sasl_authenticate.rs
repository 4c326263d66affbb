//! One round of a login. The request may hold a password, so never print it.
//!
//! v1 says when the client must log in again.

use bytes::Bytes;

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    SaslAuthenticate = 36, versions 0..=2, flexible from 2;
    SaslAuthenticateRequest -> SaslAuthenticateResponse
}

structs! {
    SaslAuthenticateRequest {
        auth_bytes: Bytes,
    };

    SaslAuthenticateResponse {
        error_code: ErrorCode,
        error_message: Option<String> = Some(String::new()),
        auth_bytes: Bytes,
        session_lifetime_ms: i64 [1..],
    };
}
