//! Lays `--listen` and `--advertise` over the listeners of a file or a variable.
//!
//! They move the first listener for clients. It keeps its name, and with that its protocol and its certificate.

use rules::settings::{Endpoint, Given, Scope, SettingError, Settings};

use super::gathered::{Gathered, Origin};
use crate::Address;

const LISTENERS: &str = "listeners";
const ADVERTISED: &str = "advertised.listeners";
const KAFKAS_LISTENERS: &str = "PLAINTEXT://:9092";

pub fn apply(
    gathered: &mut Gathered,
    listen: Option<&Address>,
    advertise: Option<&Address>,
) -> Result<(), SettingError> {
    let is_for_kafka = |name: &&str| gathered.values.contains_key(*name) && !gathered.is_from_flag(name);
    if !gathered.values.contains_key(LISTENERS) && [ADVERTISED, "process.roles"].iter().any(is_for_kafka) {
        gathered.values.insert(LISTENERS.into(), KAFKAS_LISTENERS.into());
    }
    let names = [LISTENERS, ADVERTISED, "controller.listener.names"];
    let given = Given::from_iter(gathered.values.clone().into_iter().filter(|(name, _)| names.contains(&&**name)));
    let settings = Settings::default().with(Scope::Broker, &given)?;
    let (mut listeners, mut advertised) = (settings.listeners.clone(), settings.advertised_listeners.clone());
    if let Some(origin) = implying_listeners(gathered).filter(|_| listen.is_none() && !advertised.is_empty()) {
        listeners = Vec::from_iter(advertised.iter().map(|one| Endpoint { host: String::new(), ..one.clone() }));
        gathered.set(LISTENERS, joined(&listeners), origin);
    }
    let Some(first) = listeners.iter_mut().find(|one| !settings.is_controller_listener(&one.listener)) else {
        return Ok(());
    };
    let at = |Address { host, port }: &Address| Endpoint {
        listener: first.listener.clone(),
        host: host.clone(),
        port: *port,
    };
    let (moved, told) = (listen.filter(|_| !gathered.is_from_flag(LISTENERS)).map(at), advertise.map(at));

    if !gathered.is_from_flag(ADVERTISED) && !advertised.is_empty() {
        let position = advertised.iter().position(|one| one.listener == first.listener);
        match (told, &moved, position) {
            (Some(told), _, Some(position)) => advertised[position] = told,
            (Some(told), _, None) => advertised.push(told),
            // A port that was advertised as it was listened on follows the listener. Another is a mapping, and stays.
            (None, Some(moved), Some(position)) if advertised[position].port == first.port => {
                advertised[position].port = moved.port;
            }
            _ => {}
        }
        gathered.values.insert(ADVERTISED.into(), joined(&advertised));
    }
    if let Some(moved) = moved {
        *first = moved;
        let origin = gathered.origin(LISTENERS).cloned().unwrap_or(Origin::Flag("--listen"));
        gathered.set(LISTENERS, joined(&listeners), origin);
    }
    Ok(())
}

/// Kafka's image listens on every interface at the ports that its variable advertises, unless it is given listeners.
/// A file that only repeats Kafka's default, as that of Semel's image does, gives none.
fn implying_listeners(gathered: &Gathered) -> Option<Origin> {
    let is_default = matches!(gathered.origin(LISTENERS), None | Some(Origin::File { .. }))
        && gathered.values.get(LISTENERS).is_some_and(|listeners| listeners.trim() == KAFKAS_LISTENERS);
    let is_images = |origin: &&Origin| matches!(origin, Origin::Variable(name) if name == "KAFKA_ADVERTISED_LISTENERS");
    gathered.origin(ADVERTISED).filter(is_images).filter(|_| is_default).cloned()
}

fn joined(endpoints: &[Endpoint]) -> String {
    endpoints.iter().map(Endpoint::to_string).collect::<Vec<_>>().join(",")
}
