//! A connection URL, with libpq's TLS parameters and environment variables. Never shows the password.

use std::{env, error::Error as _, fmt, fs, time::Duration};

use openssl::{
    ssl::{SslConnector, SslFiletype, SslMethod, SslVerifyMode},
    x509::{X509, store::X509StoreBuilder},
};
use percent_encoding::percent_decode_str;
use postgres::config::{Config, Host, SslMode};
use postgres_openssl::MakeTlsConnector;

use crate::Error;

const TLS_PARAMETERS: [&str; 4] = ["sslmode", "sslrootcert", "sslcert", "sslkey"];

/// A PostgreSQL database.
pub struct Postgres {
    pub(super) config: Config,
    pub(super) tls: MakeTlsConnector,
}

impl Postgres {
    /// Takes `postgres://USER:PASSWORD@HOST:PORT/DATABASE?NAME=VALUE&...`.
    pub fn new(url: &str) -> Result<Self, Error> {
        Self::parse(url.trim()).map_err(|cause| Error::Usage(format!("the PostgreSQL URL cannot be used: {cause}")))
    }

    fn parse(url: &str) -> Result<Self, String> {
        let rest = url.strip_prefix("postgres://").or(url.strip_prefix("postgresql://"));
        let (address, query) = split_query(rest.ok_or("it must begin with postgres://")?);
        let mut tls = TLS_PARAMETERS.map(|name| env::var(format!("PG{}", name.to_uppercase())).ok());
        let mut others = Vec::new();
        for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
            let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
            match TLS_PARAMETERS.iter().position(|known| *known == name) {
                Some(index) => tls[index] = Some(percent_decode_str(value).decode_utf8_lossy().into()),
                None => others.push(parameter.replace('@', "%40")),
            }
        }
        // The parser would end the password at its first `@`, and the rest would show as the host.
        let address = address.replacen('@', "%40", address.matches('@').count().saturating_sub(1));
        let mut config: Config = format!("postgres://{address}?{}", others.join("&"))
            .parse()
            .map_err(|error: postgres::Error| error.source().map_or(error.to_string(), ToString::to_string))?;
        if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
            return Err("it names no host".into());
        }
        fill_in(&mut config);
        let tls = connector(&mut config, tls)?;
        Ok(Self { config, tls })
    }
}

/// A `?` in a password is told from the start of the query by what follows it.
fn split_query(text: &str) -> (&str, &str) {
    let is_name = |name: &str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    let mut splits = text.match_indices('?').map(|(at, _)| (&text[..at], &text[at + 1..]));
    let found = splits.find(|(before, after)| {
        let is_past_host = before.contains(['@', '/']) || !after.contains('@');
        is_past_host && after.split_once('=').is_some_and(|(name, _)| is_name(name))
    });
    found.unwrap_or((text, ""))
}

fn fill_in(config: &mut Config) {
    if let (None, Ok(user)) = (config.get_user(), env::var("PGUSER")) {
        config.user(&user);
    }
    if let (None, Ok(password)) = (config.get_password(), env::var("PGPASSWORD")) {
        config.password(password);
    }
    if config.get_application_name().is_none() {
        config.application_name("semel sink");
    }
    // A server that vanishes without a word is an outage too, and must not take hours to notice.
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(Duration::from_secs(5));
    }
    if config.get_keepalives_idle() == Config::new().get_keepalives_idle() {
        config.keepalives_idle(Duration::from_secs(10));
    }
    if config.get_tcp_user_timeout().is_none() {
        config.tcp_user_timeout(Duration::from_secs(60));
    }
    config.notice_callback(drop);
}

fn connector(
    config: &mut Config,
    [mode, root, certificate, key]: [Option<String>; 4],
) -> Result<MakeTlsConnector, String> {
    let mode = mode.unwrap_or_else(|| if root.as_deref() == Some("system") { "verify-full" } else { "prefer" }.into());
    config.ssl_mode(match mode.as_str() {
        "disable" => SslMode::Disable,
        "allow" | "prefer" => SslMode::Prefer,
        "require" | "verify-ca" | "verify-full" => SslMode::Require,
        _ => return Err("sslmode must be disable, prefer, require, verify-ca or verify-full".into()),
    });
    let mut builder = SslConnector::builder(SslMethod::tls_client()).map_err(|error| error.to_string())?;
    if !mode.starts_with("verify") && root.is_none() {
        builder.set_verify(SslVerifyMode::NONE);
    }
    if let Some(path) = root.filter(|root| root != "system") {
        builder
            .set_cert_store(only_these_roots(&path).map_err(|error| format!("sslrootcert {path:?}: {error}"))?.build());
    }
    if let Some(path) = certificate {
        builder.set_certificate_chain_file(&path).map_err(|error| format!("sslcert {path:?}: {error}"))?;
    }
    if let Some(path) = key {
        builder.set_private_key_file(&path, SslFiletype::PEM).map_err(|error| format!("sslkey {path:?}: {error}"))?;
    }
    postgres_openssl::set_postgresql_alpn(&mut builder).map_err(|error| error.to_string())?;
    let mut connector = MakeTlsConnector::new(builder.build());
    connector.set_callback(move |connection, _| {
        connection.set_verify_hostname(mode == "verify-full");
        Ok(())
    });
    Ok(connector)
}

fn only_these_roots(path: &str) -> Result<X509StoreBuilder, Box<dyn std::error::Error>> {
    let (mut store, roots) = (X509StoreBuilder::new()?, X509::stack_from_pem(&fs::read(path)?)?);
    if roots.is_empty() {
        return Err("it holds no certificate in PEM".into());
    }
    roots.into_iter().try_for_each(|root| store.add_cert(root))?;
    Ok(store)
}

impl fmt::Display for Postgres {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let host = match self.config.get_hosts().first() {
            Some(Host::Tcp(name)) => name.clone(),
            Some(Host::Unix(path)) => path.display().to_string(),
            None => self.config.get_hostaddrs()[0].to_string(),
        };
        write!(formatter, "PostgreSQL at {host}:{}", self.config.get_ports().first().unwrap_or(&5432))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_may_hold_what_a_url_gives_meaning_to() {
        for password in ["p@ss", "p/s?s", "p?ss=w@rd", "p:s#s&"] {
            let database = Postgres::new(&format!("postgres://me:{password}@db:7/books?sslmode=require")).unwrap();
            assert_eq!(database.config.get_password(), Some(password.as_bytes()));
            assert_eq!(
                (database.to_string(), database.config.get_ssl_mode()),
                ("PostgreSQL at db:7".into(), SslMode::Require)
            );
        }
        let database = Postgres::new("postgresql://db/books?user=me@corp&password=p@ss").unwrap();
        assert_eq!((database.config.get_user(), database.config.get_password()), (Some("me@corp"), Some(&b"p@ss"[..])));
    }

    #[test]
    fn a_bad_url_is_not_repeated() {
        for url in [
            "postgres://me:hunter2/books",
            "postgres://me:hunter2@",
            "postgres://db?pasword=hunter2",
            "pg://:hunter2@db",
        ] {
            let said = Postgres::new(url).err().unwrap().to_string();
            assert!(!said.contains("hunter2"), "{said}");
        }
    }
}
