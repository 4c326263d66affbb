//! Settings under Kafka's names, for the broker and per topic.

mod access;
mod login;
mod network;
mod per_listener;
mod secret;
mod table;
mod value;
mod without_meaning;

use std::collections::BTreeMap;

pub use login::{ClientCertificate, PEER_LISTENER};
pub use network::{DEFAULT_LISTENER, Endpoint, MAX_LISTENER_NAME_BYTES, MAX_LISTENERS, SecurityProtocol, parse_host};
pub use per_listener::{PerListener, Prefixed};
pub use secret::{HIDDEN, Password, Secret, is_secret};
pub use table::{DEFINITIONS, Settings};
pub(crate) use value::entries;
pub use value::{CleanupPolicy, List, Text, TimestampType, ValueType};
pub use without_meaning::{IGNORED, reason_to_ignore};

/// Settings as they were given, by name.
pub type Given = BTreeMap<String, String>;

/// How much of a name or value an error repeats.
const QUOTED_CHARS: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Broker,
    Topic,
}

pub struct Definition {
    pub broker_name: &'static str,
    /// Set if a topic can override it.
    pub topic_name: Option<&'static str>,
    pub value_type: ValueType,
    pub default: &'static str,
    pub documentation: &'static str,
    /// Fails with what it expected.
    set: fn(&mut Settings, &str) -> Result<(), String>,
    get: fn(&Settings) -> String,
}

impl Definition {
    pub fn name(&self, scope: Scope) -> Option<&'static str> {
        match scope {
            Scope::Broker => Some(self.broker_name),
            Scope::Topic => self.topic_name,
        }
    }

    pub fn value(&self, settings: &Settings) -> String {
        (self.get)(settings)
    }

    /// Whether the broker's settings name it, in any unit.
    pub fn is_in(&self, broker: &Given) -> bool {
        let aliases = COARSE_UNITS.iter().filter(|unit| unit.stands_for == self.broker_name).map(|unit| unit.name);
        aliases.chain([self.broker_name]).any(|name| broker.contains_key(name))
    }
}

/// A broker setting that gives another's milliseconds in a larger unit.
pub struct CoarseUnit {
    pub name: &'static str,
    pub stands_for: &'static str,
    milliseconds: i64,
}

/// As in Kafka, the finer unit wins.
pub const COARSE_UNITS: [CoarseUnit; 3] = [
    CoarseUnit { name: "log.retention.hours", stands_for: "log.retention.ms", milliseconds: 3_600_000 },
    CoarseUnit { name: "log.retention.minutes", stands_for: "log.retention.ms", milliseconds: 60_000 },
    CoarseUnit { name: "log.roll.hours", stands_for: "log.roll.ms", milliseconds: 3_600_000 },
];

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SettingError {
    #[error("there is no setting {name:?}. The nearest is {nearest}")]
    Unknown { name: String, nearest: &'static str },
    #[error("{name} cannot be {value:?}: it must be {expected}")]
    BadValue { name: String, value: String, expected: String },
    #[error("{lower} must not be above {upper}")]
    Crossed { lower: &'static str, upper: &'static str },
    /// The cause goes on from the name, and ends with the cure.
    #[error("{name} {cause}")]
    Unfit { name: String, cause: String },
}

impl SettingError {
    pub fn unfit(name: &str, cause: impl Into<String>) -> Self {
        Self::Unfit { name: name.into(), cause: cause.into() }
    }

    fn bad_value(name: &str, value: &str, expected: String) -> Self {
        let value = if is_secret(name) { HIDDEN } else { value };
        Self::BadValue { name: name.to_owned(), value: value.chars().take(QUOTED_CHARS).collect(), expected }
    }

    pub(crate) fn unknown(name: &str, scope: Scope) -> Self {
        let name: String = name.chars().take(QUOTED_CHARS).collect();
        let coarse = COARSE_UNITS.iter().map(|unit| unit.name).filter(|_| scope == Scope::Broker);
        let names = DEFINITIONS.iter().filter_map(|definition| definition.name(scope)).chain(coarse);
        // The commonest slip is a topic's name given to the broker, or the reverse.
        let broker_name = COARSE_UNITS.iter().find(|unit| unit.name == name).map_or(&*name, |unit| unit.stands_for);
        let counterpart = DEFINITIONS
            .iter()
            .find(|definition| definition.broker_name == broker_name || definition.topic_name == Some(&name))
            .and_then(|definition| definition.name(scope));
        let nearest =
            counterpart.or_else(|| names.min_by_key(|known| strsim::levenshtein(known, &name.to_lowercase())));
        Self::Unknown { name, nearest: nearest.expect("the table is not empty") }
    }
}

impl Settings {
    /// These settings with `given` on top. Names with a [`reason_to_ignore`] are passed over.
    pub fn with(&self, scope: Scope, given: &Given) -> Result<Self, SettingError> {
        let mut settings = self.clone();
        let coarse_units = if scope == Scope::Broker { &COARSE_UNITS[..] } else { &[] };
        for unit in coarse_units {
            if let Some(value) = given.get(unit.name) {
                let bad_value = |expected| SettingError::bad_value(unit.name, value, expected);
                let count: i32 = value.trim().parse().map_err(|_| bad_value("a whole number".into()))?;
                let milliseconds = (i64::from(count) * unit.milliseconds).max(-1).to_string();
                let definition = find(scope, unit.stands_for).expect("a unit stands for a setting");
                (definition.set)(&mut settings, &milliseconds).map_err(bad_value)?;
            }
        }
        for (name, value) in given {
            match find(scope, name) {
                Some(definition) => (definition.set)(&mut settings, value.trim())
                    .map_err(|expected| SettingError::bad_value(name, value, expected))?,
                None if coarse_units.iter().any(|unit| unit.name == name) => {}
                None if scope == Scope::Broker && settings.set_for_listener(name, value)? => {}
                None if reason_to_ignore(scope, name).is_some() => {}
                None => return Err(SettingError::unknown(name, scope)),
            }
        }
        settings.check_pairs()?;
        Ok(settings)
    }
}

pub(crate) fn find(scope: Scope, name: &str) -> Option<&'static Definition> {
    DEFINITIONS.iter().find(|definition| definition.name(scope) == Some(name))
}
