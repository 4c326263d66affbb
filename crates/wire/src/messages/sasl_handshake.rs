//! Chooses the mechanism of a login.
//!
//! After v0 the tokens follow as bare frames, and after v1 inside SaslAuthenticate.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    SaslHandshake = 17, versions 0..=1;
    SaslHandshakeRequest -> SaslHandshakeResponse
}

structs! {
    SaslHandshakeRequest {
        mechanism: String,
    };

    SaslHandshakeResponse {
        error_code: ErrorCode,
        mechanisms: Vec<String>,
    };
}
