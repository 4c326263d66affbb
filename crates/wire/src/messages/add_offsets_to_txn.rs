//! Adds a group's positions to a transaction.
//!
//! v2 understands PRODUCER_FENCED, and v4 TRANSACTION_ABORTABLE.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    AddOffsetsToTxn = 25, versions 0..=4, flexible from 3;
    AddOffsetsToTxnRequest -> AddOffsetsToTxnResponse
}

structs! {
    AddOffsetsToTxnRequest {
        transactional_id: String,
        producer_id: i64,
        producer_epoch: i16,
        group_id: String,
    };

    AddOffsetsToTxnResponse {
        throttle_time_ms: i32,
        error_code: ErrorCode,
    };
}
