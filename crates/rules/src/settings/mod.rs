//! Settings under Kafka's names, for the broker, a topic or a group.

mod access;
mod dynamic;
mod http;
mod login;
mod network;
mod pairs;
mod per_listener;
mod secret;
mod table;
mod treatment;
mod unsupported;
mod value;
mod without_meaning;

use std::collections::BTreeMap;

pub use dynamic::is_dynamic;
pub use login::{ClientCertificate, PEER_LISTENER};
pub use network::{DEFAULT_LISTENER, Endpoint, MAX_LISTENER_NAME_BYTES, MAX_LISTENERS, SecurityProtocol, parse_host};
pub use per_listener::{PerListener, Prefixed};
pub use secret::{HIDDEN, Password, Secret, is_secret};
pub use table::{DEFINITIONS, Settings};
pub use treatment::{Treatment, reason_to_ignore, treatment};
pub use unsupported::{UNSUPPORTED, is_about_security};
pub(crate) use value::entries;
pub use value::{CleanupPolicy, List, Text, TimestampType, ValueType};
pub use without_meaning::IGNORED;

/// Settings as they were given, by name.
pub type Given = BTreeMap<String, String>;

/// How much of a name or value an error repeats.
const QUOTED_CHARS: usize = 100;
/// Those that a group can override, under the same names less `group.`.
const OF_GROUPS: [&str; 2] = ["group.consumer.session.timeout.ms", "group.consumer.heartbeat.interval.ms"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Broker,
    Topic,
    Group,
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
    normalise: fn(&str) -> Option<String>,
}

impl Definition {
    pub fn name(&self, scope: Scope) -> Option<&'static str> {
        match scope {
            Scope::Broker => Some(self.broker_name),
            Scope::Topic => self.topic_name,
            Scope::Group => self.broker_name.strip_prefix("group.").filter(|_| OF_GROUPS.contains(&self.broker_name)),
        }
    }

    pub fn value(&self, settings: &Settings) -> String {
        (self.get)(settings)
    }

    /// A value that was accepted, as it is shown.
    pub fn normalised(&self, text: &str) -> String {
        (self.normalise)(text.trim()).unwrap_or_default()
    }
}

/// A broker setting that gives another's milliseconds in a larger unit.
pub struct CoarseUnit {
    pub name: &'static str,
    pub stands_for: &'static str,
    /// The default of the setting that it stands for, if Kafka gives that in this unit.
    pub default: Option<&'static str>,
    milliseconds: i64,
}

impl CoarseUnit {
    pub fn in_milliseconds(&self, count: &str) -> Option<String> {
        Some((i64::from(count.trim().parse::<i32>().ok()?) * self.milliseconds).max(-1).to_string())
    }
}

/// As in Kafka, the finer unit wins.
pub const COARSE_UNITS: [CoarseUnit; 3] = [
    CoarseUnit {
        name: "log.retention.hours",
        stands_for: "log.retention.ms",
        default: Some("168"),
        milliseconds: 3_600_000,
    },
    CoarseUnit { name: "log.retention.minutes", stands_for: "log.retention.ms", default: None, milliseconds: 60_000 },
    CoarseUnit { name: "log.roll.hours", stands_for: "log.roll.ms", default: Some("168"), milliseconds: 3_600_000 },
];

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SettingError {
    #[error("there is no setting {name:?}. The nearest is {nearest}")]
    Unknown { name: String, nearest: &'static str },
    #[error("{} cannot be {value:?}: it must be {expected}", name.escape_debug())]
    BadValue { name: String, value: String, expected: String },
    #[error("{lower} must not be above {upper}")]
    Crossed { lower: &'static str, upper: &'static str },
    /// The cause goes on from the name, and ends with the cure.
    #[error("{} {cause}", name.escape_debug())]
    Unfit { name: String, cause: String },
}

impl SettingError {
    pub fn unfit(name: &str, cause: impl Into<String>) -> Self {
        Self::Unfit { name: name.chars().take(QUOTED_CHARS).collect(), cause: cause.into() }
    }

    fn bad_value(name: &str, value: &str, mut expected: String) -> Self {
        if value.trim().starts_with(['"', '\'']) {
            expected += ", without the quotation marks";
        }
        let value = if is_secret(name) { HIDDEN } else { value };
        Self::BadValue { name: name.to_owned(), value: value.chars().take(QUOTED_CHARS).collect(), expected }
    }

    pub fn unknown(name: &str, scope: Scope) -> Self {
        Self::Unknown { name: name.chars().take(QUOTED_CHARS).collect(), nearest: nearest(name, scope) }
    }

    /// The broker's settings that it is about.
    pub fn names(&self) -> Vec<&str> {
        let of_broker = |name| find(Scope::Topic, name).map_or(name, |definition| definition.broker_name);
        match self {
            Self::Unknown { name, .. } | Self::BadValue { name, .. } | Self::Unfit { name, .. } => vec![name],
            Self::Crossed { lower, upper } => vec![of_broker(*lower), of_broker(*upper)],
        }
    }
}

/// The setting that was most likely meant.
pub fn nearest(name: &str, scope: Scope) -> &'static str {
    let name = Prefixed::parse(name).map_or(name, |prefixed| prefixed.setting);
    let name = name.chars().take(QUOTED_CHARS).collect::<String>().to_lowercase();
    let coarse = COARSE_UNITS.iter().map(|unit| unit.name).filter(|_| scope == Scope::Broker);
    let names = DEFINITIONS.iter().filter_map(|definition| definition.name(scope)).chain(coarse);
    // The commonest slip is a topic's name given to the broker, or the reverse.
    let broker_name = COARSE_UNITS.iter().find(|unit| unit.name == name).map_or(&*name, |unit| unit.stands_for);
    let counterpart = DEFINITIONS
        .iter()
        .find(|definition| definition.broker_name == broker_name || definition.topic_name == Some(&name))
        .and_then(|definition| definition.name(scope));
    let closest = || names.chain(treatment::ignored_names(scope)).min_by_key(|known| strsim::levenshtein(known, &name));
    counterpart.or_else(closest).expect("the table is not empty")
}

impl Settings {
    /// These settings with `given` on top. Names that have no effect are passed over.
    pub fn with(&self, scope: Scope, given: &Given) -> Result<Self, SettingError> {
        let settings = self.under(scope, given)?;
        settings.check_pairs().map(|()| settings)
    }

    /// Like [`Self::with`], for what was accepted once. What lies below it may have changed since, to contradict it.
    pub fn under(&self, scope: Scope, given: &Given) -> Result<Self, SettingError> {
        let mut settings = self.clone();
        let coarse_units = if scope == Scope::Broker { &COARSE_UNITS[..] } else { &[] };
        for unit in coarse_units {
            if let Some(value) = given.get(unit.name) {
                let bad_value = |expected| SettingError::bad_value(unit.name, value, expected);
                let milliseconds = unit.in_milliseconds(value).ok_or_else(|| bad_value("a whole number".into()))?;
                let definition = find(scope, unit.stands_for).expect("a unit stands for a setting");
                (definition.set)(&mut settings, &milliseconds).map_err(bad_value)?;
            }
        }
        for (name, value) in given {
            match find(scope, name) {
                Some(definition) => (definition.set)(&mut settings, value.trim())
                    .map_err(|expected| SettingError::bad_value(name, value, expected))?,
                None if scope == Scope::Broker && settings.set_for_listener(name, value)? => {}
                None => match treatment(scope, name, value) {
                    Treatment::Honoured | Treatment::NoEffect(_) => {}
                    Treatment::Refused(reason) => {
                        return Err(SettingError::unfit(
                            name,
                            format!("cannot be honoured, because {reason}. Remove it"),
                        ));
                    }
                    Treatment::Unknown => return Err(SettingError::unknown(name, scope)),
                },
            }
        }
        Ok(settings)
    }
}

pub fn find(scope: Scope, name: &str) -> Option<&'static Definition> {
    DEFINITIONS.iter().find(|definition| definition.name(scope) == Some(name))
}
