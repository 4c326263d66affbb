//! Holds a caller to its byte rates, and to its rate of new producer ids.

use std::time::Duration;

use node::View;
use rules::{
    ProducerId,
    access::{Account, Quota, QuotaKey, Rate},
};

use super::Peer;
use crate::clock::now_ms;

const SECOND_MS: u64 = 1000;
const HOUR_MS: u64 = 3_600_000;

/// A caller's share of one quota.
#[derive(Clone, Copy)]
pub struct Allowance<'a> {
    peer: &'a Peer,
    account: Account,
    rate: Rate,
}

/// What makes a node keep state for a producer.
#[derive(Hash, Clone, Copy)]
pub enum ProducerName<'a> {
    Id(ProducerId),
    TransactionalId(&'a str),
}

impl Peer {
    /// Leaves its requests unread for a time, and returns that as `throttle_time_ms`.
    pub(super) fn hold_off(&self, time: Duration) -> i32 {
        let throttle_time_ms = self.mute.extend(time);
        if throttle_time_ms > 0 {
            self.connection.gaps().muted(now_ms() + i64::from(throttle_time_ms));
        }
        throttle_time_ms
    }

    pub(super) fn byte_allowance(&self, view: &View, key: QuotaKey, client_id: Option<&str>) -> Option<Allowance<'_>> {
        let client_id = client_id.unwrap_or_default();
        let quota = view.catalog.access().quotas.find(key, &self.principal, client_id).filter(|_| !self.is_console)?;
        let settings = &self.broker.settings;
        let burst_seconds = (settings.quota_windows as u64 - 1).max(1) * settings.quota_window_seconds as u64;
        let rate = Rate { amount: quota.rate, period_ms: SECOND_MS, burst_ms: burst_seconds.saturating_mul(SECOND_MS) };
        Some(self.allowance(key, quota, client_id, rate))
    }

    pub(super) fn producer_allowance(&self, view: &View) -> Option<Allowance<'_>> {
        let key = QuotaKey::ProducerIdsPerHour;
        let of_node = u64::try_from(self.broker.settings.producer_ids_per_hour).ok();
        let of_node = of_node.map(|rate| Quota { rate, is_per_user: true, is_per_client_id: false });
        let quota = view.catalog.access().quotas.find(key, &self.principal, "").or(of_node)?;
        Some(self.allowance(key, quota, "", Rate { amount: quota.rate, period_ms: HOUR_MS, burst_ms: HOUR_MS }))
    }

    fn allowance(&self, key: QuotaKey, quota: Quota, client_id: &str, rate: Rate) -> Allowance<'_> {
        let throttles = &self.broker.throttles;
        let user = throttles.hash((key, quota.is_per_user.then_some(&self.principal)));
        let account = Account { user, client_id: throttles.hash(quota.is_per_client_id.then_some(client_id)) };
        Allowance { peer: self, account, rate }
    }
}

impl Allowance<'_> {
    /// Mutes the connection for as long as the caller is over its rate, and returns that as `throttle_time_ms`.
    pub fn charge(self, bytes: usize) -> i32 {
        let broker = &self.peer.broker;
        let throttle_time_ms = self.peer.hold_off(broker.throttles.charge(self.account, self.rate, bytes as u64));
        if throttle_time_ms > 0 {
            broker.engine.observer.counts.throttled.add(1);
        }
        throttle_time_ms
    }

    /// The most that a fetch should return. A connection that has sat out a mute has its turn even if others have run
    /// up the debt again, and a new one has not.
    pub fn fetch_bytes(self) -> Option<usize> {
        let is_in_debt = !self.peer.broker.throttles.charge(self.account, self.rate, 0).is_zero();
        (!is_in_debt || self.peer.mute.has_ever_applied()).then_some(self.rate.burst() as usize)
    }

    /// Counts a producer unless it is counted already, or `is_live` finds that it has state. The error is how long
    /// it takes until there is room for another.
    pub async fn admit(
        self,
        producer: ProducerName<'_>,
        is_live: impl Future<Output = Option<bool>>,
    ) -> Result<(), Duration> {
        let (throttles, hash) = (&self.peer.broker.throttles, self.hash(producer));
        if throttles.knows_producer(hash) {
            return Ok(());
        }
        match is_live.await {
            // This node does not lead there, and will say so.
            None => return Ok(()),
            Some(true) => {}
            Some(false) => self.admit_unnamed()?,
        }
        throttles.remember_producer(hash);
        Ok(())
    }

    /// For a producer that has yet to get its id.
    pub fn admit_unnamed(self) -> Result<(), Duration> {
        let Peer { broker, principal, address, .. } = self.peer;
        broker.throttles.take_one(self.account, self.rate).inspect_err(|_| {
            let message = format!(
                "holding back new producers, since the principal is past its {} ids an hour. Reuse producers, or raise \
                 semel.producer.ids.per.hour or the quota producer_ids_rate",
                self.rate.amount
            );
            broker.denials.log(principal, *address, message);
            broker.engine.observer.counts.held_back_producers.add(1);
        })
    }

    pub fn remember(self, id: ProducerId) {
        self.peer.broker.throttles.remember_producer(self.hash(ProducerName::Id(id)));
    }

    fn hash(self, producer: ProducerName) -> u64 {
        self.peer.broker.throttles.hash((self.account.user, producer))
    }
}
