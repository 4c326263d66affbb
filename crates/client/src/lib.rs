//! How Semel's commands reach any Kafka-compatible cluster through `rdkafka`.
//!
//! Never lets a secret into an error or into `Debug` output.
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let mut settings = semel_client::Settings::new("127.0.0.1:9092");
//! settings.read_file("client.properties".as_ref())?;
//! settings.prefer("linger.ms", "5");
//! settings.require("enable.idempotence", "true", "a retry would store a record twice")?;
//! settings.reach()?;
//! let producer: rdkafka::producer::BaseProducer = settings.config().create()?;
//! # Ok(()) }
//! ```

mod file;
mod headers;
mod reach;
mod settings;

pub use headers::headers;
pub use reach::{Complaints, Unreachable};
pub use settings::{SettingError, Settings};

/// The offset at which a partition ended, which `rdkafka` gives only in the words that come with `PartitionEOF`.
pub fn end_offset_in(reason: &str) -> Option<i64> {
    reason.split_once("end of partition at offset ")?.1.split(' ').next()?.parse().ok()
}
