//! Lists the cluster's nodes.
//!
//! v1 chooses between brokers (endpoint type 1) and controllers (2); v2 can include fenced brokers.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    DescribeCluster = 60, versions 0..=2, flexible from 0;
    DescribeClusterRequest -> DescribeClusterResponse
}

structs! {
    DescribeClusterRequest {
        include_cluster_authorized_operations: bool,
        endpoint_type: i8 [1..] = 1,
        include_fenced_brokers: bool [2..],
    };

    DescribeClusterResponse {
        throttle_time_ms: i32,
        error_code: ErrorCode,
        error_message: Option<String>,
        endpoint_type: i8 [1..] = 1,
        cluster_id: String,
        controller_id: i32 = -1,
        brokers: Vec<DescribeClusterBroker>,
        cluster_authorized_operations: i32 = i32::MIN,
    };

    DescribeClusterBroker {
        broker_id: i32,
        host: String,
        port: i32,
        rack: Option<String>,
        is_fenced: bool [2..],
    };
}
