//! The broker settings that govern groups.

use std::collections::BTreeMap;

use super::{Assignor, GroupCoordinator};
use crate::limits::Limit;
use crate::settings::{Given, Settings};

/// What one KIP-848 group has in place of the broker's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timing {
    session_timeout_ms: Option<i32>,
    heartbeat_interval_ms: Option<i32>,
}

impl Timing {
    pub fn of(own: &Given) -> Self {
        let number = |name: &str| own.get(name)?.trim().parse().ok();
        Self {
            session_timeout_ms: number("consumer.session.timeout.ms"),
            heartbeat_interval_ms: number("consumer.heartbeat.interval.ms"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GroupSettings {
    pub max_groups: Limit,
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
    /// By group id.
    pub timings: BTreeMap<String, Timing>,
}

impl GroupSettings {
    pub(super) fn session_timeout_ms_of(&self, group_id: &str) -> i32 {
        self.timings.get(group_id).and_then(|own| own.session_timeout_ms).unwrap_or(self.consumer_session_timeout_ms)
    }

    pub(super) fn heartbeat_interval_ms_of(&self, group_id: &str) -> i32 {
        self.timings
            .get(group_id)
            .and_then(|own| own.heartbeat_interval_ms)
            .unwrap_or(self.consumer_heartbeat_interval_ms)
    }
}

impl GroupCoordinator {
    /// A longer session counts at once. A shorter one waits for each member's next heartbeat, which is told of it.
    pub fn set_timings(&mut self, now_ms: i64, timings: BTreeMap<String, Timing>) {
        let is_longer =
            |(id, own): &(&String, &Timing)| own.session_timeout_ms > Some(self.settings.session_timeout_ms_of(id));
        let longer = Vec::from_iter(timings.iter().filter(is_longer).map(|(id, _)| id.clone()));
        (self.now_ms, self.settings.timings) = (now_ms, timings);
        longer.iter().for_each(|group_id| self.resume_consumer(group_id));
    }
}

impl From<&Settings> for GroupSettings {
    fn from(settings: &Settings) -> Self {
        Self {
            max_groups: Limit::groups(settings),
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
            timings: BTreeMap::new(),
        }
    }
}

impl Default for GroupSettings {
    fn default() -> Self {
        Self::from(&Settings::default())
    }
}
