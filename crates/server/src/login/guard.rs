//! What one listener demands of its clients.

use std::{
    collections::BTreeMap,
    io,
    sync::{Arc, OnceLock},
    time::Duration,
};

use rules::{
    access::Principal,
    settings::{ClientCertificate, Prefixed, Secret, SecurityProtocol, Settings},
};
use security::{
    sasl::{Credential, Mechanism},
    tls::PrincipalRules,
};
use tokio::{net::TcpStream, time::timeout};

use super::{LoginError, jaas};
use crate::{
    Error,
    api::Close,
    clock::millis,
    frames::FrameError,
    socket::Socket,
    tls::{Tls, Unfit},
};

pub struct Guard {
    pub tls: Option<Arc<Tls>>,
    rules: PrincipalRules,
    /// Empty without SASL.
    pub(super) offers: Vec<Offer>,
    /// Those that JAAS lists for PLAIN.
    pub(super) passwords: BTreeMap<String, Secret>,
    /// For the TLS handshake, and again for SASL.
    pub(super) patience: Duration,
    demands_certificate: bool,
}

pub(super) struct Offer {
    pub mechanism: Mechanism,
    /// How long a login lasts, if not for ever.
    pub lifetime: Option<Duration>,
    /// That of `semel.bootstrap.user`, for SCRAM. Made at the first login.
    pub bootstrap: OnceLock<Credential>,
}

impl Guard {
    pub fn new(listener: &str, protocol: SecurityProtocol, broker: &Settings) -> Result<Self, Error> {
        let mut own = broker.of_listener(listener);
        if protocol == SecurityProtocol::SaslSsl && !has_own(broker, listener, "ssl.client.auth") {
            if own.client_certificate != ClientCertificate::None {
                let prefix = format!("listener.name.{}.", listener.to_ascii_lowercase());
                tracing::warn!("as in Kafka, ssl.client.auth holds for {listener} only with the prefix {prefix}");
            }
            own.client_certificate = ClientCertificate::None;
        }
        let rules = own.principal_rules.as_deref().unwrap_or("DEFAULT").parse();
        let rules = rules.map_err(|cause: String| Unfit::new("ssl.principal.mapping.rules", cause).on(listener))?;
        let is_enabled = |known: &Mechanism| own.mechanisms.iter().any(|name| name == known.name());
        let mechanisms = Vec::from_iter(Mechanism::ALL.into_iter().filter(|it| protocol.has_sasl() && is_enabled(it)));
        if protocol.has_sasl() && mechanisms.is_empty() {
            let cause = "it is not set, which in Kafka means Kerberos. Give PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512";
            return Err(Unfit::new("sasl.enabled.mechanisms", cause).on(listener).into());
        }
        let (mut offers, mut passwords) = (Vec::new(), BTreeMap::new());
        for mechanism in mechanisms {
            let settings = broker.of_mechanism(listener, mechanism.name());
            passwords.extend(jaas::users(listener, mechanism, &settings).map_err(|unfit| unfit.on(listener))?);
            offers.push(Offer::new(mechanism, &settings));
        }
        let patience = millis(own.login_timeout_ms);
        let demands_certificate = protocol.has_tls() && own.client_certificate == ClientCertificate::Required;
        let tls = protocol.has_tls().then(|| Tls::new(listener, own)).transpose()?;
        Ok(Self { tls, rules, offers, passwords, patience, demands_certificate })
    }

    pub fn has_sasl(&self) -> bool {
        !self.offers.is_empty()
    }

    pub fn admits_anonymous(&self) -> bool {
        !self.has_sasl() && !self.demands_certificate
    }

    /// Shakes hands if the listener has TLS. Under SASL the client is anonymous until it has logged in.
    pub async fn secure(&self, socket: TcpStream) -> Result<(Socket, Principal), Close> {
        let Some(tls) = &self.tls else { return Ok((Socket::Plain(socket), Principal::anonymous())) };
        // Boxed, or every connection would hold room for a handshake.
        match timeout(self.patience, Box::pin(tls.accept(socket))).await.map_err(|_| LoginError::Slow)? {
            Ok((socket, Some(subject))) if !self.has_sasl() => {
                let name = self.rules.apply(&subject).ok_or(LoginError::Unmapped(subject))?;
                Ok((socket, Principal::user(&name)))
            }
            Ok((socket, _)) => Ok((socket, Principal::anonymous())),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => Err(LoginError::Tls(error).into()),
            Err(error) => Err(FrameError::Io(error).into()),
        }
    }
}

impl Offer {
    fn new(mechanism: Mechanism, settings: &Settings) -> Self {
        let lifetime = (settings.reauth_ms > 0).then(|| millis(settings.reauth_ms));
        Self { mechanism, lifetime, bootstrap: OnceLock::new() }
    }
}

fn has_own(broker: &Settings, listener: &str, setting: &str) -> bool {
    let mut prefixed = broker.per_listener.listeners().filter_map(|(_, name)| Prefixed::parse(name));
    prefixed.any(|name| name.listener.eq_ignore_ascii_case(listener) && name.setting == setting)
}
