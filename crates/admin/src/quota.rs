//! `semel quota`. Kafka's own tool refuses the names that it does not know, such as Semel's bound on producer ids.

use std::fmt;

use serde::Serialize;
use wire::{
    Float64,
    messages::{alter_client_quotas::*, describe_client_quotas::*},
};

use crate::{
    Client, Error,
    table::write_table,
    words::{count, list as joined},
};

/// Stands for each user, or each client id, that has no quota of its own.
const EACH: &str = "*";

#[derive(Serialize)]
pub struct Quotas {
    pub quotas: Vec<Quota>,
}

#[derive(Serialize)]
pub struct Quota {
    #[serde(flatten)]
    pub holder: Holder,
    pub name: String,
    pub value: f64,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Holder {
    pub user: Option<String>,
    pub client_id: Option<String>,
}

pub fn list(client: &mut Client) -> Result<Quotas, Error> {
    let described = client.persist(|client| client.call(&DescribeClientQuotasRequest::default()))?;
    Error::unless_none(described.error_code, &described.error_message)?;
    let mut quotas = Vec::new();
    for EntryData { entity, values } in described.entries.unwrap_or_default() {
        let part = |kind| entity.iter().find(|part| part.entity_type == kind);
        let [user, client_id] =
            [USER, CLIENT_ID].map(|kind| Some(part(kind)?.entity_name.as_deref().unwrap_or(EACH).to_owned()));
        let holder = Holder { user, client_id };
        let quota = |found: ValueData| Quota { holder: holder.clone(), name: found.key, value: found.value.get() };
        quotas.extend(values.into_iter().filter(|_| part(IP).is_none()).map(quota));
    }
    quotas.sort_by(|one, other| (&one.holder, &one.name).cmp(&(&other.holder, &other.name)));
    Ok(Quotas { quotas })
}

/// A quota without a value is removed.
pub fn alter(client: &mut Client, holder: Holder, changes: Vec<(String, Option<f64>)>) -> Result<String, Error> {
    let part = |(kind, name): (&str, Option<String>)| {
        Some(EntityData { entity_type: kind.into(), entity_name: Some(name?).filter(|name| name != EACH) })
    };
    let entity = [(USER, holder.user), (CLIENT_ID, holder.client_id)].into_iter().filter_map(part).collect();
    let done = format!("Changed {}.", count(changes.len(), "quota"));
    let op = |(key, value): (String, Option<f64>)| OpData {
        key,
        value: Float64::new(value.unwrap_or(0.0)),
        remove: value.is_none(),
    };
    let entries = vec![Alteration { entity, ops: changes.into_iter().map(op).collect() }];
    for altered in client.call(&AlterClientQuotasRequest { entries, validate_only: false })?.entries {
        Error::unless_none(altered.error_code, &altered.error_message)?;
    }
    Ok(done)
}

impl fmt::Display for Quotas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |Quota { holder, name, value }: &Quota| {
            [joined(&holder.user), joined(&holder.client_id), name.clone(), value.to_string()]
        };
        write_table(f, ["USER", "CLIENT ID", "QUOTA", "VALUE"], self.quotas.iter().map(row))
    }
}
