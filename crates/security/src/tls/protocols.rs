//! The versions of TLS and the cipher suites to offer, by Java's names.

use std::sync::Arc;

use rustls::{
    SupportedCipherSuite, SupportedProtocolVersion,
    crypto::CryptoProvider,
    version::{TLS12, TLS13},
};

const VERSIONS: &str = "ssl.enabled.protocols";
/// Java refuses these by default, so naming them in a list never had an effect.
const OUTDATED_VERSIONS: [&str; 4] = ["TLSv1.1", "TLSv1", "SSLv3", "SSLv2Hello"];

#[derive(Debug, Clone)]
pub struct Protocols {
    pub(super) provider: Arc<CryptoProvider>,
    pub(super) versions: Vec<&'static SupportedProtocolVersion>,
    /// What was asked for and is not offered.
    pub left_out: Vec<String>,
}

#[allow(deprecated, reason = "it lacks post-quantum key exchange, but builds without CMake")]
pub(super) fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

impl Default for Protocols {
    fn default() -> Self {
        Self { provider: provider().into(), versions: vec![&TLS13, &TLS12], left_out: Vec::new() }
    }
}

impl Protocols {
    /// An empty list stands for all. Never offers what is not asked for. The error is the setting at fault, and the cause.
    pub fn new(versions: &[String], suites: &[String]) -> Result<Self, (&'static str, String)> {
        let mut left_out = Vec::new();
        let mut chosen = if versions.is_empty() { Self::default().versions } else { Vec::new() };
        for name in versions {
            match name.as_str() {
                "TLSv1.3" => chosen.push(&TLS13),
                "TLSv1.2" => chosen.push(&TLS12),
                outdated if OUTDATED_VERSIONS.contains(&outdated) => left_out.push(name.clone()),
                _ => return Err((VERSIONS, format!("{name:?} is no version. Give TLSv1.2, TLSv1.3 or both"))),
            }
        }
        if chosen.is_empty() {
            return Err((VERSIONS, "it must have TLSv1.2 or TLSv1.3".into()));
        }
        let mut provider = provider();
        left_out.extend(suites.iter().filter(|name| !provider.cipher_suites.iter().any(is_named(name))).cloned());
        provider.cipher_suites.retain(|suite| chosen.contains(&suite.version()));
        let offered = Vec::from_iter(provider.cipher_suites.iter().map(java_name)).join(", ");
        provider.cipher_suites.retain(|suite| suites.is_empty() || suites.contains(&java_name(suite)));
        chosen.retain(|version| provider.cipher_suites.iter().any(|suite| suite.version() == *version));
        if chosen.is_empty() {
            return Err(("ssl.cipher.suites", format!("it must have one of {offered}")));
        }
        Ok(Self { provider: provider.into(), versions: chosen, left_out })
    }
}

fn is_named(name: &str) -> impl Fn(&SupportedCipherSuite) -> bool {
    move |suite| java_name(suite) == name
}

fn java_name(suite: &SupportedCipherSuite) -> String {
    suite.suite().as_str().unwrap_or_default().replace("TLS13_", "TLS_")
}
