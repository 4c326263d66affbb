//! A broker to test, and a client that sends it exactly what a test says.

mod batches;
mod broker;
mod client;
#[cfg(target_os = "linux")]
mod cluster;
mod groups;
mod http;
mod inspection;
mod logins;
mod offsets;
mod partitions;
mod process;
mod reading;
mod resources;
mod settings;
mod topics;
mod transactions;
mod writing;

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant, SystemTime};

pub use batches::{Producer, batch, batch_at, fill, forge, offsets_and_values};
pub use broker::{Broker, Semel};
pub use client::{Client, Pending};
#[cfg(target_os = "linux")]
pub use cluster::{Cluster, Node, Port, Router, Target};
pub use groups::Member;
pub use logins::upsertion;
pub use offsets::{offset_fetch_request, staging_request};
pub use partitions::{PREFERRED, UNCLEAN, growth_request, reassignment_request};
pub use process::{Exit, Launcher, Process};
pub use reading::Isolation::{Committed, Uncommitted};
pub use reading::{EARLIEST, Fetched, LATEST, MAX_TIMESTAMP, fetch_request, first_partition};
pub use resources::{BROKER, GROUP, TOPIC};
pub use settings::{alteration_request, replacement_request};
pub use topics::{Partition, new_topic};
pub use transactions::Outcome::{Abort, Commit};
pub use transactions::{Outcome, Protocol, Transactor};
pub use wire::ErrorCode;
pub use writing::{first_offset, produce_request};

/// Generous, since only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);
pub const NOTHING: [&str; 0] = [];
pub const NO_OFFSETS: [i64; 0] = [];

/// What a broker answers: a value, or an error code other than NONE.
pub type Answer<T = ()> = Result<T, ErrorCode>;

pub fn answer<T>(code: ErrorCode, value: T) -> Answer<T> {
    if code == ErrorCode::NONE { Ok(value) } else { Err(code) }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub fn now_ms() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64
}

/// Unique across runs too, because one Kafka serves them all.
pub fn unique_name() -> String {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    format!("test-{}-{}", now_ms(), COUNT.fetch_add(1, Ordering::Relaxed))
}
