//! One blocking connection to a broker, which speaks the newest version of each API that both sides know.

use std::{
    io::{self, ErrorKind, Read, Write},
    net::TcpStream,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use bytes::Buf;
use wire::{
    Output, Request,
    messages::api_versions::{ApiVersion, ApiVersionsRequest},
};

use crate::Error;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A later address is tried as well once the one before has been silent this long.
const HEAD_START: Duration = Duration::from_millis(250);
/// Longer than a broker waits for the controller.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(8);
/// What another kind of server sends usually reads as a larger length.
const MAX_RESPONSE_BYTES: u32 = 256 << 20;

pub struct Client {
    address: String,
    stream: TcpStream,
    served: Vec<ApiVersion>,
    correlation_id: i32,
}

impl Client {
    /// Takes the first of `addresses` to answer.
    pub fn connect(addresses: &[String]) -> Result<Self, Error> {
        let deadline = Instant::now() + CONNECT_TIMEOUT;
        let mut causes = vec![silence().to_string(); addresses.len()];
        let (sender, attempts) = mpsc::channel();
        let mut next_client = |patience| {
            let (position, attempt): (usize, io::Result<Self>) = attempts.recv_timeout(patience).ok()?;
            Some(attempt.map_err(|cause| causes[position] = cause.to_string()))
        };
        for (position, address) in addresses.iter().cloned().enumerate() {
            let sender = sender.clone();
            // A thread each, since looking up a name has no timeout.
            thread::spawn(move || drop(sender.send((position, Self::open(address)))));
            if let Some(Ok(client)) = next_client(HEAD_START.min(deadline - Instant::now())) {
                return Ok(client);
            }
        }
        drop(sender);
        while let Some(attempt) = next_client(deadline - Instant::now()) {
            if let Ok(client) = attempt {
                return Ok(client);
            }
        }
        let failures = addresses.iter().zip(causes).map(|(address, cause)| format!("{address} ({cause})"));
        Err(Error::Unreachable(failures.collect()))
    }

    fn open(address: String) -> io::Result<Self> {
        let stream = TcpStream::connect(&address)?;
        stream.set_read_timeout(Some(ANSWER_TIMEOUT))?;
        stream.set_write_timeout(Some(ANSWER_TIMEOUT))?;
        let mut client = Self { address, stream, served: Vec::new(), correlation_id: 0 };
        client.served = client.exchange(0, &ApiVersionsRequest::default())?.api_keys;
        Ok(client)
    }

    pub fn call<R: Request>(&mut self, request: &R) -> Result<R::Response, Error> {
        let shared =
            self.served.iter().find(|api| api.api_key == R::KEY).and_then(|api| {
                R::VERSIONS.rev().find(|version| (api.min_version..=api.max_version).contains(version))
            });
        let (address, api) = (self.address.clone(), R::NAME);
        match shared {
            Some(version) => self.exchange(version, request).map_err(|cause| Error::Unanswered { address, api, cause }),
            None => Err(Error::Unsupported { address, api }),
        }
    }

    fn exchange<R: Request>(&mut self, version: i16, request: &R) -> io::Result<R::Response> {
        self.correlation_id += 1;
        let mut output = Output::default();
        wire::encode_request(version, self.correlation_id, "semel", request, &mut output);
        self.stream.write_all(&output.copy_to_bytes(output.remaining()))?;
        let frame = self.read_frame().map_err(|cause| match cause.kind() {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => silence(),
            ErrorKind::UnexpectedEof => io::Error::other("it closed the connection"),
            _ => cause,
        })?;
        match wire::decode_response::<R>(version, frame.into()) {
            Ok((correlation_id, response)) if correlation_id == self.correlation_id => Ok(response),
            _ => Err(foreign()),
        }
    }

    fn read_frame(&mut self) -> io::Result<Vec<u8>> {
        let mut length = [0; 4];
        self.stream.read_exact(&mut length)?;
        let length = Some(u32::from_be_bytes(length)).filter(|length| *length <= MAX_RESPONSE_BYTES);
        let mut frame = vec![0; length.ok_or_else(foreign)? as usize];
        self.stream.read_exact(&mut frame)?;
        Ok(frame)
    }
}

fn silence() -> io::Error {
    io::Error::other("it stayed silent")
}

fn foreign() -> io::Error {
    io::Error::other("it does not speak Kafka's protocol")
}
