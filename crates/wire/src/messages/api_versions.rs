//! Asks which versions of each API the broker serves.
//!
//! v3 names the client's software and adds feature levels; v4 allows a feature's lowest version to
//! be 0; v5 says which cluster and node the client meant to reach. A request that is too new is
//! answered in the layout of v0.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    ApiVersions = 18, versions 0..=5, flexible from 3;
    ApiVersionsRequest -> ApiVersionsResponse
}

structs! {
    ApiVersionsRequest {
        client_software_name: String [3..],
        client_software_version: String [3..],
        cluster_id: Option<String> [5..],
        node_id: i32 [5..] = -1,
    };

    ApiVersionsResponse {
        error_code: ErrorCode,
        api_keys: Vec<ApiVersion>,
        throttle_time_ms: i32 [1..],
    } tagged {
        0 => supported_features: Vec<SupportedFeatureKey> [3..],
        1 => finalized_features_epoch: i64 [3..] = -1,
        2 => finalized_features: Vec<FinalizedFeatureKey> [3..],
        3 => zk_migration_ready: bool [3..],
    };

    ApiVersion {
        api_key: i16,
        min_version: i16,
        max_version: i16,
    };

    SupportedFeatureKey {
        name: String,
        min_version: i16,
        max_version: i16,
    };

    FinalizedFeatureKey {
        name: String,
        max_version_level: i16,
        min_version_level: i16,
    };
}
