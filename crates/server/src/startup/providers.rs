//! Fills in `${PROVIDER:PATH:KEY}`, for the three providers that come with Kafka.

use std::{collections::BTreeMap, path::Path};

use rules::settings::SettingError;

use super::{file, gathered::Gathered};
use crate::Error;

const PROVIDERS: &str = "config.providers";
const PACKAGE: &str = "org.apache.kafka.common.config.provider.";

#[derive(Clone, Copy)]
enum Provider {
    /// A file of properties.
    File,
    /// A folder with a file for each key.
    Directory,
    Environment,
}

pub fn substitute(gathered: &mut Gathered, variables: &BTreeMap<String, String>) -> Result<(), Error> {
    let providers = take_providers(gathered)?;
    for (name, value) in &mut gathered.values {
        let (mut filled, mut rest) = (String::new(), value.as_str());
        while let Some((before, after)) = rest.split_once("${")
            && let Some((reference, after)) = after.split_once('}')
        {
            let (provider, place) = reference.split_once(':').unwrap_or_default();
            filled += before;
            filled += &match providers.get(provider) {
                Some(provider) => provider.look_up(place, variables).map_err(|cause| {
                    SettingError::unfit(name, format!("refers to {reference:?}, which cannot be read: {cause}"))
                })?,
                None => format!("${{{reference}}}"),
            };
            rest = after;
        }
        *value = filled + rest;
    }
    Ok(())
}

/// By name. Their parameters only narrow what may be referred to, and here only the operator refers.
fn take_providers(gathered: &mut Gathered) -> Result<BTreeMap<String, Provider>, SettingError> {
    let listed = gathered.values.remove(PROVIDERS).unwrap_or_default();
    let mut providers = BTreeMap::new();
    for name in listed.split(',').map(str::trim).filter(|name| !name.is_empty()) {
        let setting = format!("{PROVIDERS}.{name}.class");
        let Some(class) = gathered.values.remove(&setting) else {
            return Err(SettingError::unfit(PROVIDERS, format!("lists a provider without a class. Add {setting:?}")));
        };
        let provider = match class.trim().strip_prefix(PACKAGE) {
            Some("FileConfigProvider") => Provider::File,
            Some("DirectoryConfigProvider") => Provider::Directory,
            Some("EnvVarConfigProvider") => Provider::Environment,
            _ => {
                let cause = "must be Kafka's FileConfigProvider, DirectoryConfigProvider or EnvVarConfigProvider";
                return Err(SettingError::unfit(&setting, cause));
            }
        };
        providers.insert(name.to_owned(), provider);
    }
    Ok(providers)
}

impl Provider {
    fn look_up(self, place: &str, variables: &BTreeMap<String, String>) -> Result<String, String> {
        let (path, key) = place.split_once(':').unwrap_or(("", place));
        let found = match self {
            Self::Environment => variables.get(key).cloned(),
            Self::Directory => Some(file::read_text(&Path::new(path).join(key))?),
            Self::File => {
                let properties = file::read(path.as_ref()).map_err(|error| error.to_string())?;
                properties.into_iter().rfind(|(_, name, _)| name == key).map(|(.., value)| value)
            }
        };
        found.ok_or_else(|| "there is no such key".into())
    }
}
