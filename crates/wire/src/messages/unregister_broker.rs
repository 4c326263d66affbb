//! Takes a node out of the cluster.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    UnregisterBroker = 64, versions 0..=0, flexible from 0;
    UnregisterBrokerRequest -> UnregisterBrokerResponse
}

structs! {
    UnregisterBrokerRequest {
        broker_id: i32,
    };

    UnregisterBrokerResponse {
        throttle_time_ms: i32,
        error_code: ErrorCode,
        error_message: Option<String> = Some(String::new()),
    };
}
