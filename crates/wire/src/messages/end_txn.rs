//! Commits or aborts a transaction.
//!
//! v2 understands PRODUCER_FENCED, and v4 TRANSACTION_ABORTABLE. v5 raises the producer's epoch
//! with every transaction, and returns it.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    EndTxn = 26, versions 0..=5, flexible from 3;
    EndTxnRequest -> EndTxnResponse
}

structs! {
    EndTxnRequest {
        transactional_id: String,
        producer_id: i64,
        producer_epoch: i16,
        committed: bool,
    };

    EndTxnResponse {
        throttle_time_ms: i32,
        error_code: ErrorCode,
        producer_id: i64 [5..] = -1,
        producer_epoch: i16 [5..] = -1,
    };
}
