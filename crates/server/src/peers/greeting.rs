//! How every peer connection starts: a preamble and a hello one way, and a preamble and an answer the other.
//!
//! The preamble never changes: the magic, the protocol's version in two bytes, and the sender's node id in four.

use std::{
    io::{self, ErrorKind::InvalidData},
    sync::Arc,
    time::Duration,
};

use bytes::Buf;
use node::handshake::{Answer, Cause, Hello, PROTOCOL_VERSION};
use rules::NodeId;
use serde::{Serialize, de::DeserializeOwned};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream, lookup_host},
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{sleep, timeout},
};
use wire::Output;

use super::{
    PeerTrust,
    frames::{self, Inflow},
};
use crate::{clock::millis, socket::Socket};

const MAGIC: &[u8; 8] = b"SEMELNET";
const PREAMBLE_BYTES: usize = MAGIC.len() + 2 + 4;
/// Holds two lists of the most nodes, with the longest names.
const MAX_GREETING_BYTES: usize = 256 << 10;
const CONNECT_PATIENCE: Duration = Duration::from_secs(1);
const HELLO_PATIENCE: Duration = Duration::from_secs(2);
const ACCEPT_RETRY: Duration = Duration::from_millis(100);
/// Connections that have not been answered yet. Others wait in the backlog.
const MAX_CALLERS: usize = 32;

pub struct Line {
    pub socket: Socket,
    pub inflow: Inflow,
}

impl Line {
    fn new(socket: Socket) -> Self {
        Self { socket, inflow: Inflow::new(MAX_GREETING_BYTES) }
    }

    pub async fn say(&mut self, me: NodeId, greeting: &impl Serialize) -> io::Result<()> {
        let mut output = Output::default();
        output.copy(&[&MAGIC[..], &PROTOCOL_VERSION.to_be_bytes(), &me.to_be_bytes()].concat());
        frames::append(&mut output, &postcard::to_stdvec(greeting).expect("a greeting can be encoded"), &[]);
        self.socket.send(&mut output).await
    }

    /// The inner error is the other side's version, if that is not this one's.
    async fn hear<T: DeserializeOwned>(&mut self) -> io::Result<Result<T, u16>> {
        let mut preamble = [0; PREAMBLE_BYTES];
        self.socket.read_exact(&mut preamble).await?;
        let foreign = || io::Error::new(InvalidData, "it does not speak Semel's peer protocol");
        let version = preamble.strip_prefix(MAGIC).ok_or_else(foreign)?.get_u16();
        if version != PROTOCOL_VERSION {
            return Ok(Err(version));
        }
        let frame = self.inflow.read_frame(&mut self.socket).await?;
        postcard::from_bytes(&frame).map(Ok).map_err(|_| foreign())
    }
}

pub async fn dial(trust: &PeerTrust, address: &str, hello: &Hello) -> io::Result<(Line, Answer)> {
    let socket = connect(address).await?;
    let exchange = async {
        let mut line = Line::new(trust.connect(socket).await?);
        line.say(hello.node_id(), hello).await?;
        line.hear().await.map(|answer| (line, answer))
    };
    let outcome = timeout(millis(hello.purpose.patience_ms()), exchange).await?;
    let (line, answer) =
        outcome.inspect_err(|error| trust.complain(&format!("cannot talk to a node at {address}"), error))?;
    Ok((line, answer.unwrap_or_else(|theirs| Answer::Refused(Cause::Version { own: PROTOCOL_VERSION, theirs }))))
}

async fn connect(address: &str) -> io::Result<TcpStream> {
    let mut outcome = Err(io::ErrorKind::AddrNotAvailable.into());
    // Without a timeout, since a lookup that is given up keeps its thread.
    for resolved in lookup_host(address).await? {
        outcome = timeout(CONNECT_PATIENCE, TcpStream::connect(resolved)).await.unwrap_or_else(|late| Err(late.into()));
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}

/// The peer port.
pub struct Door {
    listener: TcpListener,
    places: Arc<Semaphore>,
    pub(super) trust: Arc<PeerTrust>,
}

/// A connection that has said nothing yet.
pub struct Caller {
    socket: TcpStream,
    place: OwnedSemaphorePermit,
    trust: Arc<PeerTrust>,
}

/// Keep the place until the hello is answered.
pub type Call = (Line, Hello, OwnedSemaphorePermit);

impl Door {
    pub fn new(listener: TcpListener, trust: PeerTrust) -> Self {
        Self { listener, places: Arc::new(Semaphore::new(MAX_CALLERS)), trust: trust.into() }
    }

    pub async fn accept(&self) -> Caller {
        let place = self.places.clone().acquire_owned().await.expect("the semaphore is never closed");
        loop {
            match self.listener.accept().await {
                Ok((socket, _)) => return Caller { socket, place, trust: self.trust.clone() },
                Err(error) => tracing::warn!("cannot accept a peer's connection: {error}"),
            }
            sleep(ACCEPT_RETRY).await;
        }
    }
}

impl Caller {
    /// `None` if there is no hello to judge.
    pub async fn hello(self, me: NodeId) -> Option<Call> {
        let from = self.socket.peer_addr().ok()?.ip().to_canonical();
        let exchange = async {
            let mut line = Line::new(self.trust.accept(self.socket).await?);
            let heard = line.hear().await?;
            if let Err(own) = heard {
                line.say(me, &Answer::Refused(Cause::Version { own, theirs: PROTOCOL_VERSION })).await?;
                // Closing on its unread hello would reset the connection, and might lose the answer.
                line.socket.shutdown().await?;
                tokio::io::copy(&mut line.socket, &mut tokio::io::sink()).await?;
            }
            io::Result::Ok((line, heard.ok()))
        };
        match timeout(HELLO_PATIENCE, exchange).await.ok()? {
            Ok((line, hello)) => Some((line, hello?, self.place)),
            Err(error) => {
                self.trust.complain(&format!("closing a connection from {from} to the peer port"), &error);
                None
            }
        }
    }
}
