//! Finds a listener's JAAS entry where Kafka does, and the users in it.

use std::fs;

use rules::settings::{Secret, Settings};
use security::sasl::{
    Mechanism,
    jaas::{Module, parse_file, parse_modules},
};

use crate::tls::Unfit;

const INLINE: &str = "sasl.jaas.config";
const FILE: &str = "semel.jaas.file";
const SECTION: &str = "KafkaServer";
const PLAIN_MODULE: &str = "org.apache.kafka.common.security.plain.PlainLoginModule";
const SCRAM_MODULE: &str = "org.apache.kafka.common.security.scram.ScramLoginModule";

/// Only PLAIN has any. `username` and `password` are how Kafka's brokers log in to each other, and make no user.
pub fn users(listener: &str, mechanism: Mechanism, settings: &Settings) -> Result<Vec<(String, Secret)>, Unfit> {
    let (setting, modules) = match (&settings.jaas_config, &settings.jaas_file) {
        (Some(text), _) => (INLINE, parse_modules(text.expose()).map_err(|error| error.to_string())),
        (None, Some(path)) => (FILE, section_in(path, listener).map_err(|cause| format!("{path}: {cause}"))),
        (None, None) => return Ok(Vec::new()),
    };
    let modules = modules.map_err(|cause| Unfit::new(setting, cause))?;
    if let Some(Module { class, .. }) = modules.iter().find(|it| it.class != PLAIN_MODULE && it.class != SCRAM_MODULE) {
        let cause = format!("it has the login module {class}. Only {PLAIN_MODULE} and {SCRAM_MODULE} are supported");
        return Err(Unfit::new(setting, cause));
    }
    let for_plain = modules.iter().filter(|module| mechanism == Mechanism::Plain && module.class == PLAIN_MODULE);
    let user = |(name, password): (&String, &String)| Some((name.strip_prefix("user_")?.into(), Secret::new(password)));
    // In a map the last wins, and in Kafka the first.
    Ok(for_plain.rev().flat_map(|module| &module.options).filter_map(user).collect())
}

fn section_in(path: &str, listener: &str) -> Result<Vec<Module>, String> {
    let bytes = fs::read(path).map_err(|error| error.to_string())?;
    let mut sections = parse_file(&String::from_utf8_lossy(&bytes)).map_err(|error| error.to_string())?;
    let own = format!("{}.{SECTION}", listener.to_ascii_lowercase());
    let section = sections.remove(&own).or_else(|| sections.remove(SECTION));
    section.ok_or_else(|| format!("it has no section {SECTION} or {own}"))
}
