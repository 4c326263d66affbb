//! Settings for one listener, `listener.name.NAME.SETTING`, and for one SASL mechanism on it.

use std::{collections::BTreeMap, sync::Arc};

use super::{Scope, Secret, SettingError, Settings, find};

const PREFIX: &str = "listener.name.";
const MECHANISMS: [&str; 5] = ["plain", "scram-sha-256", "scram-sha-512", "gssapi", "oauthbearer"];

/// The parts of a name such as `listener.name.public.plain.sasl.jaas.config`.
pub struct Prefixed<'a> {
    pub listener: &'a str,
    pub mechanism: Option<&'a str>,
    pub setting: &'a str,
}

impl<'a> Prefixed<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        let (listener, rest) = name.strip_prefix(PREFIX)?.split_once('.')?;
        let is_mechanism = |word: &str| MECHANISMS.iter().any(|known| known.eq_ignore_ascii_case(word));
        Some(match rest.split_once('.').filter(|(word, _)| is_mechanism(word)) {
            Some((mechanism, setting)) => Self { listener, mechanism: Some(mechanism), setting },
            None => Self { listener, mechanism: None, setting: rest },
        })
    }

    /// Whether the setting may have this prefix.
    pub fn fits(&self) -> bool {
        let of_mechanism = self.setting.starts_with("sasl.") || self.setting == "connections.max.reauth.ms";
        let of_listener = self.setting.starts_with("ssl.")
            || ["principal.builder.class", "max.connections", "max.connection.creation.rate"].contains(&self.setting);
        of_mechanism || of_listener && self.mechanism.is_none()
    }
}

/// By their full names. Each was checked when it was added.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PerListener(Arc<BTreeMap<String, Secret>>);

impl PerListener {
    /// The listeners that have settings of their own, each with the full name of one.
    pub fn listeners(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.keys().filter_map(|name| Some((Prefixed::parse(name)?.listener, name.as_str())))
    }
}

impl Settings {
    /// Those in force for connections to this listener.
    pub fn of_listener(&self, listener: &str) -> Self {
        self.overridden(listener, None)
    }

    /// Those in force for a login with this SASL mechanism on this listener.
    pub fn of_mechanism(&self, listener: &str, mechanism: &str) -> Self {
        self.of_listener(listener).overridden(listener, Some(mechanism))
    }

    fn overridden(&self, listener: &str, mechanism: Option<&str>) -> Self {
        let mut settings = self.clone();
        let lower = |mechanism: Option<&str>| mechanism.map(str::to_ascii_lowercase);
        for (name, value) in self.per_listener.0.iter() {
            let prefixed = Prefixed::parse(name).expect("only prefixed names are kept");
            if prefixed.listener.eq_ignore_ascii_case(listener) && lower(prefixed.mechanism) == lower(mechanism) {
                let definition = find(Scope::Broker, prefixed.setting).expect("only known names are kept");
                (definition.set)(&mut settings, value.expose()).expect("only fit values are kept");
            }
        }
        settings
    }

    /// False if the name is not that of a setting under a listener's prefix.
    pub(super) fn set_for_listener(&mut self, name: &str, value: &str) -> Result<bool, SettingError> {
        let prefixed = Prefixed::parse(name).filter(Prefixed::fits);
        let Some(definition) = prefixed.and_then(|prefixed| find(Scope::Broker, prefixed.setting)) else {
            return Ok(false);
        };
        (definition.set)(&mut self.clone(), value.trim())
            .map_err(|expected| SettingError::bad_value(name, value, expected))?;
        Arc::make_mut(&mut self.per_listener.0).insert(name.to_ascii_lowercase(), Secret::new(value.trim()));
        Ok(true)
    }
}
