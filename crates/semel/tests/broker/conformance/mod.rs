//! What Semel and Apache Kafka 4.4.0 both answer.

mod batches;
mod broker_settings;
mod cluster;
mod connection;
mod fetch;
mod fetch_sessions;
mod first_protocol;
mod groups;
mod inspection;
mod isolation;
mod list_offsets;
mod partitions;
mod producer_ids;
mod retention;
mod second_protocol;
mod sequences;
mod settings;
mod staged_offsets;
mod topics;
mod versions;
