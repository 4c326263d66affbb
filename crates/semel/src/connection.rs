//! How every client command reaches its cluster.

use std::{env, path::PathBuf};

use admin::{Client, Security};
use semel_client::{SettingError, Settings};
use server::Address;

use crate::client::{Failure, tell};

pub const DEFAULT_BOOTSTRAP: &str = "127.0.0.1:9092";
const HEADING: &str = "Connection";
const PROTOCOL: &str = "security.protocol";
const PASSWORD: &str = "sasl.password";

#[derive(clap::Args)]
pub struct Connection {
    /// Brokers to try; any one will do [default: 127.0.0.1:9092]
    #[arg(long, global = true, help_heading = HEADING, value_name = "HOST:PORT[,...]", value_delimiter = ',')]
    bootstrap: Vec<Address>,
    /// Use TLS, and trust the system's authorities
    #[arg(long, global = true, help_heading = HEADING)]
    tls: bool,
    /// Use TLS, and trust the certificates in this PEM file
    #[arg(long, global = true, help_heading = HEADING, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    tls_ca: Option<String>,
    /// Use TLS, and show the certificate in this PEM file
    #[arg(long, global = true, help_heading = HEADING, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    tls_cert: Option<String>,
    /// The certificate's key, unless it is in the same file
    #[arg(long, global = true, help_heading = HEADING, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    tls_key: Option<String>,
    /// Log in as this user, with the password in SEMEL_PASSWORD
    #[arg(long, global = true, help_heading = HEADING, value_name = "NAME")]
    user: Option<String>,
    /// How to log in [default: SCRAM-SHA-256]
    #[arg(long, global = true, help_heading = HEADING, value_name = "NAME", ignore_case = true)]
    #[arg(value_parser = ["SCRAM-SHA-256", "SCRAM-SHA-512", "PLAIN"])]
    sasl_mechanism: Option<String>,
    /// A properties file of client settings under librdkafka's names [default: SEMEL_CLIENT_CONFIG]
    #[arg(long, global = true, help_heading = HEADING, value_name = "FILE")]
    client_config: Option<PathBuf>,
    /// One client setting, which beats the file; may be repeated
    // Parsed later, since clap would echo a secret that it refuses.
    #[arg(short = 'X', long, global = true, help_heading = HEADING, value_name = "NAME=VALUE")]
    client_set: Vec<String>,
}

impl Connection {
    pub const FLAGS: [&str; 9] =
        ["bootstrap", "tls", "tls_ca", "tls_cert", "tls_key", "user", "sasl_mechanism", "client_config", "client_set"];

    pub fn is_given(&self) -> bool {
        let names_settings = self.client_config.is_some() || !self.client_set.is_empty();
        !self.bootstrap.is_empty() || names_settings || self.asks_for_tls() || self.asks_for_login()
    }

    fn asks_for_tls(&self) -> bool {
        self.tls || self.tls_ca.is_some() || self.tls_cert.is_some() || self.tls_key.is_some()
    }

    fn asks_for_login(&self) -> bool {
        self.user.is_some() || self.sasl_mechanism.is_some()
    }

    /// Flags beat `-X`, which beats the environment, which beats the file.
    pub fn settings(&self) -> Result<Settings, SettingError> {
        let mut settings = Settings::new(DEFAULT_BOOTSTRAP);
        let usual_file = || env::var_os("SEMEL_CLIENT_CONFIG").filter(|path| !path.is_empty()).map(PathBuf::from);
        if let Some(path) = self.client_config.clone().or_else(usual_file) {
            settings.read_file(&path)?;
        }
        let mut assigned = Settings::new(DEFAULT_BOOTSTRAP);
        for assignment in &self.client_set {
            assigned.assign(assignment)?;
            settings.assign(assignment)?;
        }
        self.apply_flags(&mut settings)?;
        if settings.get(PROTOCOL).is_some_and(|protocol| protocol.starts_with("sasl")) {
            settings.prefer("sasl.mechanism", "SCRAM-SHA-256");
            if let (None, Ok(password)) = (assigned.get(PASSWORD), env::var("SEMEL_PASSWORD")) {
                settings.set(PASSWORD, &password)?;
            }
        }
        if self.user.is_some() && settings.get(PASSWORD).is_none_or(str::is_empty) {
            let cause = "--user needs a password. Put it in SEMEL_PASSWORD".into();
            return Err(SettingError::Refused { name: PASSWORD.into(), cause });
        }
        Ok(settings)
    }

    fn apply_flags(&self, settings: &mut Settings) -> Result<(), SettingError> {
        let earlier = settings.get(PROTOCOL).unwrap_or_default().to_ascii_lowercase();
        let protocol = match (
            self.asks_for_login() || earlier.starts_with("sasl"),
            self.asks_for_tls() || earlier.ends_with("ssl"),
        ) {
            (true, true) => Some("sasl_ssl"),
            (true, false) => Some("sasl_plaintext"),
            (false, true) => Some("ssl"),
            (false, false) => None,
        };
        let addresses = Vec::from_iter(self.bootstrap.iter().map(Address::to_string)).join(",");
        let mechanism = self.sasl_mechanism.as_deref().map(str::to_ascii_uppercase);
        let given = [
            ("bootstrap.servers", Some(addresses.as_str()).filter(|addresses| !addresses.is_empty())),
            (PROTOCOL, protocol),
            ("ssl.ca.location", self.tls_ca.as_deref()),
            ("ssl.certificate.location", self.tls_cert.as_deref()),
            ("ssl.key.location", self.tls_key.as_deref().or(self.tls_cert.as_deref())),
            ("sasl.username", self.user.as_deref()),
            ("sasl.mechanism", mechanism.as_deref()),
        ];
        given.into_iter().try_for_each(|(name, value)| value.map_or(Ok(()), |value| settings.set(name, value)))
    }

    /// For a command that neither writes records nor reads them.
    pub fn admin(&self) -> Result<Client, Failure> {
        let settings = self.settings()?;
        let unused = settings.iter().map(|(name, _)| name).filter(|name| !Security::is_about(name));
        let unused = Vec::from_iter(unused.filter(|name| *name != "bootstrap.servers"));
        if !unused.is_empty() {
            tell(&format!("note: this command has no use for {}", unused.join(", ")));
        }
        connect(&settings)
    }
}

pub fn connect(settings: &Settings) -> Result<Client, Failure> {
    let security = Security::from_settings(settings.iter()).map_err(Failure::usage)?;
    Ok(Client::connect_with(&settings.addresses(), security)?)
}
