//! A blocking connection, on which requests may overlap.

use std::{
    io::{self, BufReader, IoSlice, Read, Write},
    net::{SocketAddr, TcpStream},
};

use bytes::Buf;
use wire::{Output, Request};

use crate::failure::{PATIENCE, Result, expect};

pub struct Connection {
    socket: BufReader<TcpStream>,
    output: Output,
    sent: i32,
    answered: i32,
}

impl Connection {
    pub fn open(node: SocketAddr) -> Result<Self> {
        let socket = TcpStream::connect(node)?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(PATIENCE))?;
        Ok(Self { socket: BufReader::new(socket), output: Output::default(), sent: 0, answered: 0 })
    }

    pub fn ask<R: Request>(&mut self, request: &R) -> Result<R::Response> {
        self.queue(request);
        self.receive::<R>()
    }

    /// It leaves with the next `flush` or `receive`.
    pub fn queue<R: Request>(&mut self, request: &R) {
        self.sent += 1;
        wire::encode_request(version::<R>(), self.sent, "load", request, &mut self.output);
    }

    pub fn flush(&mut self) -> Result<()> {
        while !self.output.is_empty() {
            let mut slices = [IoSlice::new(&[]); 32];
            let filled = self.output.chunks_vectored(&mut slices);
            let written = self.socket.get_mut().write_vectored(&slices[..filled])?;
            self.output.advance(written);
        }
        Ok(())
    }

    /// The answer to the oldest request that has none yet.
    pub fn receive<R: Request>(&mut self) -> Result<R::Response> {
        self.flush()?;
        let mut prefix = [0; 4];
        self.socket.read_exact(&mut prefix)?;
        let length = u32::from_be_bytes(prefix);
        let mut frame = Vec::with_capacity(length as usize);
        if self.socket.by_ref().take(length.into()).read_to_end(&mut frame)? < length as usize {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        let (correlation_id, response) = wire::decode_response::<R>(version::<R>(), frame.into())?;
        self.answered += 1;
        expect("an answer's correlation id", self.answered, correlation_id)?;
        Ok(response)
    }

    pub fn unanswered(&self) -> i32 {
        self.sent - self.answered
    }
}

/// The newest that names topics by name, and one group or key at a time. Kafka 4.4 serves them all.
fn version<R: Request>() -> i16 {
    match R::NAME {
        "Produce" | "Fetch" => 12,
        "OffsetCommit" => 9,
        "OffsetFetch" => 7,
        "DeleteTopics" => 5,
        "FindCoordinator" => 3,
        // Later versions want the client's name.
        "ApiVersions" => 2,
        _ => *R::VERSIONS.end(),
    }
}
