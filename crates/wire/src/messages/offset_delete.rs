//! Forgets some of a group's stored positions. There is one version.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    OffsetDelete = 47, versions 0..=0;
    OffsetDeleteRequest -> OffsetDeleteResponse
}

structs! {
    OffsetDeleteRequest {
        group_id: String,
        topics: Vec<OffsetDeleteRequestTopic>,
    };

    OffsetDeleteRequestTopic {
        name: String,
        partitions: Vec<OffsetDeleteRequestPartition>,
    };

    OffsetDeleteRequestPartition {
        partition_index: i32,
    };

    OffsetDeleteResponse {
        error_code: ErrorCode,
        throttle_time_ms: i32,
        topics: Vec<OffsetDeleteResponseTopic>,
    };

    OffsetDeleteResponseTopic {
        name: String,
        partitions: Vec<OffsetDeleteResponsePartition>,
    };

    OffsetDeleteResponsePartition {
        partition_index: i32,
        error_code: ErrorCode,
    };
}
