//! Asks the coordinator of each transactional id for its producer, its state and its partitions.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    DescribeTransactions = 65, versions 0..=0, flexible from 0;
    DescribeTransactionsRequest -> DescribeTransactionsResponse
}

structs! {
    DescribeTransactionsRequest {
        transactional_ids: Vec<String>,
    };

    DescribeTransactionsResponse {
        throttle_time_ms: i32,
        transaction_states: Vec<TransactionState>,
    };

    TransactionState {
        error_code: ErrorCode,
        transactional_id: String,
        transaction_state: String,
        transaction_timeout_ms: i32,
        transaction_start_time_ms: i64,
        producer_id: i64,
        producer_epoch: i16,
        topics: Vec<TopicData>,
    };

    TopicData {
        topic: String,
        partitions: Vec<i32>,
    };
}
