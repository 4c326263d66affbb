//! Changes the cluster's feature levels.
//!
//! v1 tells a safe downgrade from an unsafe one, and can validate only. v2 has one error for all features.

use crate::ErrorCode;
use crate::codec::{api, structs};

api! {
    UpdateFeatures = 57, versions 0..=2, flexible from 0;
    UpdateFeaturesRequest -> UpdateFeaturesResponse
}

structs! {
    UpdateFeaturesRequest {
        timeout_ms: i32 = 60_000,
        feature_updates: Vec<FeatureUpdateKey>,
        validate_only: bool [1..],
    };

    FeatureUpdateKey {
        feature: String,
        max_version_level: i16,
        allow_downgrade: bool [0],
        upgrade_type: i8 [1..] = 1,
    };

    UpdateFeaturesResponse {
        throttle_time_ms: i32,
        error_code: ErrorCode,
        error_message: Option<String> = Some(String::new()),
        results: Vec<UpdatableFeatureResult> [0..=1],
    };

    UpdatableFeatureResult {
        feature: String,
        error_code: ErrorCode,
        error_message: Option<String> = Some(String::new()),
    };
}
