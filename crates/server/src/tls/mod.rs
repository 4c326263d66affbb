//! TLS on one port. Its files are watched, and a connection keeps the certificates that it began with.

mod stores;

use std::{
    fmt::Display,
    io::{self, ErrorKind::InvalidData},
    sync::{Arc, Weak},
    thread,
    time::{Duration, SystemTime},
};

use parking_lot::RwLock;
use rules::settings::{SettingError, Settings};
use security::{
    rustls::{self, CommonState, ServerConfig},
    tls::{Protocols, subject_of},
};
use stores::{Configs, Stores};
use tokio::{io::BufReader, net::TcpStream};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use crate::{Error, socket::Socket};

const LOOK_EVERY: Duration = Duration::from_secs(1);
const READ_BYTES: usize = 64 << 10;

pub struct Tls {
    listener: String,
    settings: Settings,
    protocols: Protocols,
    configs: RwLock<Configs>,
}

/// A setting that a listener cannot work with.
#[derive(PartialEq)]
pub struct Unfit {
    setting: &'static str,
    cause: String,
}

impl Unfit {
    pub fn new(setting: &'static str, cause: impl Display) -> Self {
        Self { setting, cause: cause.to_string() }
    }

    pub fn on(&self, listener: &str) -> SettingError {
        SettingError::unfit(self.setting, format!("does not work for the listener {listener}: {}", self.cause))
    }
}

/// A connection after its handshake, with the subject of the other side's certificate if it showed one.
pub type Secured = (Socket, Option<String>);

impl Tls {
    /// `settings` are the listener's own.
    pub fn new(listener: &str, settings: Settings) -> Result<Arc<Self>, Error> {
        let protocols = Protocols::new(&settings.tls_versions, &settings.cipher_suites)
            .map_err(|(setting, cause)| Unfit::new(setting, cause).on(listener))?;
        if !protocols.left_out.is_empty() {
            tracing::warn!(
                "the listener {listener} does not offer {}, being outdated or unknown",
                protocols.left_out.join(", ")
            );
        }
        let stores = Stores::read(&settings).map_err(|unfit| unfit.on(listener))?;
        let configs = stores.open(&settings, &protocols).map_err(|unfit| unfit.on(listener))?;
        if configs.identity.expires < SystemTime::now() {
            tracing::warn!("the certificate of the listener {listener} has expired, so clients will refuse it");
        }
        let tls = Arc::new(Self { listener: listener.into(), settings, protocols, configs: configs.into() });
        let watched = Arc::downgrade(&tls);
        thread::Builder::new().name("certificates".into()).spawn(|| watch(watched, stores)).map_err(Error::Thread)?;
        Ok(tls)
    }

    /// That of this node's certificate.
    pub fn subject(&self) -> String {
        self.configs.read().identity.subject.clone()
    }

    /// For HTTPS. Ask for each connection.
    pub fn without_client_auth(&self) -> Arc<ServerConfig> {
        self.configs.read().without_client_auth.clone()
    }

    /// An error is `InvalidData` if the other side is at fault.
    pub async fn accept(&self, socket: TcpStream) -> io::Result<Secured> {
        let acceptor = TlsAcceptor::from(self.configs.read().server.clone());
        let stream = acceptor.accept(BufReader::with_capacity(READ_BYTES, socket)).await.map_err(explain)?;
        let subject = subject_in(stream.get_ref().1)?;
        Ok((Socket::Accepted(stream.into()), subject))
    }

    /// Does not check the host's name, so the caller must judge the subject.
    pub async fn connect(&self, socket: TcpStream) -> io::Result<Secured> {
        let config = self.configs.read().client.clone().ok_or_else(|| io::Error::other("there is no trust store"))?;
        let host = socket.peer_addr()?.ip().into();
        let stream = TlsConnector::from(config).connect(host, socket).await.map_err(explain)?;
        let subject = subject_in(stream.get_ref().1)?;
        Ok((Socket::Dialled(stream.into()), subject))
    }

    fn reload(&self, stores: &Result<Stores, Unfit>) {
        let Self { listener, settings, protocols, .. } = self;
        let opened = stores.as_ref().map_err(|unfit| unfit.on(listener));
        match opened.and_then(|stores| stores.open(settings, protocols).map_err(|unfit| unfit.on(listener))) {
            Err(error) => tracing::error!("keeping the former certificates, because {error}"),
            Ok(new) if new.identity.expires < SystemTime::now().min(self.configs.read().identity.expires) => {
                tracing::error!("keeping the former certificates, because the new one of {listener} has expired");
            }
            Ok(new) => {
                *self.configs.write() = new;
                tracing::info!("reloaded the certificates of the listener {listener}");
            }
        }
    }
}

/// Compares contents, since a swapped link or a copy may keep a file's time.
fn watch(tls: Weak<Tls>, first: Stores) {
    let mut known = Ok(first);
    loop {
        thread::sleep(LOOK_EVERY);
        let Some(tls) = tls.upgrade() else { return };
        let now = Stores::read(&tls.settings);
        if now != known {
            tls.reload(&now);
            known = now;
        }
    }
}

fn subject_in(session: &CommonState) -> io::Result<Option<String>> {
    let Some(own) = session.peer_certificates().and_then(<[_]>::first) else { return Ok(None) };
    subject_of(own).map(Some).ok_or_else(|| io::Error::new(InvalidData, "its certificate has no readable subject"))
}

fn explain(error: io::Error) -> io::Error {
    use rustls::{CertificateError::UnknownIssuer, Error::*, InvalidMessage::InvalidContentType};
    let cause = match error.get_ref().and_then(|inner| inner.downcast_ref()) {
        None => return error,
        Some(InvalidMessage(InvalidContentType)) => "it does not speak TLS, and this side does".into(),
        Some(NoCertificatesPresented) => "it showed no certificate, and one is required".into(),
        Some(InvalidCertificate(UnknownIssuer)) => "its certificate is from nobody in the trust store".into(),
        Some(AlertReceived(alert)) => format!("it refuses this node's certificate or TLS settings: {alert:?}"),
        Some(other) => format!("its TLS handshake failed: {other}"),
    };
    io::Error::new(InvalidData, cause)
}
