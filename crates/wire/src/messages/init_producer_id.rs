//! Hands out a producer id and epoch.
//!
//! v3 lets a producer raise the epoch of the id it has, v4 understands PRODUCER_FENCED and v5
//! TRANSACTION_ABORTABLE. v6 (two-phase commit) is not stable in Kafka, and is left out.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    InitProducerId = 22, versions 0..=5, flexible from 2;
    InitProducerIdRequest -> InitProducerIdResponse
}

structs! {
    InitProducerIdRequest {
        transactional_id: Option<String> = Some(String::new()),
        transaction_timeout_ms: i32,
        producer_id: i64 [3..] = -1,
        producer_epoch: i16 [3..] = -1,
    };

    InitProducerIdResponse {
        throttle_time_ms: i32,
        error_code: ErrorCode,
        producer_id: i64 = -1,
        producer_epoch: i16,
    };
}
