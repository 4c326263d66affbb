//! The sending end of a link. It never waits, so any thread can write to it.

use std::{
    io::{self, ErrorKind::WouldBlock, IoSlice, Read, Write},
    sync::Arc,
};

use bytes::Buf;
use security::rustls::ClientConnection;
use tokio::net::TcpStream;
use wire::Output;

use crate::socket::Socket;

const SLICES_PER_WRITE: usize = 128;

pub struct Outlet {
    pub socket: Arc<TcpStream>,
    tls: Option<Box<ClientConnection>>,
}

impl Outlet {
    pub fn new(dialled: Socket) -> Self {
        match dialled {
            Socket::Plain(socket) => Self { socket: socket.into(), tls: None },
            Socket::Dialled(stream) => {
                let (socket, tls) = stream.into_inner();
                Self { socket: socket.into(), tls: Some(tls.into()) }
            }
            Socket::Accepted(_) => unreachable!("a node sends only on connections that it dialled"),
        }
    }

    /// Whether something is encrypted and not yet sent.
    pub fn has_more(&self) -> bool {
        self.tls.as_ref().is_some_and(|tls| tls.wants_write())
    }

    /// One system call, at most.
    pub fn write(&mut self, output: &mut Output) -> io::Result<()> {
        let socket = &mut Immediate(&self.socket);
        let outcome = match &mut self.tls {
            None => pour(output, socket),
            // rustls takes only what its own buffer has room for.
            Some(tls) => pour(output, &mut tls.writer()).and_then(|()| tls.write_tls(socket).map(drop)),
        };
        outcome.or_else(|error| if error.kind() == WouldBlock { Ok(()) } else { Err(error) })
    }

    /// Discards what the peer has sent, and gives its length. 0 means that it has closed the link.
    pub fn read(&mut self) -> io::Result<usize> {
        let socket = &mut Immediate(&self.socket);
        let Some(tls) = &mut self.tls else { return socket.read(&mut [0; 64]) };
        let length = tls.read_tls(socket)?;
        tls.process_new_packets().map_err(io::Error::other)?;
        while let Ok(1..) = tls.reader().read(&mut [0; 64]) {}
        Ok(length)
    }
}

fn pour(output: &mut Output, into: &mut impl Write) -> io::Result<()> {
    let written = if output.chunk().len() == output.remaining() {
        into.write(output.chunk())
    } else {
        let mut slices = [IoSlice::new(&[]); SLICES_PER_WRITE];
        let count = output.chunks_vectored(&mut slices);
        into.write_vectored(&slices[..count])
    };
    written.map(|bytes| output.advance(bytes))
}

/// Gives `WouldBlock` instead of waiting.
struct Immediate<'a>(&'a TcpStream);

impl Read for Immediate<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.try_read(buffer)
    }
}

impl Write for Immediate<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.try_write(bytes)
    }

    fn write_vectored(&mut self, slices: &[IoSlice<'_>]) -> io::Result<usize> {
        self.0.try_write_vectored(slices)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
