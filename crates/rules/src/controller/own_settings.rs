//! Checks the settings that a topic, a broker or a group has of its own, and works out what a change leaves of them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wire::ErrorCode;

use crate::{
    Refusal,
    settings::{self, Given, Scope, SettingError, Settings, Treatment, ValueType, entries},
};

const MAX_VALUE_BYTES: usize = 1024;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum SettingChanges {
    /// Settings that are not named stay as they are.
    Each(BTreeMap<String, SettingChange>),
    /// Settings that are not named return to the broker's values.
    All(Given),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum SettingChange {
    Set(String),
    /// Back to the broker's value.
    Delete,
    /// Entries for a list, with commas between them.
    Append(String),
    Subtract(String),
}

impl SettingChanges {
    /// Its own settings afterwards.
    pub(super) fn applied_to(self, scope: Scope, own: &Given, broker: &Settings) -> Result<Given, Refusal> {
        let changed = match self {
            Self::All(given) => given,
            Self::Each(changes) => {
                let mut changed = own.clone();
                for (name, change) in changes {
                    match change.value_of(scope, &name, own, broker)? {
                        Some(value) => changed.insert(name, value),
                        None => changed.remove(&name),
                    };
                }
                changed
            }
        };
        check(scope, &changed, broker).map(|()| changed)
    }
}

impl SettingChange {
    fn value_of(self, scope: Scope, name: &str, own: &Given, broker: &Settings) -> Result<Option<String>, Refusal> {
        let (operand, adds) = match self {
            Self::Set(value) => return Ok(Some(value)),
            Self::Delete => return Ok(None),
            Self::Append(operand) => (operand, true),
            Self::Subtract(operand) => (operand, false),
        };
        let list = settings::find(scope, name).filter(|definition| definition.value_type == ValueType::List);
        let list = list.ok_or_else(|| not_a_list(scope, name))?;
        check_length(name, &operand)?;
        let in_force = own.get(name).cloned().unwrap_or_else(|| list.value(broker));
        let mut kept = Vec::from_iter(entries(&in_force));
        for entry in entries(&operand) {
            let is_same = |other: &&str| other.eq_ignore_ascii_case(entry);
            if !adds {
                kept.retain(|other| !is_same(other));
            } else if !kept.iter().any(is_same) {
                kept.push(entry);
            }
        }
        Ok(Some(kept.join(",")))
    }
}

fn not_a_list(scope: Scope, name: &str) -> Refusal {
    match settings::treatment(scope, name, "") != Treatment::Unknown {
        true => invalid(format!("{name} is not a list, so it can only be set or deleted")),
        false => invalid(SettingError::unknown(name, scope).to_string()),
    }
}

pub(super) fn check(scope: Scope, own: &Given, broker: &Settings) -> Result<(), Refusal> {
    // Kafka has this other code for a broker's.
    let code = if scope == Scope::Broker { ErrorCode::INVALID_REQUEST } else { ErrorCode::INVALID_CONFIG };
    broker.with(scope, own).map_err(|error| Refusal::new(code, error.to_string()))?;
    own.iter().try_for_each(|(name, value)| check_length(name, value))
}

fn check_length(name: &str, value: &str) -> Result<(), Refusal> {
    match value.len() {
        ..=MAX_VALUE_BYTES => Ok(()),
        _ => Err(invalid(format!("the value of {name} is over {MAX_VALUE_BYTES} bytes"))),
    }
}

fn invalid(message: String) -> Refusal {
    Refusal::new(ErrorCode::INVALID_CONFIG, message)
}
