//! How a run's time and disk are shared out.

use std::time::Duration;

use serde::Serialize;

use crate::{Error, Mode};

pub const WARM_UP_ROUNDS: u32 = 2;
/// Noise shows only between two rounds that count.
pub const FEWEST_ROUNDS: u32 = WARM_UP_ROUNDS + 2;
/// The two parts of a turn. A round of four turns takes a second.
pub const BULK_TIME: Duration = Duration::from_millis(175);
pub const TURN_TIME: Duration = Duration::from_millis(250);

/// More than a stored record takes beside its value: its key, its id, their lengths, and a small batch's share.
const RECORD_OVERHEAD_BYTES: u64 = 64;
/// More than a batch's header and a transaction's marker take.
const BATCH_OVERHEAD_BYTES: u64 = 160;
const MAX_UNACKNOWLEDGED: u64 = 10_000;
const MAX_UNACKNOWLEDGED_BYTES: u64 = 8 << 20;

#[derive(Debug, Clone, Serialize)]
pub struct Plan {
    pub seconds: u32,
    /// Of each value.
    pub record_bytes: u32,
    pub partitions: i32,
    /// None leaves it to the cluster.
    pub replicas: Option<i32>,
    pub transaction_records: u32,
    /// The most that is written in all, for each replica.
    pub disk_mib: u32,
}

impl Plan {
    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.most_lone_records() > 0 {
            return Ok(());
        }
        let Self { seconds, record_bytes, disk_mib, .. } = self;
        let needed_mib = (self.lone_record_bytes() * 8 * self.turns()).div_ceil(1 << 20);
        Err(Error::Usage(format!(
            "{disk_mib} MiB is too little for {seconds} s of {record_bytes}-byte records. \
             Give --disk-mib {needed_mib} or more, or fewer --seconds"
        )))
    }

    pub(crate) fn rounds(&self) -> u32 {
        self.seconds.max(FEWEST_ROUNDS)
    }

    pub(crate) fn duration(&self) -> Duration {
        TURN_TIME * Mode::ALL.len() as u32 * self.rounds()
    }

    pub(crate) fn most_unacknowledged(&self) -> u64 {
        (MAX_UNACKNOWLEDGED_BYTES / self.stored_bytes()).clamp(1, MAX_UNACKNOWLEDGED)
    }

    /// In one turn.
    pub(crate) fn most_bulk_records(&self) -> u64 {
        self.turn_bytes() / 8 * 7 / self.stored_bytes()
    }

    /// In one turn.
    pub(crate) fn most_lone_records(&self) -> u64 {
        self.turn_bytes() / 8 / self.lone_record_bytes()
    }

    fn turns(&self) -> u64 {
        u64::from(self.rounds()) * Mode::ALL.len() as u64
    }

    fn turn_bytes(&self) -> u64 {
        (u64::from(self.disk_mib) << 20) / self.turns()
    }

    fn stored_bytes(&self) -> u64 {
        u64::from(self.record_bytes) + RECORD_OVERHEAD_BYTES
    }

    fn lone_record_bytes(&self) -> u64 {
        self.stored_bytes() + BATCH_OVERHEAD_BYTES
    }
}
