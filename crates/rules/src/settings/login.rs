//! The values of the settings for TLS and SASL.

use super::{
    Password, Secret, SecurityProtocol,
    value::{Accepts, OneOf, ValueType, entries},
};

/// The peer port's name in a `listener.name.` prefix, unless `controller.listener.names` gives it one.
pub const PEER_LISTENER: &str = "PEER";
const MECHANISMS: [&str; 3] = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"];

/// Any of these opens any of them, since a store's own bytes tell its format.
pub const STORE_TYPE: OneOf<&str> = OneOf(ValueType::String, &[("PEM", "PEM"), ("PKCS12", "PKCS12"), ("JKS", "JKS")]);

/// Whether a client shows a certificate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClientCertificate {
    None,
    Requested,
    Required,
}

pub const CLIENT_CERTIFICATE: OneOf<ClientCertificate> = OneOf(
    ValueType::String,
    &[
        ("none", ClientCertificate::None),
        ("requested", ClientCertificate::Requested),
        ("required", ClientCertificate::Required),
    ],
);

pub const PEER_PROTOCOL: OneOf<Option<SecurityProtocol>> = OneOf(
    ValueType::String,
    &[("SSL", Some(SecurityProtocol::Ssl)), ("PLAINTEXT", Some(SecurityProtocol::Plaintext)), ("", None)],
);

pub struct Mechanisms;

impl Accepts<Vec<String>> for Mechanisms {
    fn value_type(&self) -> ValueType {
        ValueType::List
    }

    fn parse(&self, text: &str) -> Result<Vec<String>, String> {
        let names = Vec::from_iter(entries(text).map(str::to_ascii_uppercase));
        if names.iter().all(|name| MECHANISMS.contains(&name.as_str())) {
            return Ok(names);
        }
        Err(format!("a list of {}, since Kerberos and OAuth are not supported", MECHANISMS.join(", ")))
    }

    fn show(&self, value: &Vec<String>) -> String {
        value.join(",")
    }
}

/// `NAME:PASSWORD`. Empty means none.
pub struct NameAndPassword;

impl Accepts<Option<(String, Secret)>> for NameAndPassword {
    fn value_type(&self) -> ValueType {
        ValueType::Password
    }

    fn parse(&self, text: &str) -> Result<Option<(String, Secret)>, String> {
        match text.split_once(':') {
            _ if text.is_empty() => Ok(None),
            None | Some(("", _) | (_, "")) => Err("NAME:PASSWORD".into()),
            Some((name, password)) => Ok(Some((name.into(), Secret::new(password)))),
        }
    }

    fn show(&self, value: &Option<(String, Secret)>) -> String {
        Password.show(&value.clone().map(|(_, password)| password))
    }
}
