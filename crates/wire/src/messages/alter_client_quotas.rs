//! Sets and removes quotas.
//!
//! The versions differ only in encoding.

use super::describe_client_quotas::EntityData;
use crate::codec::{api, structs};
use crate::{ErrorCode, Float64};

api! {
    AlterClientQuotas = 49, versions 0..=1, flexible from 1;
    AlterClientQuotasRequest -> AlterClientQuotasResponse
}

structs! {
    AlterClientQuotasRequest {
        entries: Vec<Alteration>,
        validate_only: bool,
    };

    Alteration {
        entity: Vec<EntityData>,
        ops: Vec<OpData>,
    };

    OpData {
        key: String,
        value: Float64,
        remove: bool,
    };

    AlterClientQuotasResponse {
        throttle_time_ms: i32,
        entries: Vec<AlterationResult>,
    };

    AlterationResult {
        error_code: ErrorCode,
        error_message: Option<String>,
        entity: Vec<EntityData>,
    };
}
