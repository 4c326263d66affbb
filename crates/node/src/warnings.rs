//! Tells the operator that a limit turns clients away, without a line for each request.

use std::{borrow::Cow, collections::BTreeMap, fmt::Arguments};

use rules::Refusal;

const QUIET_MS: i64 = 60_000;

#[derive(Default)]
pub struct Warnings {
    /// By message, of which each limit has one.
    quiet_until_ms: BTreeMap<Cow<'static, str>, i64>,
}

impl Warnings {
    pub fn past_limit(&mut self, what: Arguments<'_>, refusal: &Refusal, steady_ms: i64) {
        if self.quiet_until_ms.get(&refusal.message).is_none_or(|until_ms| *until_ms <= steady_ms) {
            self.quiet_until_ms.insert(refusal.message.clone(), steady_ms + QUIET_MS);
            tracing::warn!("refusing {what}, because {}", refusal.message);
        }
    }
}
