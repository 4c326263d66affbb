//! The settings of the workloads' clients.

use std::time::Duration;

use rdkafka::ClientConfig;
use semel_client::{SettingError, Settings};

pub const TRANSACTION_TIMEOUT: Duration = Duration::from_secs(10);
/// A transaction or a group member that is idle for this long has outlived its timeout.
pub const PAST_TIMEOUTS: Duration = Duration::from_secs(12);

/// So that a fault costs little time, and a frozen node is given up while it is still frozen.
const PREFERRED: [(&str, &str); 12] = [
    ("client.id", "semel-verify"),
    ("fetch.error.backoff.ms", "100"),
    ("fetch.wait.max.ms", "200"),
    ("heartbeat.interval.ms", "300"),
    ("reconnect.backoff.max.ms", "300"),
    ("reconnect.backoff.ms", "20"),
    ("retry.backoff.max.ms", "300"),
    ("retry.backoff.ms", "20"),
    ("session.timeout.ms", "6000"),
    ("socket.connection.setup.timeout.ms", "3000"),
    ("socket.timeout.ms", "3000"),
    ("topic.metadata.refresh.interval.ms", "1000"),
];

const REQUIRED: [(&str, &str, &str); 10] = [
    ("acks", "all", "an acknowledgement would promise nothing"),
    ("allow.auto.create.topics", "false", "a client could bring back a topic that was removed"),
    ("auto.offset.reset", "earliest", "a new group would pass over its input"),
    ("delivery.report.only.error", "false", "no acknowledgement would be recorded"),
    ("enable.auto.commit", "false", "offsets would be committed outside transactions"),
    ("group.protocol", "classic", "a rebalance would not take back every partition"),
    ("isolation.level", "read_committed", "consumers would be given aborted records"),
    ("metadata.recovery.strategy", "none", "librdkafka can hang after a restart"),
    ("partition.assignment.strategy", "range", "a rebalance might not take back every partition"),
    ("retries", "2147483647", "a producer that gives up may send its other records twice"),
];

const SET_BY_EACH_CLIENT: [&str; 8] = [
    "delivery.timeout.ms",
    "enable.idempotence",
    "enable.partition.eof",
    "group.id",
    "group.instance.id",
    "max.poll.interval.ms",
    "transaction.timeout.ms",
    "transactional.id",
];

/// Refuses what would let a correct cluster be accused.
pub fn complete(mut settings: Settings) -> Result<Settings, SettingError> {
    for name in SET_BY_EACH_CLIENT {
        settings.forbid(name, "each workload sets it for itself")?;
    }
    for (name, value, otherwise) in REQUIRED {
        settings.require(name, value, otherwise)?;
    }
    for (name, value) in PREFERRED {
        settings.prefer(name, value);
    }
    Ok(settings)
}

#[derive(Clone, Copy)]
pub enum Guarantee<'a> {
    None,
    Idempotence,
    Transactions { id: &'a str },
}

pub fn producer(mut config: ClientConfig, guarantee: Guarantee) -> ClientConfig {
    match guarantee {
        Guarantee::None => config.set("delivery.timeout.ms", "0"),
        // When a record times out, librdkafka raises its epoch and resends others that may be stored already.
        Guarantee::Idempotence => config.set("delivery.timeout.ms", "0").set("enable.idempotence", "true"),
        Guarantee::Transactions { id } => config
            .set("transactional.id", id)
            .set("transaction.timeout.ms", TRANSACTION_TIMEOUT.as_millis().to_string()),
    };
    config
}

/// A consumer that is assigned its partitions needs the group's name too, but never joins it.
pub fn consumer(mut config: ClientConfig, group: &str) -> ClientConfig {
    config.set("group.id", group).set("enable.partition.eof", "true");
    config.set("max.poll.interval.ms", TRANSACTION_TIMEOUT.as_millis().to_string());
    config
}
