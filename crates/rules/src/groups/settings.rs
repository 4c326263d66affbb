//! The broker settings that govern groups.

use super::Assignor;
use crate::settings::Settings;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GroupSettings {
    pub initial_rebalance_delay_ms: i32,
    pub min_session_timeout_ms: i32,
    pub max_session_timeout_ms: i32,
    pub max_size: usize,
    pub consumer_session_timeout_ms: i32,
    pub consumer_heartbeat_interval_ms: i32,
    pub consumer_max_size: usize,
    pub consumer_assignors: Vec<Assignor>,
    pub offsets_retention_minutes: i32,
    pub offsets_retention_check_interval_ms: i64,
    /// Kafka counts it in UTF-16 units despite its name.
    pub offset_metadata_max_bytes: usize,
}

impl From<&Settings> for GroupSettings {
    fn from(settings: &Settings) -> Self {
        Self {
            initial_rebalance_delay_ms: settings.group_initial_delay_ms,
            min_session_timeout_ms: settings.group_min_session_ms,
            max_session_timeout_ms: settings.group_max_session_ms,
            max_size: settings.group_max_size as usize,
            consumer_session_timeout_ms: settings.consumer_session_ms,
            consumer_heartbeat_interval_ms: settings.consumer_heartbeat_ms,
            consumer_max_size: settings.consumer_max_size as usize,
            consumer_assignors: settings.consumer_assignors.clone(),
            offsets_retention_minutes: settings.offsets_retention_minutes,
            offsets_retention_check_interval_ms: settings.offsets_retention_check_interval_ms,
            offset_metadata_max_bytes: settings.offset_metadata_max_bytes as usize,
        }
    }
}

impl Default for GroupSettings {
    fn default() -> Self {
        Self::from(&Settings::default())
    }
}
