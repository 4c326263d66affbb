//! One blocking connection, and the version that it speaks of each API.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind, Read, Write};
use std::marker::PhantomData;
use std::net::TcpStream;
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::{Buf, Bytes};
use wire::{Output, Request};

use super::{Answer, ErrorCode, PATIENCE, eventually};

/// Long enough for a wrong reply to arrive. A slow machine can only make such a check pass.
const SILENCE: Duration = Duration::from_millis(150);

#[derive(Clone)]
pub struct Client {
    pub address: String,
    is_kafka: bool,
    socket: Arc<Socket>,
    /// By API key. Any other API is spoken at its newest version.
    versions: BTreeMap<i16, i16>,
}

struct Socket {
    stream: TcpStream,
    last_correlation_id: AtomicI32,
    answered: Mutex<BTreeSet<(i16, i16)>>,
}

impl Socket {
    fn open(address: &str) -> Arc<Self> {
        Self::try_open(address, PATIENCE).unwrap()
    }

    fn try_open(address: &str, patience: Duration) -> io::Result<Arc<Self>> {
        let stream = TcpStream::connect(address)?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(patience))?;
        stream.set_write_timeout(Some(patience))?;
        Ok(Arc::new(Self { stream, last_correlation_id: 0.into(), answered: Mutex::default() }))
    }
}

/// A request that has been sent.
#[derive(Clone)]
pub struct Pending<R> {
    version: i16,
    correlation_id: i32,
    api: PhantomData<R>,
}

impl Client {
    pub fn of_semel(address: &str) -> Self {
        Self::impatient(address, PATIENCE).unwrap()
    }

    /// For a broker that may be dead or frozen. A late reply counts as a lost connection.
    pub fn impatient(address: &str, patience: Duration) -> io::Result<Self> {
        let socket = Socket::try_open(address, patience)?;
        Ok(Self { address: address.into(), is_kafka: false, socket, versions: BTreeMap::new() })
    }

    pub fn of_kafka(address: &str) -> Self {
        Self { is_kafka: true, ..Self::of_semel(address) }
    }

    pub fn new_connection(&self) -> Self {
        Self { socket: Socket::open(&self.address), ..self.clone() }
    }

    /// The same connection, speaking these versions, by API key.
    pub fn speaking(&self, versions: impl IntoIterator<Item = (i16, i16)>) -> Self {
        let mut client = self.clone();
        client.versions.extend(versions);
        client
    }

    pub fn at<R: Request>(&self, version: i16) -> Self {
        self.speaking([(R::KEY, version)])
    }

    pub fn within<R: Request>(&self, versions: RangeInclusive<i16>) -> Self {
        self.at::<R>(self.version::<R>().clamp(*versions.start(), *versions.end()))
    }

    pub fn version<R: Request>(&self) -> i16 {
        self.versions.get(&R::KEY).copied().unwrap_or(*R::VERSIONS.end())
    }

    /// Each API key and version that this connection has had an answer to.
    pub fn answered(&self) -> BTreeSet<(i16, i16)> {
        self.socket.answered.lock().unwrap().clone()
    }

    #[track_caller]
    pub fn call<R: Request>(&self, request: &R) -> R::Response {
        self.receive(self.send(request))
    }

    /// `None` if the connection is lost.
    pub fn try_call<R: Request>(&self, request: &R) -> Option<R::Response> {
        self.try_receive(self.send(request)).ok()
    }

    pub fn send<R: Request>(&self, request: &R) -> Pending<R> {
        let (frame, pending) = self.encode(request);
        self.send_bytes(&frame);
        pending
    }

    pub fn encode<R: Request>(&self, request: &R) -> (Bytes, Pending<R>) {
        let version = self.version::<R>();
        let correlation_id = self.socket.last_correlation_id.fetch_add(1, Ordering::Relaxed) + 1;
        let mut out = Output::default();
        wire::encode_request(version, correlation_id, "tester", request, &mut out);
        (out.copy_to_bytes(out.remaining()), Pending { version, correlation_id, api: PhantomData })
    }

    /// A lost connection shows at the next read.
    pub fn send_bytes(&self, bytes: &[u8]) {
        let _ = (&self.socket.stream).write_all(bytes);
    }

    #[track_caller]
    pub fn receive<R: Request>(&self, pending: Pending<R>) -> R::Response {
        let version = pending.version;
        match self.try_receive(pending) {
            Ok(response) => response,
            Err(error) => panic!("no answer to {} v{version}: {error}", R::NAME),
        }
    }

    pub fn try_receive<R: Request>(&self, pending: Pending<R>) -> io::Result<R::Response> {
        let (correlation_id, response) = wire::decode_response::<R>(pending.version, self.receive_frame()?).unwrap();
        assert_eq!(correlation_id, pending.correlation_id, "the reply to {} is out of turn", R::NAME);
        self.socket.answered.lock().unwrap().insert((R::KEY, pending.version));
        Ok(response)
    }

    pub fn receive_frame(&self) -> io::Result<Bytes> {
        let mut stream = &self.socket.stream;
        let mut length = [0; 4];
        stream.read_exact(&mut length)?;
        let mut frame = vec![0; u32::from_be_bytes(length) as usize];
        stream.read_exact(&mut frame)?;
        Ok(frame.into())
    }

    /// Whether the connection stays open with nothing to read.
    pub fn is_silent(&self) -> bool {
        self.peek(SILENCE) == Err(ErrorKind::WouldBlock)
    }

    /// Whether the broker closes the connection without another byte.
    pub fn is_closed(&self) -> bool {
        matches!(self.peek(PATIENCE), Ok(0) | Err(ErrorKind::ConnectionReset))
    }

    fn peek(&self, timeout: Duration) -> Result<usize, ErrorKind> {
        let stream = &self.socket.stream;
        stream.set_read_timeout(Some(timeout)).unwrap();
        let peeked = stream.peek(&mut [0]).map_err(|error| error.kind());
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        peeked
    }

    /// Lets Kafka finish what it does after answering. Semel must have done it already.
    pub fn let_kafka_catch_up(&self, what: &str, holds: impl FnMut() -> bool) {
        if self.is_kafka {
            eventually(what, holds);
        }
    }

    /// Retries while Kafka's coordinator is loading or busy. Semel gets one attempt, so that every
    /// test also shows that it spares its clients those retries.
    pub fn patiently<T>(&self, mut attempt: impl FnMut() -> Answer<T>) -> Answer<T> {
        const BUSY: [ErrorCode; 4] = [
            ErrorCode::COORDINATOR_LOAD_IN_PROGRESS,
            ErrorCode::COORDINATOR_NOT_AVAILABLE,
            ErrorCode::NOT_COORDINATOR,
            ErrorCode::CONCURRENT_TRANSACTIONS,
        ];
        let mut answer = attempt();
        self.let_kafka_catch_up("the coordinator is ready", || {
            let busy = answer.as_ref().is_err_and(|code| BUSY.contains(code));
            if busy {
                answer = attempt();
            }
            !busy
        });
        answer
    }
}
