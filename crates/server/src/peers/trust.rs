//! Who counts as a node. A node can read and change everything, so a client's certificate must never be enough.

use std::{
    collections::VecDeque,
    io::{self, ErrorKind::InvalidData},
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rules::settings::{ClientCertificate, PEER_LISTENER, SecurityProtocol, SettingError, Settings};
use tokio::net::TcpStream;

use crate::{
    Error,
    socket::Socket,
    tls::{Secured, Tls},
};

const ANY_SUBJECT: &str = "*";
const BETWEEN_REPEATS: Duration = Duration::from_secs(30);
const MAX_COMPLAINTS: usize = 32;

pub struct PeerTrust {
    /// Without it, whoever reaches the port is a node.
    tls: Option<Arc<Tls>>,
    /// Besides this node's own.
    subjects: Vec<String>,
    complaints: Mutex<VecDeque<(Instant, String)>>,
}

impl PeerTrust {
    pub fn new(settings: &Settings, bound: SocketAddr) -> Result<Self, Error> {
        let listener = settings.controller_listeners.first().map_or(PEER_LISTENER, String::as_str);
        let as_mapped = settings.protocol_of(listener).ok().filter(|protocol| protocol.has_tls());
        let listed = settings.peer_principals.iter().flat_map(|list| list.split(';')).map(str::trim);
        let subjects = listed.filter(|it| !it.is_empty()).map(|it| it.strip_prefix("User:").unwrap_or(it).to_owned());
        let subjects = Vec::from_iter(subjects);
        let tls = match settings.peer_protocol.or(as_mapped) {
            None if !bound.ip().to_canonical().is_loopback() => {
                let cause = format!(
                    "must be set, because whoever reaches the peer port at {bound} could read and change everything. \
                     Give SSL, so that nodes show certificates, or PLAINTEXT if only nodes can reach it"
                );
                return Err(SettingError::unfit("semel.peer.security.protocol", cause).into());
            }
            None | Some(SecurityProtocol::Plaintext) if !subjects.is_empty() => {
                let cause = "needs semel.peer.security.protocol=SSL";
                return Err(SettingError::unfit("semel.peer.principals", cause).into());
            }
            None | Some(SecurityProtocol::Plaintext) => None,
            Some(_) => {
                let own =
                    Settings { client_certificate: ClientCertificate::Required, ..settings.of_listener(listener) };
                Some(Tls::new(listener, own)?)
            }
        };
        Ok(Self { tls, subjects, complaints: Mutex::default() })
    }

    pub async fn accept(&self, socket: TcpStream) -> io::Result<Socket> {
        socket.set_nodelay(true)?;
        let Some(tls) = &self.tls else { return Ok(Socket::Plain(socket)) };
        self.judge(tls, tls.accept(socket).await?)
    }

    pub async fn connect(&self, socket: TcpStream) -> io::Result<Socket> {
        socket.set_nodelay(true)?;
        let Some(tls) = &self.tls else { return Ok(Socket::Plain(socket)) };
        self.judge(tls, tls.connect(socket).await?)
    }

    fn judge(&self, tls: &Tls, (socket, subject): Secured) -> io::Result<Socket> {
        let is_listed =
            |subject: &String| self.subjects.iter().any(|listed| listed == subject || listed == ANY_SUBJECT);
        match subject {
            Some(subject) if is_listed(&subject) => Ok(socket),
            // Some authorities leave every subject empty, a client's too.
            Some(subject) if subject.is_empty() => {
                let cause = "its certificate has an empty subject. Give nodes certificates with a common name";
                Err(io::Error::new(InvalidData, cause))
            }
            Some(subject) if subject == tls.subject() => Ok(socket),
            other => {
                let subject = other.unwrap_or_default();
                let cause = format!("its certificate's subject, {subject:?}, is not in semel.peer.principals");
                Err(io::Error::new(InvalidData, cause))
            }
        }
    }

    /// Logs what the other side did wrong, but not at each of a node's many attempts.
    pub fn complain(&self, consequence: &str, error: &io::Error) {
        if error.kind() != InvalidData {
            return;
        }
        let (mut complaints, complaint) = (self.complaints.lock(), format!("{consequence}, because {error}"));
        complaints.retain(|(time, _)| time.elapsed() < BETWEEN_REPEATS);
        if complaints.len() < MAX_COMPLAINTS && complaints.iter().all(|(_, earlier)| *earlier != complaint) {
            tracing::warn!("{complaint}");
            complaints.push_back((Instant::now(), complaint));
        }
    }
}
