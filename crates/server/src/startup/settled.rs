//! Brings a [`Config`]'s fields and its settings to agree, and tells of the settings that are of no use.

use std::{path::Path, sync::Arc};

use rules::settings::{COARSE_UNITS, DEFAULT_LISTENER, PEER_LISTENER, Scope, SettingError, Settings};
use store::{FileSystem, Store};

use crate::{Config, Error, broker::log_ignored};

/// A setting replaces the field that says the same. A field becomes a setting, so that DescribeConfigs shows it.
pub fn settle(mut config: Config) -> Result<(Config, Settings), SettingError> {
    let given = Settings::default().with(Scope::Broker, &config.settings)?;
    config.node_id = match (given.node_id, given.broker_id) {
        (-1, -1) => config.node_id,
        (id, -1) | (-1, id) => id,
        (id, same) if id == same => id,
        _ => return Err(SettingError::unfit("broker.id", "differs from node.id. Remove it")),
    };
    if let Some(first) = directories(&given).first() {
        config.data_dir = first.into();
    }
    for name in ["node.id", "broker.id"] {
        config.settings.insert(name.into(), config.node_id.to_string());
    }
    if directories(&given).is_empty() {
        let absolute = std::path::absolute(&config.data_dir).unwrap_or_else(|_| config.data_dir.clone());
        config.settings.insert("log.dirs".into(), absolute.to_string_lossy().into());
    }
    if given.listeners.is_empty() {
        config.settings.insert("listeners".into(), format!("{DEFAULT_LISTENER}://{}", config.listen));
    }
    let mut settings = Settings::default().with(Scope::Broker, &config.settings)?;
    if directories(&given).is_empty() {
        // A comma in this path does not make it two.
        settings.log_dirs = vec![config.settings["log.dirs"].clone()];
    }
    Ok((config, settings))
}

fn directories(settings: &Settings) -> &[String] {
    if settings.log_dirs.is_empty() { &settings.log_dir } else { &settings.log_dirs }
}

/// Kafka's data in any of them means that the operator expects Semel to read it.
pub fn check_spare_directories(settings: &Settings) -> Result<(), Error> {
    for spare in directories(settings).iter().skip(1).map(Path::new).filter(|spare| spare.is_dir()) {
        if let Err(error @ store::Error::KafkaData { .. }) =
            FileSystem::lock(spare).and_then(|disk| Store::peek(Arc::new(disk)))
        {
            return Err(error.into());
        }
    }
    Ok(())
}

pub fn log_unused(config: &Config, settings: &Settings, has_peers: bool) {
    let given = &config.settings;
    log_ignored(Scope::Broker, given);
    let no_effect = |name: &str, reason: String| tracing::warn!("{name} has no effect, because {reason}");
    if let [first, spare @ ..] = directories(settings)
        && !spare.is_empty()
    {
        tracing::warn!("a node has one data directory, so everything goes to {first:?} and nothing to {spare:?}");
    }
    if !settings.log_dir.is_empty() && !settings.log_dirs.is_empty() {
        no_effect("log.dir", "log.dirs is given too".into());
    }
    for (position, unit) in COARSE_UNITS.iter().enumerate().filter(|(_, unit)| given.contains_key(unit.name)) {
        let finer = COARSE_UNITS[position + 1..].iter().filter(|other| other.stands_for == unit.stands_for);
        if let Some(finer) =
            finer.map(|other| other.name).chain([unit.stands_for]).rfind(|name| given.contains_key(*name))
        {
            no_effect(unit.name, format!("{finer} is given too"));
        }
    }
    for (listener, name) in settings.per_listener.listeners() {
        let known = settings.listeners.iter().map(|one| &one.listener).chain(&settings.controller_listeners);
        if !known.map(String::as_str).chain([PEER_LISTENER]).any(|known| known.eq_ignore_ascii_case(listener)) {
            no_effect(&name.escape_debug().to_string(), "no listener has that name".into());
        }
    }
    if !has_peers && !settings.controller_listeners.is_empty() {
        no_effect("controller.listener.names", "a node that is alone opens no port for its controller".into());
    }
}
