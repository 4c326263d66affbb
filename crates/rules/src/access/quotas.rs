//! The rates that users and client ids are held to, and which of them applies to a caller.

use std::{collections::BTreeMap, sync::Arc};

use rpds::RedBlackTreeMapSync;
use serde::{Deserialize, Serialize};
use wire::ErrorCode;

use super::{MAX_TEXT_BYTES, Principal};
use crate::Refusal;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum QuotaKey {
    ProducedBytesPerSecond,
    FetchedBytesPerSecond,
    ProducerIdsPerHour,
}

impl QuotaKey {
    const EVERY: [Self; 3] = [Self::ProducedBytesPerSecond, Self::FetchedBytesPerSecond, Self::ProducerIdsPerHour];

    pub fn name(self) -> &'static str {
        match self {
            Self::ProducedBytesPerSecond => "producer_byte_rate",
            Self::FetchedBytesPerSecond => "consumer_byte_rate",
            Self::ProducerIdsPerHour => "producer_ids_rate",
        }
    }
}

/// The user or the client id of a quota.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Party {
    /// All of them share the quota.
    #[default]
    Unspecified,
    /// Each that has no quota by name gets this one to itself.
    Default,
    Named(Arc<str>),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct QuotaEntity {
    pub user: Party,
    pub client_id: Party,
}

impl QuotaEntity {
    pub fn text_bytes(&self) -> usize {
        let bytes = |party: &Party| if let Party::Named(name) = party { name.len() } else { 0 };
        bytes(&self.user) + bytes(&self.client_id)
    }
}

/// `None` removes a quota.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct QuotaChange {
    pub entity: QuotaEntity,
    pub rates: BTreeMap<QuotaKey, Option<u64>>,
}

impl QuotaChange {
    pub fn new<'a>(entity: QuotaEntity, asked: impl Iterator<Item = (&'a str, Option<f64>)>) -> Result<Self, Refusal> {
        let invalid = |message: String| Err(Refusal::new(ErrorCode::INVALID_REQUEST, message));
        if entity == QuotaEntity::default() {
            return invalid("a quota is for a user, a client id or both".into());
        }
        let is_unfit =
            |party: &Party| matches!(party, Party::Named(name) if !(1..=MAX_TEXT_BYTES).contains(&name.len()));
        if is_unfit(&entity.user) || is_unfit(&entity.client_id) {
            return invalid(format!("the name of a user or a client id has 1 to {MAX_TEXT_BYTES} bytes"));
        }
        let mut rates = BTreeMap::new();
        for (name, rate) in asked {
            let Some(key) = QuotaKey::EVERY.into_iter().find(|key| key.name() == name) else {
                let known = QuotaKey::EVERY.map(QuotaKey::name).join(", ");
                return invalid(format!("the quota {name:.100} is not enforced here. These are: {known}"));
            };
            if rate.is_some_and(|rate| !(1.0..=i64::MAX as f64).contains(&rate) || rate.fract() != 0.0) {
                return invalid(format!("{name} must be a whole number above 0"));
            }
            if key == QuotaKey::ProducerIdsPerHour && entity.client_id != Party::Unspecified {
                return invalid(format!("{name} is for a user alone, since a client chooses its own id"));
            }
            if rates.insert(key, rate.map(|rate| rate as u64)).is_some() {
                return invalid(format!("the request names {name} twice"));
            }
        }
        Ok(Self { entity, rates })
    }
}

/// The quota that applies to a caller. Callers share it unless they differ in what it is per.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Quota {
    pub rate: u64,
    pub is_per_user: bool,
    pub is_per_client_id: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quotas(RedBlackTreeMapSync<QuotaEntity, BTreeMap<QuotaKey, u64>>);

impl Quotas {
    pub fn count(&self) -> usize {
        self.0.size()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&QuotaEntity, &BTreeMap<QuotaKey, u64>)> {
        self.0.iter()
    }

    pub fn apply(&mut self, QuotaChange { entity, rates: changes }: &QuotaChange) {
        let mut rates = self.0.get(entity).cloned().unwrap_or_default();
        rates.retain(|key, _| !changes.contains_key(key));
        rates.extend(changes.iter().filter_map(|(key, rate)| Some((*key, (*rate)?))));
        if rates.is_empty() {
            self.0.remove_mut(entity);
        } else {
            self.0.insert_mut(entity.clone(), rates);
        }
    }

    /// As in Kafka, the more specific user wins, and then the more specific client id.
    pub fn find(&self, key: QuotaKey, principal: &Principal, client_id: &str) -> Option<Quota> {
        if self.0.is_empty() {
            return None;
        }
        let by_precedence = |name: &str| [Party::Named(name.into()), Party::Default, Party::Unspecified];
        let client_ids = by_precedence(client_id);
        by_precedence(principal.name()).into_iter().find_map(|user| {
            client_ids.iter().find_map(|client_id| {
                let rates = self.0.get(&QuotaEntity { user: user.clone(), client_id: client_id.clone() })?;
                Some(Quota {
                    rate: *rates.get(&key)?,
                    is_per_user: user != Party::Unspecified,
                    is_per_client_id: *client_id != Party::Unspecified,
                })
            })
        })
    }
}
