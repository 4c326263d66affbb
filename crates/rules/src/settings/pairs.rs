//! What the table cannot say: values that it lets through, and those that contradict each other.

use super::{SettingError, Settings};

impl Settings {
    pub(super) fn check_pairs(&self) -> Result<(), SettingError> {
        if self.default_replication_factor == 0 {
            return Err(SettingError::bad_value("default.replication.factor", "0", "-1, or at least 1".into()));
        }
        if self.max_connections_per_ip == 0 && self.max_connections_by_host.is_empty() {
            let expected = "above 0, unless max.connections.per.ip.overrides lets someone in";
            return Err(SettingError::bad_value("max.connections.per.ip", "0", expected.into()));
        }
        if self.producer_ids_per_hour == 0 {
            return Err(SettingError::bad_value("semel.producer.ids.per.hour", "0", "-1, or at least 1".into()));
        }
        let session = "group.consumer.session.timeout.ms";
        let heartbeat = "group.consumer.heartbeat.interval.ms";
        let (session_ms, heartbeat_ms) = (self.consumer_session_ms, self.consumer_heartbeat_ms);
        let pairs = [
            ("num.partitions", "semel.max.partitions", self.default_partitions <= self.max_partitions),
            (
                "min.compaction.lag.ms",
                "max.compaction.lag.ms",
                self.min_compaction_lag_ms <= self.max_compaction_lag_ms,
            ),
            (
                "group.min.session.timeout.ms",
                "group.max.session.timeout.ms",
                self.group_min_session_ms <= self.group_max_session_ms,
            ),
            ("group.consumer.min.session.timeout.ms", session, self.consumer_min_session_ms <= session_ms),
            (session, "group.consumer.max.session.timeout.ms", session_ms <= self.consumer_max_session_ms),
            ("group.consumer.min.heartbeat.interval.ms", heartbeat, self.consumer_min_heartbeat_ms <= heartbeat_ms),
            (heartbeat, "group.consumer.max.heartbeat.interval.ms", heartbeat_ms <= self.consumer_max_heartbeat_ms),
        ];
        if heartbeat_ms >= session_ms {
            return Err(SettingError::bad_value(heartbeat, &heartbeat_ms.to_string(), format!("below {session}")));
        }
        match pairs.into_iter().find(|(_, _, ordered)| !ordered) {
            Some((lower, upper, _)) => Err(SettingError::Crossed { lower, upper }),
            None => Ok(()),
        }
    }
}
