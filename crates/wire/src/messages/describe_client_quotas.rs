//! Lists the quotas of the users and client ids that a filter matches.
//!
//! The versions differ only in encoding.

use crate::codec::{api, structs};
use crate::{ErrorCode, Float64};

api! {
    DescribeClientQuotas = 48, versions 0..=1, flexible from 1;
    DescribeClientQuotasRequest -> DescribeClientQuotasResponse
}

pub const USER: &str = "user";
pub const CLIENT_ID: &str = "client-id";
pub const IP: &str = "ip";

pub const MATCH_NAME: i8 = 0;
pub const MATCH_DEFAULT: i8 = 1;
pub const MATCH_ANY: i8 = 2;

structs! {
    DescribeClientQuotasRequest {
        components: Vec<ComponentData>,
        /// Leaves out entities that have more parts than the components name.
        strict: bool,
    };

    ComponentData {
        entity_type: String,
        match_type: i8,
        match_name: Option<String>,
    };

    DescribeClientQuotasResponse {
        throttle_time_ms: i32,
        error_code: ErrorCode,
        error_message: Option<String>,
        entries: Option<Vec<EntryData>>,
    };

    EntryData {
        entity: Vec<EntityData>,
        values: Vec<ValueData>,
    };

    EntityData {
        entity_type: String,
        /// `None` is the default for that type.
        entity_name: Option<String>,
    };

    ValueData {
        key: String,
        value: Float64,
    };
}
