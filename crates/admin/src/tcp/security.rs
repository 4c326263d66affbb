//! TLS and SASL, from client settings under librdkafka's names, so that one file serves every command.

use std::{collections::BTreeMap, sync::Arc};

use security::{
    rustls::ClientConfig,
    sasl::Mechanism,
    tls::{self, HostCheck, Identity, Material, Protocols, Trust, client_config},
};

const PROTOCOL: &str = "security.protocol";
const VERIFICATION: &str = "enable.ssl.certificate.verification";
const HONOURED: [&str; 15] = [
    PROTOCOL,
    VERIFICATION,
    "sasl.mechanism",
    "sasl.password",
    "sasl.username",
    "ssl.ca.location",
    "ssl.ca.pem",
    "ssl.certificate.location",
    "ssl.certificate.pem",
    "ssl.endpoint.identification.algorithm",
    "ssl.key.location",
    "ssl.key.password",
    "ssl.key.pem",
    "ssl.keystore.location",
    "ssl.keystore.password",
];

type Settings<'a> = BTreeMap<&'a str, &'a str>;

/// How connections are secured. The default is not at all.
#[derive(Clone, Default)]
pub struct Security {
    pub(super) tls: Option<Arc<ClientConfig>>,
    pub(super) login: Option<Login>,
}

#[derive(Clone)]
pub struct Login {
    pub mechanism: Mechanism,
    pub user: String,
    pub password: String,
}

impl Security {
    pub fn is_about(setting: &str) -> bool {
        setting.starts_with("ssl.") || setting.starts_with("sasl.") || HONOURED.contains(&setting)
    }

    /// Passes over settings that are not about security. The error quotes no secret.
    pub fn from_settings<'a>(settings: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Self, String> {
        let settings = Settings::from_iter(settings.into_iter().filter(|(name, _)| Self::is_about(name)));
        let protocol = settings.get(PROTOCOL).unwrap_or(&"plaintext").to_ascii_lowercase();
        let (has_tls, has_login) = (protocol.ends_with("ssl"), protocol.starts_with("sasl"));
        for name in settings.keys().filter(|name| **name != PROTOCOL) {
            if !HONOURED.contains(name) {
                return Err(format!("this command cannot honour the client setting {name}. Leave it out"));
            }
            if !(if name.starts_with("sasl.") { has_login } else { has_tls }) {
                return Err(format!("{name} has no effect while {PROTOCOL} is {protocol}. Change one of them"));
            }
        }
        if settings.get(VERIFICATION).is_some_and(|value| value.starts_with(['f', 'F', '0'])) {
            return Err(format!("{VERIFICATION} cannot be off. Give the broker's own certificate to --tls-ca"));
        }
        let tls = has_tls.then(|| tls(&settings)).transpose().map_err(|error| error.to_string())?;
        Ok(Self { tls: tls.map(Arc::new), login: has_login.then(|| login(&settings)).transpose()? })
    }
}

fn tls(settings: &Settings) -> Result<ClientConfig, tls::Error> {
    let get = |name: &str| settings.get(name).copied();
    let material = |stem: &str| {
        let inline = format!("{stem}.pem");
        let path = get(&format!("{stem}.location")).filter(|path| *path != "probe");
        get(&inline).map(|pem| Ok(Material::inline(&inline, pem))).or(path.map(Material::read)).transpose()
    };
    let trust = material("ssl.ca")?.map_or_else(Trust::system, |authorities| Trust::load(&authorities, None))?;
    let own = match (material("ssl.keystore")?, material("ssl.key")?, material("ssl.certificate")?) {
        (Some(store), ..) => Some(Identity::load(&store, None, get("ssl.keystore.password"))?),
        (None, Some(key), chain) => Some(Identity::load(&key, chain.as_ref(), get("ssl.key.password"))?),
        (None, None, Some(both)) => Some(Identity::load(&both, None, get("ssl.key.password"))?),
        (None, None, None) => None,
    };
    let is_host_unchecked =
        get("ssl.endpoint.identification.algorithm").is_some_and(|by| by.eq_ignore_ascii_case("none"));
    let host = if is_host_unchecked { HostCheck::Off } else { HostCheck::On };
    Ok(client_config(&trust, own.as_ref(), host, &Protocols::default()))
}

fn login(settings: &Settings) -> Result<Login, String> {
    let get = |name: &str, cure: &str| {
        settings.get(name).map(|value| value.to_string()).ok_or(format!("a login needs {cure}"))
    };
    let mechanism = get("sasl.mechanism", "a mechanism: give --sasl-mechanism")?;
    Ok(Login {
        mechanism: mechanism.parse().map_err(|known| format!("sasl.mechanism cannot be {mechanism:?}: {known}"))?,
        user: get("sasl.username", "a user: give --user")?,
        password: get("sasl.password", "a password: put it in SEMEL_PASSWORD")?,
    })
}
