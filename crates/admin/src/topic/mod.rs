//! `semel topic`.

mod change;
mod describe;
mod producers;
mod report;
mod settings;
mod text;

pub use change::{Alteration, NewTopic, alter, create, delete};
pub use describe::{describe, list, outline};
pub use producers::producers;
pub use report::{Partition, Producer, Setting, Source, Summary, Topic, Topics};
pub use settings::{DEDUP_ID, DEDUP_PARTITIONER, dedup_window_ms, settings};
