//! Passwords and keys, which no error, log or description may repeat.

use std::{fmt, sync::Arc};

use super::{
    COARSE_UNITS, Scope, find, is_about_security,
    per_listener::Prefixed,
    treatment::ignored_names,
    value::{Accepts, ValueType},
};

/// What is shown in a secret's place.
pub const HIDDEN: &str = "[hidden]";

#[derive(Clone, PartialEq, Eq)]
pub struct Secret(Arc<str>);

impl Secret {
    pub fn new(text: &str) -> Self {
        Self(text.into())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(HIDDEN)
    }
}

/// Any text, kept secret. Empty means none.
pub struct Password;

impl Accepts<Option<Secret>> for Password {
    fn value_type(&self) -> ValueType {
        ValueType::Password
    }

    fn parse(&self, text: &str) -> Result<Option<Secret>, String> {
        Ok((!text.is_empty()).then(|| Secret::new(text)))
    }

    fn show(&self, value: &Option<Secret>) -> String {
        value.as_ref().map_or("", |_| HIDDEN).into()
    }
}

/// Whether a broker setting's value must not be shown. As in Kafka, that holds for one that is not known.
pub fn is_secret(name: &str) -> bool {
    let name = Prefixed::parse(name).map_or(name, |prefixed| prefixed.setting);
    let definition = find(Scope::Broker, name).or_else(|| find(Scope::Topic, name));
    match definition {
        Some(definition) => definition.value_type == ValueType::Password,
        None => {
            let mut harmless = COARSE_UNITS.iter().map(|unit| unit.name).chain(ignored_names(Scope::Broker));
            is_about_security(name) || harmless.all(|known| known != name)
        }
    }
}
