//! One blocking connection to a broker.

use std::{
    io::{self, ErrorKind, Read, Write},
    net::TcpStream,
    sync::Arc,
    time::Duration,
};

use bytes::Bytes;
use security::rustls::{self, ClientConfig, ClientConnection, StreamOwned, pki_types::ServerName};
use wire::{Request, messages::api_versions::ApiVersionsRequest};

use super::{Security, login::log_in};
use crate::{Error, frames};

/// Longer than a broker waits for the controller.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(8);
/// What another kind of server sends usually reads as a larger length.
const MAX_RESPONSE_BYTES: u32 = 256 << 20;
/// How a TLS server's complaint about plain text begins.
const TLS_ALERT: [u8; 2] = [0x15, 0x03];

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("it stayed silent")]
    Silent,
    #[error("it closed the connection")]
    Closed,
    #[error("{0}")]
    Broken(String),
    #[error("{0}")]
    Rejected(String),
}

impl Failure {
    pub fn at(&self, address: &str) -> Error {
        let (address, cause) = (address.into(), self.to_string());
        if matches!(self, Self::Rejected(_)) {
            Error::Rejected { address, cause }
        } else {
            Error::Unanswered { address, cause }
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        if let Some(cause) = error.get_ref().and_then(|cause| cause.downcast_ref::<rustls::Error>()) {
            let cure = match cause {
                rustls::Error::InvalidCertificate(_) => {
                    "Name its authority with --tls-ca, and use a host that it names"
                }
                rustls::Error::AlertReceived(_) => "If it wants a certificate, see --tls-cert",
                _ => "Is this a port for TLS?",
            };
            return Self::Rejected(format!("TLS failed: {cause}. {cure}"));
        }
        match error.kind() {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => Self::Silent,
            ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset | ErrorKind::BrokenPipe => Self::Closed,
            _ => Self::Broken(error.to_string()),
        }
    }
}

trait Stream: Read + Write + Send {}

impl<T: Read + Write + Send> Stream for T {}

pub struct Connection(Box<dyn Stream>);

impl Connection {
    /// Returns once a broker has answered.
    pub fn open(address: &str, security: &Security) -> Result<Self, Failure> {
        let socket = TcpStream::connect(address)?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(ANSWER_TIMEOUT))?;
        socket.set_write_timeout(Some(ANSWER_TIMEOUT))?;
        let mut connection = Self(match &security.tls {
            Some(config) => Box::new(encrypted(socket, address, config)?),
            None => Box::new(socket),
        });
        connection.call(0, &ApiVersionsRequest::default()).map_err(|failure| match (failure, &security.tls) {
            (Failure::Closed, Some(_)) => Failure::Broken("it closed the connection; is this a port for TLS?".into()),
            (Failure::Closed, None) => Failure::Broken("it closed the connection; does it need --tls?".into()),
            (failure, _) => failure,
        })?;
        if let Some(login) = &security.login {
            log_in(&mut connection, login)?;
        }
        Ok(connection)
    }

    pub fn call<R: Request>(&mut self, version: i16, request: &R) -> Result<R::Response, Failure> {
        let frame = self.exchange(&frames::encode(version, 0, request))?;
        frames::decode::<R>(version, 0, frame).ok_or_else(|| Failure::Broken(frames::FOREIGN.into()))
    }

    pub fn exchange(&mut self, request: &[u8]) -> Result<Bytes, Failure> {
        self.0.write_all(&[&(request.len() as u32).to_be_bytes(), request].concat())?;
        self.0.flush()?;
        let mut prefix = [0; 4];
        self.0.read_exact(&mut prefix)?;
        if prefix.starts_with(&TLS_ALERT) {
            return Err(Failure::Rejected("it speaks TLS. Add --tls, or --tls-ca FILE".into()));
        }
        let length = u32::from_be_bytes(prefix);
        if length > MAX_RESPONSE_BYTES {
            return Err(Failure::Broken(frames::FOREIGN.into()));
        }
        let mut frame = Vec::new();
        let arrived = (&mut self.0).take(length.into()).read_to_end(&mut frame)?;
        if arrived == length as usize { Ok(frame.into()) } else { Err(Failure::Closed) }
    }
}

fn encrypted(socket: TcpStream, address: &str, config: &Arc<ClientConfig>) -> Result<impl Stream + use<>, Failure> {
    let host = address.rsplit_once(':').map_or(address, |(host, _)| host).trim_matches(['[', ']']);
    let name = ServerName::try_from(host.to_owned());
    let name = name.map_err(|_| Failure::Rejected(format!("no certificate can name the host {host:?}")))?;
    let session = ClientConnection::new(config.clone(), name).map_err(io::Error::other)?;
    Ok(StreamOwned::new(session, socket))
}
