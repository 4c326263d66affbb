//! Client settings under librdkafka's names, checked as they are given.

use std::{
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
};

use rdkafka::{ClientConfig, error::KafkaError, types::RDKafkaConfRes};

use crate::file;

const BOOTSTRAP: &str = "bootstrap.servers";
const HIDDEN: &str = "***";

/// librdkafka's second names for a setting, which must not get round a requirement.
const ALIASES: [(&str, &str); 10] = [
    ("auto.commit.enable", "enable.auto.commit"),
    ("compression.codec", "compression.type"),
    ("fetch.message.max.bytes", "max.partition.fetch.bytes"),
    ("max.in.flight", "max.in.flight.requests.per.connection"),
    ("message.send.max.retries", "retries"),
    ("message.timeout.ms", "delivery.timeout.ms"),
    ("metadata.broker.list", BOOTSTRAP),
    ("queue.buffering.max.ms", "linger.ms"),
    ("request.required.acks", "acks"),
    ("sasl.mechanisms", "sasl.mechanism"),
];

/// Wrong usage, all of them.
#[derive(Debug, thiserror::Error)]
pub enum SettingError {
    #[error("cannot read the client settings in {}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error("a client setting must be given as NAME=VALUE")]
    NotAnAssignment,
    #[error("{0:?} is not a client setting; the names are librdkafka's, such as security.protocol and sasl.username")]
    Unknown(String),
    #[error("the client setting {name:?} is refused: {cause}")]
    Refused { name: String, cause: String },
}

/// What a Kafka client is made from. A later value for a name replaces an earlier one.
#[derive(Clone)]
pub struct Settings {
    values: BTreeMap<String, String>,
}

impl Settings {
    /// `bootstrap` is `HOST:PORT[,...]`.
    pub fn new(bootstrap: &str) -> Self {
        // Started by librdkafka, OpenSSL would free its state at exit, and crash the threads that still use it.
        openssl::init();
        Self { values: BTreeMap::from([(BOOTSTRAP.into(), bootstrap.into())]) }
    }

    pub fn bootstrap(&self) -> &str {
        &self.values[BOOTSTRAP]
    }

    /// The bootstrap list as `HOST:PORT`s, read as librdkafka reads it.
    pub fn addresses(&self) -> Vec<String> {
        let listed = self.bootstrap().split([',', ' ']).filter(|address| !address.is_empty());
        let bare = listed.map(|address| address.split_once("://").map_or(address, |(_, rest)| rest));
        bare.map(|bare| if bare.contains(':') && !bare.ends_with(']') { bare.into() } else { format!("{bare}:9092") })
            .collect()
    }

    /// Under their usual names, secrets included.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(&canonical(name)).map(String::as_str)
    }

    pub fn set(&mut self, name: &str, value: &str) -> Result<(), SettingError> {
        let name = canonical(name);
        let cause = match ClientConfig::new().set(&name, value).create_native_config() {
            Ok(_) => {
                self.values.insert(name, value.into());
                return Ok(());
            }
            Err(KafkaError::ClientConfig(RDKafkaConfRes::RD_KAFKA_CONF_UNKNOWN, ..)) => {
                return Err(SettingError::Unknown(name));
            }
            Err(KafkaError::ClientConfig(_, cause, ..)) => hide(cause, &name, value),
            Err(_) => "it holds a NUL byte".into(),
        };
        Err(SettingError::Refused { name, cause })
    }

    /// Takes `NAME=VALUE`.
    pub fn assign(&mut self, assignment: &str) -> Result<(), SettingError> {
        // Without its own `=`, a name would run on into a secret that has one.
        let split = assignment.split_once('=').filter(|(name, _)| !name.trim().contains([' ', ':']));
        let (name, value) = split.ok_or(SettingError::NotAnAssignment)?;
        self.set(name, value)
    }

    /// Takes every setting of a Java properties file.
    pub fn read_file(&mut self, path: &Path) -> Result<(), SettingError> {
        let in_file = |cause| SettingError::File { path: path.into(), cause };
        for file::Property { line, name, value } in file::read(path).map_err(in_file)? {
            self.set(&name, &value).map_err(|error| match error {
                // It may be a stray part of a secret.
                SettingError::Unknown(_) if !name.contains('.') || value.is_empty() => {
                    in_file(format!("line {line} does not name a client setting"))
                }
                error => in_file(format!("line {line}: {error}")),
            })?;
        }
        Ok(())
    }

    /// A command's own default, which the user's value beats.
    pub fn prefer(&mut self, name: &str, value: &str) {
        self.values.entry(canonical(name)).or_insert_with(|| value.into());
    }

    /// Sets what a command's guarantee rests on. Another value is refused, with what `otherwise` would happen.
    pub fn require(&mut self, name: &str, value: &str, otherwise: &str) -> Result<(), SettingError> {
        if self.get(name).is_some_and(|given| meaning(name, given) != meaning(name, value)) {
            let cause = format!("it must be {value}, or {otherwise}");
            return Err(SettingError::Refused { name: name.into(), cause });
        }
        self.set(name, value)
    }

    /// Refuses a setting that the command could not honour, whatever its value.
    pub fn forbid(&self, name: &str, because: &str) -> Result<(), SettingError> {
        match self.get(name) {
            Some(_) => Err(SettingError::Refused { name: name.into(), cause: because.into() }),
            None => Ok(()),
        }
    }

    /// Its own `Debug` hides fewer secrets than that of `Settings`: do not print it.
    pub fn config(&self) -> ClientConfig {
        self.values.clone().into_iter().collect()
    }

    /// Takes the secrets out of what a library or a broker said.
    pub fn redact(&self, text: &str) -> String {
        self.values.iter().fold(text.into(), |text, (name, value)| hide(text, name, value))
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let shown = self.values.iter().map(|(name, value)| (name, if is_secret(name) { HIDDEN } else { value }));
        formatter.debug_map().entries(shown).finish()
    }
}

fn canonical(name: &str) -> String {
    let name = name.trim().to_ascii_lowercase();
    // librdkafka takes a topic's settings with this prefix too, and has others that really begin with it.
    let is_real = name.starts_with("topic.metadata.") || name == "topic.blacklist";
    let name = name.strip_prefix("topic.").filter(|_| !is_real).unwrap_or(&name);
    ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, usual)| usual).into()
}

/// A value as librdkafka understands it, so that `all` equals `-1` and `TRUE` equals `true`.
fn meaning(name: &str, value: &str) -> String {
    let understood = ClientConfig::new().set(name, value).create_native_config().and_then(|config| config.get(name));
    understood.unwrap_or_else(|_| value.into())
}

fn is_secret(name: &str) -> bool {
    ["password", "passphrase", "secret", "key.pem", "jaas", "oauthbearer.config", "oauthbearer.extensions"]
        .iter()
        .any(|word| name.contains(word))
}

fn hide(text: String, name: &str, value: &str) -> String {
    if is_secret(name) && !value.is_empty() { text.replace(value, HIDDEN) } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn from_file(bytes: &[u8]) -> Result<Settings, SettingError> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let mut settings = Settings::new("here:1");
        settings.read_file(file.path()).map(|()| settings)
    }

    #[test]
    fn a_file_means_the_same_however_it_was_saved() {
        let untidy = "\u{feff}SASL.Password = pâté  \r\n\r\n# a note\r\n  bootstrap.servers: there:2\r\n";
        let utf16: Vec<u8> = untidy.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [untidy.as_bytes(), &utf16, b"sasl.password=p\xe2t\xe9\nbootstrap.servers=there:2"] {
            let settings = from_file(bytes).unwrap();
            assert_eq!((settings.get("sasl.password"), settings.bootstrap()), (Some("pâté"), "there:2"));
        }
    }

    #[test]
    fn a_bootstrap_list_may_have_spaces_schemes_and_no_ports() {
        let addresses = Settings::new("one:1, SSL://two:2,three,[::1],").addresses();
        assert_eq!(addresses, ["one:1", "two:2", "three:9092", "[::1]:9092"]);
    }

    #[test]
    fn no_error_or_debug_output_shows_a_secret() {
        let mut settings = Settings::new("here:1");
        let mistakes = [
            "sasl.pasword=hunter2",
            "hunter2",
            "sasl.password hunter2==",
            "sasl.jaas.config=hunter2",
            "acks=hunter2\0",
        ];
        let mut said: Vec<_> = mistakes.iter().map(|text| settings.assign(text).unwrap_err()).collect();
        said.extend(
            ["hunter2", "hunter2==", "sasl.password=\\uhunter2"].map(|text| from_file(text.as_bytes()).unwrap_err()),
        );
        settings.assign("sasl.password=hunter2").unwrap();
        let said = format!("{said:?} {settings:?} {}", settings.redact("bad password hunter2"));
        assert!(said.contains("sasl.pasword") && !said.contains("hunter2"), "{said}");
    }

    #[test]
    fn a_requirement_holds_under_every_name_and_spelling() {
        for (given, allowed) in [("acks=-1", true), ("acks=1", false), ("topic.request.required.acks=0", false)] {
            let mut settings = Settings::new("here:1");
            settings.assign(given).unwrap();
            assert_eq!(settings.require("acks", "all", "records may be lost").is_ok(), allowed, "{given}");
        }
    }

    #[test]
    fn the_users_value_beats_a_preference_and_meets_a_ban() {
        let mut settings = Settings::new("here:1");
        assert!(settings.forbid("linger.ms", "it is not used").is_ok());
        settings.assign("queue.buffering.max.ms=7").unwrap();
        settings.prefer("linger.ms", "1");
        assert_eq!(settings.config().get("linger.ms"), Some("7"));
        assert!(settings.forbid("linger.ms", "it is not used").is_err());
    }
}
