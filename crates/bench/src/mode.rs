//! What is compared, and what is held the same.

use rdkafka::{ClientConfig, producer::BaseProducer};
use semel_client::Settings;
use serde::Serialize;

use crate::Error;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Plain,
    Idempotent,
    Transactional,
    Dedup,
}

impl Mode {
    pub const ALL: [Self; 4] = [Self::Plain, Self::Idempotent, Self::Transactional, Self::Dedup];

    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Idempotent => "idempotent",
            Self::Transactional => "transactional",
            Self::Dedup => "dedup",
        }
    }

    pub fn topic_setting(self) -> Option<(&'static str, &'static str)> {
        (self == Self::Dedup).then_some(("dedup.window.ms", "600000"))
    }

    pub fn config(self, settings: &Settings, topic: &str) -> ClientConfig {
        let mut config = settings.config();
        config.set("enable.idempotence", (self != Self::Plain).to_string());
        if self == Self::Transactional {
            config.set("transactional.id", topic);
        }
        config
    }
}

pub fn common_settings(mut settings: Settings) -> Result<Settings, Error> {
    for name in ["enable.idempotence", "transactional.id"] {
        settings.forbid(name, "each mode sets it for itself")?;
    }
    settings.require("acks", "all", "idempotence cannot be compared")?;
    settings.require("partitioner", "murmur2_random", "a topic that deduplicates refuses the records")?;
    settings.require("delivery.report.only.error", "false", "acknowledgements cannot be timed")?;
    // The most that idempotence allows. Without it librdkafka would take a million.
    settings.prefer("max.in.flight.requests.per.connection", "5");
    // Or a lone record's latency would be the client's own wait.
    settings.prefer("linger.ms", "0");
    settings.prefer("socket.nagle.disable", "true");
    settings.prefer("delivery.timeout.ms", "30000");

    // Some settings are refused only beside idempotence. Without brokers, this producer connects to nothing.
    let mut strictest = Mode::Transactional.config(&settings, "trial");
    match strictest.remove("bootstrap.servers").create::<BaseProducer>() {
        Ok(_) => Ok(settings),
        Err(error) => Err(Error::Usage(settings.redact(&error.to_string()))),
    }
}
