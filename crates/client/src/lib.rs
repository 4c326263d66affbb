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
mod reach;
mod settings;

pub use reach::{Complaints, Unreachable};
pub use settings::{SettingError, Settings};
