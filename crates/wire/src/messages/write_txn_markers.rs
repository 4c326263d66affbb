//! Ends a producer's transaction in some partitions. Operators' tools send it to abort one.
//!
//! v2 names the version of the transaction protocol.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    WriteTxnMarkers = 27, versions 1..=2, flexible from 1;
    WriteTxnMarkersRequest -> WriteTxnMarkersResponse
}

structs! {
    WriteTxnMarkersRequest {
        markers: Vec<WritableTxnMarker>,
    };

    WritableTxnMarker {
        producer_id: i64,
        producer_epoch: i16,
        /// True to commit.
        transaction_result: bool,
        topics: Vec<WritableTxnMarkerTopic>,
        coordinator_epoch: i32,
        transaction_version: i8 [2..],
    };

    WritableTxnMarkerTopic {
        name: String,
        partition_indexes: Vec<i32>,
    };

    WriteTxnMarkersResponse {
        markers: Vec<WritableTxnMarkerResult>,
    };

    WritableTxnMarkerResult {
        producer_id: i64,
        topics: Vec<WritableTxnMarkerTopicResult>,
    };

    WritableTxnMarkerTopicResult {
        name: String,
        partitions: Vec<WritableTxnMarkerPartitionResult>,
    };

    WritableTxnMarkerPartitionResult {
        partition_index: i32,
        error_code: ErrorCode,
    };
}
