//! Which of a broker's settings can change while it runs.

use super::{Prefixed, Scope, find};

const OF_LISTENERS: [&str; 2] = ["max.connections", "max.connection.creation.rate"];
const OTHERS: [&str; 3] = ["max.connections.per.ip", "max.connections.per.ip.overrides", "producer.id.expiration.ms"];
/// Kafka lets these change, so scripts do it. Here they have no effect, or are refused for their own reason.
const WITHOUT_EFFECT: &str = "background.threads compression.gzip.level compression.lz4.level compression.zstd.level \
    follower.replication.throttled.rate leader.replication.throttled.rate log.cleaner.io.buffer.load.factor \
    log.cleaner.io.buffer.size log.cleaner.threads log.flush.interval.messages log.flush.interval.ms \
    log.index.interval.bytes log.index.size.max.bytes log.preallocate log.roll.jitter.ms log.segment.delete.delay.ms \
    num.io.threads num.network.threads num.recovery.threads.per.data.dir num.replica.fetchers";

pub fn is_dynamic(name: &str) -> bool {
    if let Some(prefixed) = Prefixed::parse(name) {
        return prefixed.mechanism.is_none() && OF_LISTENERS.contains(&prefixed.setting);
    }
    // Turning deduplication on or off for all topics at once is too much for one slip.
    let is_default_of_topics = |definition: &super::Definition| definition.topic_name.is_some();
    find(Scope::Broker, name).is_some_and(is_default_of_topics) && !name.starts_with("semel.")
        || OF_LISTENERS.into_iter().chain(OTHERS).chain(WITHOUT_EFFECT.split(' ')).any(|known| known == name)
}
