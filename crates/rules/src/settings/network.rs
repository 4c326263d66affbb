//! The values that describe listeners: their addresses, their protocols, and limits by address.

use std::{collections::BTreeMap, fmt, net::Ipv6Addr};

use serde::{Deserialize, Serialize};

use super::{
    SettingError, Settings,
    value::{Accepts, ValueType, entries},
};

/// The name of the one listener that a node has without `listeners`.
pub const DEFAULT_LISTENER: &str = "PLAINTEXT";
pub const MAX_LISTENERS: usize = 16;
pub const MAX_LISTENER_NAME_BYTES: usize = 64;
const MAX_HOST_BYTES: usize = 253;

/// `NAME://HOST:PORT`. The name is in upper case, and an empty host stands for every interface.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Endpoint {
    pub listener: String,
    pub host: String,
    pub port: u16,
}

impl Endpoint {
    fn parse(text: &str) -> Option<Self> {
        let (listener, address) = text.split_once("://")?;
        let (host, port) = address.rsplit_once(':')?;
        let host = if host.is_empty() { host } else { parse_host(host)? };
        Some(Self { listener: listener_name(listener)?, host: host.into(), port: port.parse().ok()? })
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { listener, host, port } = self;
        if host.contains(':') {
            write!(f, "{listener}://[{host}]:{port}")
        } else {
            write!(f, "{listener}://{host}:{port}")
        }
    }
}

/// A name, an IPv4 address, or an IPv6 address in brackets, which are taken off.
pub fn parse_host(text: &str) -> Option<&str> {
    match text.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(host) => host.parse::<Ipv6Addr>().is_ok().then_some(host),
        None => is_word(text, MAX_HOST_BYTES, b".-_").then_some(text),
    }
}

fn is_word(text: &str, max_bytes: usize, signs: &[u8]) -> bool {
    (1..=max_bytes).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || signs.contains(&byte))
}

fn listener_name(text: &str) -> Option<String> {
    is_word(text.trim(), MAX_LISTENER_NAME_BYTES, b"-_").then(|| text.trim().to_ascii_uppercase())
}

fn joined(entries: impl Iterator<Item = String>) -> String {
    entries.collect::<Vec<_>>().join(",")
}

pub struct Endpoints;

impl Accepts<Vec<Endpoint>> for Endpoints {
    fn value_type(&self) -> ValueType {
        ValueType::List
    }

    fn parse(&self, text: &str) -> Result<Vec<Endpoint>, String> {
        let mut endpoints = Vec::<Endpoint>::new();
        for entry in entries(text) {
            let endpoint =
                Endpoint::parse(entry).ok_or("a list of NAME://HOST:PORT, such as PLAINTEXT://localhost:9092")?;
            if endpoints.iter().any(|earlier| earlier.listener == endpoint.listener) {
                return Err(format!("a list that names {} only once", endpoint.listener));
            }
            if endpoints.len() == MAX_LISTENERS {
                return Err(format!("a list of at most {MAX_LISTENERS} listeners"));
            }
            endpoints.push(endpoint);
        }
        Ok(endpoints)
    }

    fn show(&self, value: &Vec<Endpoint>) -> String {
        joined(value.iter().map(Endpoint::to_string))
    }
}

pub struct ListenerNames;

impl Accepts<Vec<String>> for ListenerNames {
    fn value_type(&self) -> ValueType {
        ValueType::List
    }

    fn parse(&self, text: &str) -> Result<Vec<String>, String> {
        entries(text).map(listener_name).collect::<Option<_>>().ok_or_else(|| "a list of listeners' names".into())
    }

    fn show(&self, value: &Vec<String>) -> String {
        value.join(",")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SecurityProtocol {
    Plaintext,
    Ssl,
    SaslPlaintext,
    SaslSsl,
}

impl SecurityProtocol {
    pub fn named(name: &str) -> Option<Self> {
        let all = [Self::Plaintext, Self::Ssl, Self::SaslPlaintext, Self::SaslSsl];
        all.into_iter().find(|protocol| protocol.name().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Plaintext => "PLAINTEXT",
            Self::Ssl => "SSL",
            Self::SaslPlaintext => "SASL_PLAINTEXT",
            Self::SaslSsl => "SASL_SSL",
        }
    }

    pub fn has_tls(self) -> bool {
        matches!(self, Self::Ssl | Self::SaslSsl)
    }

    pub fn has_sasl(self) -> bool {
        matches!(self, Self::SaslPlaintext | Self::SaslSsl)
    }
}

impl Settings {
    pub fn is_controller_listener(&self, name: &str) -> bool {
        self.controller_listeners.iter().any(|listed| listed == name)
    }

    /// A listener that is named after a protocol needs no entry in the map.
    pub fn protocol_of(&self, listener: &str) -> Result<SecurityProtocol, SettingError> {
        self.listener_protocols.get(listener).copied().or_else(|| SecurityProtocol::named(listener)).ok_or_else(|| {
            let cause = format!("gives the listener {listener} no protocol. Add one, such as {listener}:PLAINTEXT");
            SettingError::unfit("listener.security.protocol.map", cause)
        })
    }
}

pub struct Protocols;

impl Accepts<BTreeMap<String, SecurityProtocol>> for Protocols {
    fn value_type(&self) -> ValueType {
        ValueType::String
    }

    fn parse(&self, text: &str) -> Result<BTreeMap<String, SecurityProtocol>, String> {
        let mut protocols = BTreeMap::new();
        for entry in entries(text) {
            let (name, protocol) = entry
                .split_once(':')
                .and_then(|(name, protocol)| listener_name(name).zip(SecurityProtocol::named(protocol.trim())))
                .ok_or("a list of NAME:PROTOCOL, with the protocols PLAINTEXT, SSL, SASL_PLAINTEXT and SASL_SSL")?;
            if protocols.insert(name.clone(), protocol).is_some_and(|earlier| earlier != protocol) {
                return Err(format!("a list that gives {name} only one protocol"));
            }
        }
        Ok(protocols)
    }

    fn show(&self, value: &BTreeMap<String, SecurityProtocol>) -> String {
        joined(value.iter().map(|(name, protocol)| format!("{name}:{}", protocol.name())))
    }
}

/// `HOST:COUNT`, where an IPv6 address needs no brackets.
pub struct CountsByHost;

impl Accepts<Vec<(String, i32)>> for CountsByHost {
    fn value_type(&self) -> ValueType {
        ValueType::String
    }

    fn parse(&self, text: &str) -> Result<Vec<(String, i32)>, String> {
        let parse = |entry: &str| {
            let (host, count) = entry.rsplit_once(':')?;
            let host = host.trim();
            let host = if host.parse::<Ipv6Addr>().is_ok() { host } else { parse_host(host)? };
            Some((host.to_owned(), count.trim().parse().ok().filter(|count| *count >= 0)?))
        };
        let counts: Option<_> = entries(text).map(parse).collect();
        counts.ok_or_else(|| "a list of HOST:COUNT, such as 127.0.0.1:200".into())
    }

    fn show(&self, value: &Vec<(String, i32)>) -> String {
        joined(value.iter().map(|(host, count)| format!("{host}:{count}")))
    }
}
