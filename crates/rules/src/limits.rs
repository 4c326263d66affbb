//! The bounds on what clients can make a shard or a partition remember.
//!
//! A leader checks them before it decides on something new. Applying never does, so a lowered limit loses nothing.

use wire::ErrorCode;

use crate::{Refusal, settings::Settings};

/// Clients show it to the application, and take it to mean that nothing was stored.
pub const PAST_LIMIT: ErrorCode = ErrorCode::POLICY_VIOLATION;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limit {
    most: usize,
    holder: &'static str,
    setting: &'static str,
    cure: &'static str,
}

impl Limit {
    pub fn groups(settings: &Settings) -> Self {
        Self {
            most: share_of(settings.max_groups, settings),
            holder: "coordinator shard",
            setting: "its share of semel.max.groups",
            cure: "Delete unused groups, lower offsets.retention.minutes",
        }
    }

    pub fn transactional_ids(settings: &Settings) -> Self {
        Self {
            most: share_of(settings.max_transactional_ids, settings),
            holder: "coordinator shard",
            setting: "its share of semel.max.transactional.ids",
            cure: "Reuse transactional ids, lower transactional.id.expiration.ms",
        }
    }

    pub fn producers(settings: &Settings) -> Self {
        Self {
            most: settings.max_producers as usize,
            holder: "partition",
            setting: "semel.max.producers.per.partition",
            cure: "Reuse producers, lower producer.id.expiration.ms",
        }
    }

    pub fn aborted_transactions(settings: &Settings) -> Self {
        Self {
            most: settings.max_aborted_transactions as usize,
            holder: "partition",
            setting: "semel.max.aborted.transactions.per.partition",
            cure: "Delete old records, lower the topic's retention.ms",
        }
    }

    pub(crate) fn has_room(self, held: usize) -> bool {
        held < self.most
    }

    /// Whether one more may join those that are held.
    pub(crate) fn check(self, held: usize) -> Result<(), Refusal> {
        if self.has_room(held) {
            return Ok(());
        }
        let Self { most, holder, setting, cure } = self;
        let message = format!("the {holder} has reached {setting}, which is {most}. {cure}, or raise the limit");
        Err(Refusal::new(PAST_LIMIT, message))
    }
}

fn share_of(total: i32, settings: &Settings) -> usize {
    (total as usize).div_ceil(settings.coordinator_shards as usize)
}
