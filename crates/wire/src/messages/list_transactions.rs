//! Lists the transactional ids that one node coordinates. An empty filter lets all pass.
//!
//! v1 can ask for those that have run for longer than a duration, and v2 for ids that match a pattern.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    ListTransactions = 66, versions 0..=2, flexible from 0;
    ListTransactionsRequest -> ListTransactionsResponse
}

structs! {
    ListTransactionsRequest {
        state_filters: Vec<String>,
        producer_id_filters: Vec<i64>,
        /// In milliseconds.
        duration_filter: i64 [1..] = -1,
        transactional_id_pattern: Option<String> [2..],
    };

    ListTransactionsResponse {
        throttle_time_ms: i32,
        error_code: ErrorCode,
        unknown_state_filters: Vec<String>,
        transaction_states: Vec<TransactionState>,
    };

    TransactionState {
        transactional_id: String,
        producer_id: i64,
        transaction_state: String,
    };
}
