//! Cuts a socket's bytes into requests, taking memory only as bytes arrive.

use std::{io, sync::Arc, time::Duration};

use bytes::{Buf, BufMut, Bytes, BytesMut};
use rules::settings::Settings;
use tokio::{
    io::AsyncReadExt,
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, timeout_at},
};

use crate::socket::Socket;

const LENGTH_BYTES: usize = 4;
/// Each connection's own buffer. Requests that fit never wait for memory, so heartbeats always get through.
const SMALL_BYTES: usize = 8 << 10;
/// A large request's buffer grows eightfold up to this step, and doubles from there.
const FAST_GROWTH_BYTES: usize = 2 << 20;
/// So that none keeps its memory from others for long, each step of a large request must arrive
/// within this, and a second for each MiB.
pub const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
pub enum FrameError {
    #[error("it speaks {0}, and this port speaks Kafka's protocol in plain text")]
    OtherProtocol(&'static str),
    #[error("it announced a request of {0} bytes, which is negative or above socket.request.max.bytes")]
    BadLength(i32),
    #[error("its large request took too long, and others need the memory")]
    Stalled,
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// The one budget for the large requests of all connections.
#[derive(Clone)]
pub struct RequestMemory {
    bytes: Arc<Semaphore>,
    /// Lets one request go past the budget, or half-read requests could wait for each other for ever.
    overdraft: Arc<Semaphore>,
    max_request_bytes: i32,
}

impl RequestMemory {
    pub fn new(settings: &Settings) -> Self {
        let bytes = Arc::new(Semaphore::new(settings.request_memory_bytes as usize));
        Self { bytes, overdraft: Arc::new(Semaphore::new(1)), max_request_bytes: settings.max_request_bytes }
    }
}

/// A request's share of the budget. Keep it for as long as the request's bytes.
#[derive(Default)]
pub struct Lease {
    bytes: Vec<OwnedSemaphorePermit>,
    overdraft: Option<OwnedSemaphorePermit>,
}

impl Lease {
    pub fn is_overdrawn(&self) -> bool {
        self.overdraft.is_some()
    }

    async fn extend(&mut self, memory: &RequestMemory, bytes: usize) {
        if self.overdraft.is_none() {
            tokio::select! {
                biased;
                permit = memory.bytes.clone().acquire_many_owned(bytes as u32) => self.bytes.extend(permit),
                permit = memory.overdraft.clone().acquire_owned() => self.overdraft = permit.ok(),
            }
        }
    }
}

/// One request, without its length.
pub struct Frame {
    pub bytes: Bytes,
    pub lease: Lease,
}

struct Large {
    received: Vec<u8>,
    length: usize,
    lease: Lease,
    /// For filling the buffer as it is now.
    deadline: Instant,
}

pub struct Frames {
    /// Replies go out through it too.
    pub socket: Socket,
    memory: RequestMemory,
    max_bytes: i32,
    small: BytesMut,
    large: Option<Large>,
    /// The largest request so far. A client that sent it is believed for another like it.
    proven_bytes: usize,
}

impl Frames {
    pub fn new(socket: Socket, memory: RequestMemory) -> Self {
        Self {
            socket,
            max_bytes: memory.max_request_bytes,
            memory,
            small: BytesMut::new(),
            large: None,
            proven_bytes: 0,
        }
    }

    /// Never above `socket.request.max.bytes`.
    pub fn limit_to(&mut self, bytes: i32) {
        self.max_bytes = bytes.min(self.memory.max_request_bytes);
    }

    /// None once the client has closed its side. Loses nothing if it is cancelled.
    pub async fn next(&mut self) -> Result<Option<Frame>, FrameError> {
        while self.large.is_none() {
            match self.announced_length()? {
                Some(length) if self.small.len() >= LENGTH_BYTES + length => {
                    self.small.advance(LENGTH_BYTES);
                    return Ok(Some(Frame { bytes: self.small.split_to(length).freeze(), lease: Lease::default() }));
                }
                Some(length) if self.small.len() >= SMALL_BYTES => {
                    let received = self.small.split()[LENGTH_BYTES..].to_vec();
                    self.large = Some(Large { received, length, lease: Lease::default(), deadline: Instant::now() });
                }
                _ if self.read_small().await? == 0 => return Ok(None),
                _ => {}
            }
        }
        self.read_large().await
    }

    /// Completes if the client closes its side, unless a buffer's worth of requests comes first.
    pub async fn closed(&mut self) {
        while self.small.len() < SMALL_BYTES {
            if !matches!(self.read_small().await, Ok(1..)) {
                return;
            }
        }
        std::future::pending().await
    }

    fn announced_length(&self) -> Result<Option<usize>, FrameError> {
        let Some(&first) = self.small.first_chunk() else { return Ok(None) };
        match (i32::from_be_bytes(first), &first) {
            (length, _) if (0..=self.max_bytes).contains(&length) => Ok(Some(length as usize)),
            (_, [0x16, 0x03, ..]) => Err(FrameError::OtherProtocol("TLS")),
            (_, b"GET " | b"HEAD" | b"POST" | b"PUT " | b"PRI ") => Err(FrameError::OtherProtocol("HTTP")),
            (length, _) => Err(FrameError::BadLength(length)),
        }
    }

    async fn read_small(&mut self) -> io::Result<usize> {
        let room = SMALL_BYTES - self.small.len();
        if self.small.capacity() - self.small.len() < room / 2 + 1 {
            self.small.reserve(room);
        }
        self.socket.read_buf(&mut (&mut self.small).limit(room)).await
    }

    async fn read_large(&mut self) -> Result<Option<Frame>, FrameError> {
        while let Some(Large { received, length, lease, deadline }) =
            self.large.as_mut().filter(|large| large.received.len() < large.length)
        {
            let (have, missing) = (received.len(), *length - received.len());
            if have == received.capacity() {
                let step = (7 * have).max(2 * self.proven_bytes).min(FAST_GROWTH_BYTES).max(have).min(missing);
                lease.extend(&self.memory, step).await;
                received.reserve_exact(step);
                *deadline = Instant::now() + PATIENCE + Duration::from_secs(step as u64 >> 20);
            }
            let read = timeout_at(*deadline, self.socket.read_buf(&mut received.limit(missing))).await;
            if read.map_err(|_| FrameError::Stalled)?? == 0 {
                return Ok(None);
            }
        }
        Ok(self.large.take().map(|Large { received, length, lease, .. }| {
            self.proven_bytes = self.proven_bytes.max(length);
            Frame { bytes: received.into(), lease }
        }))
    }
}
