//! Adds partitions to a transaction, before the first write to them.
//!
//! v2 understands PRODUCER_FENCED. v4 and later pass only between Kafka's brokers and are left out;
//! they are why the field names mention v3.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    AddPartitionsToTxn = 24, versions 0..=3, flexible from 3;
    AddPartitionsToTxnRequest -> AddPartitionsToTxnResponse
}

structs! {
    AddPartitionsToTxnRequest {
        v3_and_below_transactional_id: String,
        v3_and_below_producer_id: i64,
        v3_and_below_producer_epoch: i16,
        v3_and_below_topics: Vec<AddPartitionsToTxnTopic>,
    };

    AddPartitionsToTxnTopic {
        name: String,
        partitions: Vec<i32>,
    };

    AddPartitionsToTxnResponse {
        throttle_time_ms: i32,
        results_by_topic_v3_and_below: Vec<AddPartitionsToTxnTopicResult>,
    };

    AddPartitionsToTxnTopicResult {
        name: String,
        results_by_partition: Vec<AddPartitionsToTxnPartitionResult>,
    };

    AddPartitionsToTxnPartitionResult {
        partition_index: i32,
        partition_error_code: ErrorCode,
    };
}
