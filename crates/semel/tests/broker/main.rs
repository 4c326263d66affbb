//! Tests of the `semel` binary from outside, over TCP. Each test starts a broker of its own.
//!
//! Apache Kafka is the oracle for `conformance`, which must pass against it too:
//!
//! ```sh
//! clients/broker kafka --port 9092 --set group.initial.rebalance.delay.ms=0 \
//!     --set log.initial.task.delay.ms=0 --set log.retention.check.interval.ms=100 \
//!     --set transaction.abort.timed.out.transaction.cleanup.interval.ms=100 &
//! KAFKA_BOOTSTRAP=127.0.0.1:9092 cargo test -p semel --test broker conformance:: -- --test-threads 1
//! ```
//!
//! One thread, because Kafka's error for an unverified write varies with the versions of other
//! requests that it is verifying at that moment.
//!
//! `differences` goes to that broker as well, and is meant to fail there. The other modules
//! control the process, so they always run Semel.

mod access;
#[cfg(target_os = "linux")]
mod cluster;
mod commands;
mod compaction;
mod compatibility;
mod conformance;
mod deduplication;
mod differences;
#[cfg(target_os = "linux")]
mod faults;
mod formats;
mod http;
mod monitoring;
mod restarts;
mod security;
mod settings;
mod support;
