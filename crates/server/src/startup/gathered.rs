//! Settings as they were given, and where each came from.

use std::{collections::BTreeMap, fmt, path::PathBuf};

use rules::settings::{Given, Prefixed, SettingError};

use crate::Error;

#[derive(Debug, Clone)]
pub enum Origin {
    File { path: PathBuf, line: usize },
    Variable(String),
    Flag(&'static str),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File { path, line } => write!(f, "{}, line {line}", path.display().to_string().escape_debug()),
            Self::Variable(name) => write!(f, "the variable {}", name.escape_debug()),
            Self::Flag(flag) => f.write_str(flag),
        }
    }
}

/// Where each setting was given.
#[derive(Debug, Default)]
pub struct Origins(BTreeMap<String, Origin>);

impl Origins {
    /// Adds to an error about settings where they were given.
    pub fn locate(&self, error: Error) -> Error {
        let Error::Setting(cause) = error else { return error };
        let mut origins = Vec::new();
        for name in cause.names() {
            let is_meant = |given: &str| Prefixed::parse(given).map_or(given, |it| it.setting) == name || given == name;
            let meant = self.0.iter().filter(|(given, _)| is_meant(given));
            origins.extend(meant.map(|(_, origin)| origin.to_string()));
        }
        origins.dedup();
        if origins.is_empty() { cause.into() } else { Error::GivenSetting { origin: origins.join(" and "), cause } }
    }
}

#[derive(Default)]
pub struct Gathered {
    pub values: Given,
    pub origins: Origins,
}

impl Gathered {
    pub fn set(&mut self, name: &str, value: String, origin: Origin) {
        self.values.insert(name.into(), value);
        self.origins.0.insert(name.into(), origin);
    }

    pub fn origin(&self, name: &str) -> Option<&Origin> {
        self.origins.0.get(name)
    }

    pub fn is_from_flag(&self, name: &str) -> bool {
        matches!(self.origin(name), Some(Origin::Flag(_)))
    }

    /// Drops what the file or a variable gave for them.
    pub fn yield_to_flag(&mut self, names: &[&str]) {
        for name in names {
            if !self.is_from_flag(name) {
                self.values.remove(*name);
                self.origins.0.remove(*name);
            }
        }
    }

    /// For a value that cannot even be gathered.
    pub fn fault(origin: &Origin, name: &str, cause: String) -> Error {
        Error::GivenSetting { origin: origin.to_string(), cause: SettingError::unfit(name, cause) }
    }
}
